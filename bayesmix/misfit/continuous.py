"""π* of independence for two normal variables, which depends on their correlation alone."""

import math
from statistics import NormalDist


def pi_star_correlation(correlation: float) -> float:
    """The share of a bivariate normal population that independence cannot describe.

    It is 1 - sqrt((1 - |ρ|) / (1 + |ρ|)), from Rudas, Clogg and Lindsay (1994).

    Examples
    --------
    >>> pi_star_correlation(0.6)
    0.5
    """
    _check_correlation(correlation)
    return 1 - math.sqrt((1 - abs(correlation)) / (1 + abs(correlation)))


def pi_star_correlation_interval(
    correlation: float, n_people: int, *, ci_prob: float = 0.95
) -> tuple[float, float]:
    """Confidence limits for `pi_star_correlation`, from a sample's correlation, by Fisher's z.

    If the correlation's own interval spans 0, the lower limit is 0.

    Examples
    --------
    >>> [round(limit, 3) for limit in pi_star_correlation_interval(0.6, 103)]
    [0.392, 0.589]
    """
    _check_correlation(correlation)
    if not n_people > 3:
        raise ValueError(f"An interval needs more than 3 people, not {n_people!r}.")
    if not 0 < ci_prob < 1:
        raise ValueError(f"ci_prob must lie between 0 and 1, not {ci_prob!r}.")
    z = math.atanh(abs(correlation)) if abs(correlation) < 1 else math.inf
    reach = NormalDist().inv_cdf((1 + ci_prob) / 2) / math.sqrt(n_people - 3)
    lower, upper = math.tanh(max(z - reach, 0)), math.tanh(z + reach)
    return pi_star_correlation(lower), pi_star_correlation(upper)


def correlation_from_pi_star(pi_star: float) -> float:
    """The size of the correlation that has this π*. Its sign cannot be recovered.

    Examples
    --------
    >>> correlation_from_pi_star(0.5)
    0.6
    """
    if not 0 <= pi_star <= 1:
        raise ValueError(f"π* lies between 0 and 1, not at {pi_star!r}.")
    squared = (1 - pi_star) ** 2
    return float((1 - squared) / (1 + squared))


def _check_correlation(correlation: float) -> None:
    if not -1 <= correlation <= 1:
        raise ValueError(f"A correlation lies between -1 and 1, not at {correlation!r}.")

"""Answers at a limit of both models, where the priors would choose between them."""

from ..checks.cautions import is_like_independence
from ..checks.goodness import power_divergence
from ..engine.map_fit import MapFit
from ..results.comparison import Limit
from ..results.findings import FitTest, not_needed, withheld
from ..results.flow import Pair

type Tests = dict[tuple[str, str], FitTest]

REPRODUCES = not_needed("reproduces_data")
_EXACT = 1.0  # A G² below this leaves nothing for any test to find.
_FEW_BETWEEN = 0.05


def shared_limit(fits: Pair[MapFit]) -> Limit | None:
    """Whether the items are unrelated, or nearly everyone has all right or all wrong."""
    tally = fits[0].tally
    # An adaptive test hides how items go together, so there it would prove nothing.
    if all(map(is_like_independence, fits)) and not tally.selection.distorts_shares:
        return "unrelated"
    if not tally.space.of_items or not all(fit.model.latent for fit in fits):
        return None
    any_right, any_wrong = ((tally.events.rows == answer).any(axis=1) for answer in (1, 0))
    ends = min(tally.counts @ ~any_right, tally.counts @ ~any_wrong)
    between = tally.counts @ (any_right & any_wrong)
    return "all_or_none" if between < min(_FEW_BETWEEN * tally.n_people, ends) else None


def tests_at_limit(fits: Pair[MapFit], tests: Tests) -> Tests:
    """The tests that take the place of some of these, so that a limit is never a continuum."""
    limit, by_latent = shared_limit(fits), {fit.model.latent: fit for fit in fits}
    if limit == "unrelated":  # Both models are independence, and stand or fall by one test.
        smaller = min(fits, key=lambda fit: len(fit.x)).model.name
        void = withheld("same_models")
        shared = {"relative": void, "absolute": tests["absolute", smaller]}
        return {(kind, fit.model.name): test for kind, test in shared.items() for fit in fits}
    if limit is None or len(by_latent) < 2:
        return {}
    classes, continuum = by_latent["class"].model.name, by_latent["ability"].model.name
    if reproduces_data(by_latent["class"]):
        return {(kind, classes): REPRODUCES for kind in ("relative", "absolute")}
    # A continuum fits such answers only by imitating classes, so it cannot do better than they do.
    void = withheld("imitation")
    worse = min((tests["absolute", name] for name in (continuum, classes)), key=lambda t: t.p_value)
    return {("relative", classes): void, ("absolute", continuum): worse}


def reproduces_data(fit: MapFit) -> bool:
    """On error-free answers every replicate ties with the data, and rounding would decide."""
    tally = fit.tally
    if fit.model.latent is None or len(tally.events) > len(fit.x):
        return False
    return bool(power_divergence(tally, fit.unshrunk.log_prob(tally.events)) < _EXACT)

"""The minimum-π* fit of a distribution to counts or measurements."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm

from ..data.messages import listing
from ..data.tally import Space, Tally, as_table
from ..engine.fast.graph import numpy_function
from ..errors import DataError
from ..misfit.binning import bin_labels, checked_cuts, default_cuts, scaled
from ..misfit.coarsen import Choice
from ..misfit.estimate import Problem
from ..models.tables.binned import Binned
from .inputs import working
from .pi_star_result import PiStar

_LARGEST_COUNT = 20_000


def pi_star_distribution(
    values: Any,
    distribution: Any,
    parameters: Mapping[str, Any],
    *,
    counts: Any = None,
    cuts: Sequence[float] | None = None,
    progressbar: bool = True,
) -> PiStar:
    """The member of a family of distributions that describes the largest share of the values.

    The values are put in bins, of which the lowest and highest are open, so that the whole of each
    tail is counted. Outliers go to the residual, and do not pull the parameters toward them.

    Parameters
    ----------
    values
        Counts or measurements, one for each person.
    distribution
        A PyMC distribution of one variable, such as ``pm.Poisson`` or ``pm.Normal``.
    parameters
        For each of its parameters, a number that fixes it or an unnamed PyMC prior that frees it.
        A prior gives the parameter's range and starting value, and otherwise leaves the estimate
        alone; it counts in full in the posterior.
    counts
        How many people have each value. For data already in bins, give a value inside each bin,
        and the bins' boundaries as `cuts`.
    cuts
        The boundaries between bins. A value on a boundary goes in the lower bin. By default each
        whole number has a bin, with rare ones pooled, and measurements get bins of equal size. If
        that pools different values, the result is marked as a lower bound on their π*.

    Returns
    -------
    PiStar
        With the fitted ``parameters``, and the posterior from its `sample`.

    Examples
    --------
    >>> import bayesmix as bm
    >>> import pymc as pm
    >>> parameters = {"n": 3, "p": pm.Uniform.dist()}
    >>> index = bm.pi_star_distribution(range(4), pm.Binomial, parameters, counts=[30, 30, 30, 10])
    >>> round(index.estimate, 3), round(float(index.parameters["p"]), 3)
    (0.2, 0.5)
    """
    fixed = {name: value for name, value in parameters.items() if isinstance(value, Real)}
    priors = {name: value for name, value in parameters.items() if name not in fixed}
    people = _people_by_value(values, counts)
    distinct = people.index.to_numpy()
    with working(progressbar):
        is_discrete = _check_family(distribution, fixed, priors, distinct)
    edges = (
        checked_cuts(cuts, is_discrete) if cuts is not None else default_cuts(people, is_discrete)
    )
    labels = bin_labels(edges, is_discrete)
    binned = np.bincount(np.searchsorted(edges, distinct), people, len(labels))
    if len(labels) < len(priors) + 2:
        raise DataError(
            f"With these parameters π* needs at least {len(priors) + 2} bins, and the values fill "
            f"{len(labels)}. Add values, give more cuts=, or fix a parameter."
        )
    if not binned.all():
        raise DataError(
            f"No value lies in {listing(np.array(labels)[binned == 0].tolist())}, and one empty "
            "bin makes π* 1. Remove a cut, to join it to a neighbour."
        )
    space = Space(("value",), (labels,))
    table = Tally(space.cells, binned)
    model = Binned(
        distribution=distribution,
        cuts=tuple(edges.tolist()),
        is_discrete=is_discrete,
        fixed=tuple(fixed.items()),  # type: ignore[arg-type]
        priors=priors,
    )
    is_bound = cuts is None and len(labels) < len(distinct)
    with working(progressbar):
        problem = Problem(scaled(model, table), table)
        choice = Choice(problem, is_bound, f"{len(labels)} bins of the values", "everyone")
        return PiStar.of(choice, as_table(space, binned))


def _people_by_value(values: Any, counts: Any) -> pd.Series:
    try:
        values = np.asarray(values, dtype=float)
        counts = np.ones_like(values) if counts is None else np.asarray(counts, dtype=float)
    except TypeError, ValueError:
        raise DataError("values and counts must be lists of numbers.") from None
    if values.ndim != 1 or counts.shape != values.shape:
        raise DataError("Give one list of values and, with counts=, one count for each of them.")
    if not np.isfinite(values).all():
        raise DataError("Some values are missing or infinite. Remove them first.")
    if not (np.isfinite(counts).all() and (counts >= 0).all() and counts.any()):
        raise DataError("There must be some values, and no count may be negative or missing.")
    return pd.Series(counts[counts > 0]).groupby(values[counts > 0]).sum()


def _check_family(distribution: Any, fixed: dict, priors: dict, values: np.ndarray) -> bool:
    """Refuse what cannot be fitted, and say whether the distribution is discrete."""
    if not hasattr(distribution, "dist"):
        raise TypeError(f"Give a PyMC distribution such as pm.Poisson, not {distribution!r}.")
    name = distribution.__name__
    if not priors or any(getattr(prior, "ndim", None) != 0 for prior in priors.values()):
        raise ValueError(
            "Each parameter is a number or a prior on one number, and at least one must be a "
            'prior, such as {"mu": pm.HalfNormal.dist(10)}.'
        )
    typical = {key: pm.distributions.distribution.support_point(v) for key, v in priors.items()}
    try:
        variable = distribution.dist(**fixed, **typical)
    except TypeError as error:
        raise ValueError(f"{name} does not take {listing([*fixed, *priors])}: {error}") from error
    is_discrete = variable.dtype.startswith("int")
    if is_discrete and ((values % 1 != 0) | (values < 0) | (values > _LARGEST_COUNT)).any():
        raise DataError(
            f"{name} is for whole numbers, from 0 to at most {_LARGEST_COUNT:,}. For other values "
            "choose a continuous distribution."
        )
    with np.errstate(all="ignore"):
        (log_density,) = numpy_function([], [pm.logp(variable, values)])()
    # Left alone, such values would hide in an open bin.
    if (impossible := np.isneginf(log_density)).any():
        raise DataError(
            f"{name}, at the centre of these priors, cannot give the values "
            f"{listing(f'{value:g}' for value in values[impossible])}. Remove them, or change the "
            "distribution or its parameters."
        )
    return is_discrete

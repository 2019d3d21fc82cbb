"""Fit one model."""

from typing import Any

import numpy as np

from ..data.tally import as_tally
from ..engine.map_fit import fit_map
from ..limits import MAX_STARTS, check_count
from ..models.component import Component
from ..models.items.rasch import Rasch
from .fit_result import Fit
from .inputs import Seed, read_for, working


def fit(
    data: Any,
    model: Component | None = None,
    *,
    starts: int | None = None,
    random_seed: Seed = 0,
    progressbar: bool = True,
) -> Fit:
    """Fit a model by MAP, or by maximum likelihood if its priors are ``"flat"``.

    Parameters
    ----------
    data
        Answers or a count table: anything that `read_responses` or `read_table` takes. Items that
        everyone got right or wrong are set aside, and for Rasch a few that run against the rest.
    model
        The model; Rasch by default.
    starts
        The number of starting points. By default it suits the model, and grows if only one start
        finds the best value.
    random_seed
        Seeds the starts.

    Examples
    --------
    >>> import bayesmix as bm
    >>> fit = bm.fit(bm.datasets.load("lsat7"), bm.LSM(priors="flat"))
    >>> round(fit.log_likelihood, 3)
    -2660.297
    """
    if starts is not None:
        check_count("starts", starts, 1, MAX_STARTS)
    model = Rasch() if model is None else model
    data = read_for(data, [model])
    with working(progressbar):
        point = fit_map(model, as_tally(data), np.random.default_rng(random_seed), starts)
        return Fit.of(point, data)

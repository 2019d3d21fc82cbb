"""Simulation studies: how often is the analysis right, and how many people does it need?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ..data.limits import check_people_limit
from ..limits import MAX_DATA_SETS, check_count
from ..models.component import Component
from ..models.mixtures.geometric import GeometricMixture
from ..progress import showing
from ..results.study import StudyRecord
from ..selection.evidence import METHODS
from ..selection.replicates import run_replicates
from ..storage.atomic import writable
from .inputs import MIN_PEOPLE, Seed, check_options, settle_seed
from .population import as_population
from .result import Result
from .study_replicate import Replicate


class Study(Result, StudyRecord):
    """Rates over simulated data sets, each with its Monte Carlo error.

    Attributes
    ----------
    replicates
        A row for each data set and method. A failed one has its message under ``error``.
    settings
        The true model's name, the pair compared, the seed and the other options.
    """


def study(
    truth: Any,
    n_people: int | Sequence[int],
    *,
    replicates: int = 200,
    models: Sequence[Component] | None = None,
    method: str | Sequence[str] = "bootstrap",
    intervals: str | Sequence[str] = (),
    alpha: float = 0.05,
    ci_prob: float = 0.95,
    missing: float = 0.0,
    n_jobs: int = -1,
    client: Any = None,
    checkpoint: str | Path | None = None,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> Study:
    """Simulate data sets from a known truth, and compare two models on each.

    Ctrl-C returns the data sets finished so far. The number of workers does not change results.

    Parameters
    ----------
    truth
        A `Population`, or a `Fit` whose estimates are taken as true.
    n_people
        One sample size, or several for a power curve.
    replicates
        The number of data sets of each size.
    models
        The pair to compare; Rasch and the LSM by default.
    method
        One or more of `compare`'s methods. All see the same data sets.
    intervals
        ``"lam"``, ``"pi_star"`` or both, to check the coverage of those intervals too.
    missing
        The chance that an answer is left blank.
    n_jobs
        The number of local processes; -1 for one on each core.
    client
        A ``dask.distributed.Client`` to run on instead.
    checkpoint
        A file that keeps each finished data set. The same call and seed resume from it.

    Examples
    --------
    >>> import bayesmix as bm
    >>> truth = bm.Population(bm.Rasch(), {"discrimination": 1.5, "difficulty": [-1, 0, 0, 1]})
    >>> result = bm.study(truth, [200, 800], replicates=3, n_jobs=1, progressbar=False)
    >>> len(result.replicates)
    6
    """
    methods, wanted = _names(method), _names(intervals)
    sizes = sorted({int(size) for size in np.atleast_1d(n_people)})
    if not methods or set(methods) - set(METHODS):
        raise ValueError(f"method must be among {', '.join(METHODS)}, not {method!r}.")
    if set(wanted) - {"lam", "pi_star"}:
        raise ValueError(f'intervals must be among "lam" and "pi_star", not {intervals!r}.')
    if not sizes or sizes[0] < MIN_PEOPLE or replicates < 1:
        raise ValueError(f"A study needs at least one replicate of at least {MIN_PEOPLE} people.")
    check_count("replicates", replicates, 1, MAX_DATA_SETS // len(sizes))
    if checkpoint and random_seed is None:
        raise ValueError("Give random_seed with checkpoint, so that the study can be resumed.")
    check_options(models, alpha, ci_prob)
    population, seed = as_population(truth, missing), settle_seed(random_seed)
    if population.space.of_items:
        check_people_limit(sizes[-1], len(population.space.variables))
    mixture = GeometricMixture(*(models or ()))
    analyse = Replicate(population, mixture, methods, alpha, wanted, ci_prob)
    wider = [
        part.name for part in mixture.parts if part.contains(population.model, population.space)
    ]
    design = repr(population.model), population.x.round(9).tolist(), population.missing
    options = repr(mixture.parts), methods, wanted, alpha, ci_prob
    priors = [part.prior_key for part in mixture.parts if part.own_priors]
    with showing(progressbar):  # Workers may be threads of this process, so hold no lock.
        rows = run_replicates(
            analyse,
            sizes,
            replicates,
            seed,
            n_jobs=n_jobs,
            client=client,
            checkpoint=checkpoint and writable(Path(checkpoint)),
            fingerprint=joblib.hash(repr((design, options, *priors))),
        )
    settings = {
        "truth": population.model.name,
        "models": [part.name for part in mixture.parts],
        "contain_truth": wider,
        "labels": {model.name: model.label for model in (population.model, *mixture.parts)},
        "requested": replicates * len(sizes) * len(methods),
        "alpha": alpha,
        "ci_prob": ci_prob,
        "seed": seed,
    }
    return Study(_with_methods(rows, methods), settings)


def _with_methods(rows: pd.DataFrame, methods: tuple[str, ...]) -> pd.DataFrame:
    """A data set that failed as a whole, here or in a checkpoint, failed for every method."""
    named = rows.reindex(columns=["method"])["method"]
    if named.notna().all():
        return rows
    each = [methods if pd.isna(name) else (name,) for name in named]
    return rows.assign(method=pd.Series(each)).explode("method", ignore_index=True)


def _names(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)

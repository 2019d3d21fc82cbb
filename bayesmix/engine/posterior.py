"""Posterior draws of a fitted model's own parameters."""

from collections.abc import Callable

import numpy as np

from ..limits import check_draws
from ..models.grid import Arrays
from .engine import Engine
from .fast.c_density import Whitened
from .fast.nuts import SamplerSettings
from .map_fit import MapFit, fit_from
from .optimise import laplace_covariance
from .sampler_options import Options, following, need_pymc, run_from, sample_with_pymc
from .sampling import Run, sample

_ATTEMPTS = [
    SamplerSettings(150, 1, 0.8, clusters=4),
    SamplerSettings(500, 4, 0.9, rounds=4),
    SamplerSettings(1500, 12, 0.97, rounds=20),
]


def sample_parameters(
    fit: MapFit,
    *,
    draws: int,
    chains: int,
    rng: np.random.Generator,
    optima: np.ndarray | None = None,
    options: Options | None = None,
    reported: tuple[Callable[[np.ndarray], Arrays], list[str]] | None = None,
) -> Run:
    """Chains start at the mode or, to expose any others, among the given `optima`.

    `reported` says what to derive from the draws and what to judge, if not the parameters.
    """
    fit.tally.whole_counts("A posterior")
    check_draws(draws, chains, len(fit.x))
    engine, x, options = fit.engine, fit.x, options or {}
    if fit.model.is_flat:
        engine = Engine(fit.model.with_proper_priors(), fit.tally.space)
        x, optima = fit_from(engine, fit.tally, np.clip(x, -5, 5)[None]).x, None
    derive, judged = reported or (engine.values, list(engine.dims))
    if need_pymc(options):
        built = engine.model.build(fit.tally, weighted=True)
        trace = sample_with_pymc(built, draws, chains, rng, options)
        return run_from([trace], engine.graph, engine.layout, derive, judged)
    objective = engine.objectives(fit.tally, for_sampling=True)[0]
    starts = x[None] if optima is None else optima
    starts = starts[np.linspace(0, len(starts) - 1, chains).astype(int)]
    covariance = laplace_covariance(objective, x, 0.25)
    return sample(
        [[Whitened(objective, start, covariance) for start in starts]],
        draws=draws,
        attempts=following(_ATTEMPTS, options),
        derive=derive,
        judged=judged,
        rng=rng,
        task=f"Sampling {fit.model.label}",
    )

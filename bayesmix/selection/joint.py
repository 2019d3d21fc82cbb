"""The mixture with all its parameters free: fitted at once, or one component at a time."""

from dataclasses import replace

import numpy as np

from ..engine.engine import Engine
from ..engine.fast.graph import GRADIENT, Objective
from ..engine.map_fit import TOLERANCE, MapFit, best_fit, plain_covariance
from ..engine.optimise import Optima, climb, laplace_covariance, maximise
from ..errors import ConvergenceError
from ..models.mixtures.geometric import GeometricMixture
from ..progress import stage
from ..results.flow import Pair

_LAM_STARTS = (0.5, 0.02, 0.98, 0.25, 0.75, -0.5, 1.5, 0.5, 0.5, 0.5, -1.0, 2.0)
_MAX_CYCLES = 3000


def fit_mixture(
    mixture: GeometricMixture, fits: Pair[MapFit], alternate: bool, rng: np.random.Generator
) -> tuple[MapFit, np.ndarray]:
    """The best fit, and the estimates from all converged starts, the best first."""
    stage("Fitting the mixture")
    tally = fits[0].tally
    if all(fit.model.is_flat for fit in fits):
        mixture = replace(mixture, priors="flat")
    engine = Engine(mixture, tally.space)
    # x holds λ, then each component's parameters.
    lam = engine.to_x({"lam": np.array(_LAM_STARTS)})[:, :1]
    components = np.clip(np.concatenate([fit.x for fit in fits]), -8, 8)
    noise = rng.normal(0, 0.4, (len(lam), len(components))) * (np.arange(len(lam)) > 6)[:, None]
    starts = np.hstack([lam, components + noise])[np.isfinite(lam[:, 0])]
    objective, guess = engine.objectives(tally)[0], plain_covariance(tally, engine.size)
    if alternate:
        optima = _alternate(objective, starts, guess, 1 + len(fits[0].x))
    else:
        optima = maximise([objective] * len(starts), starts, guess, TOLERANCE)
    order = np.argsort(-optima.value)
    return best_fit(engine, tally, optima), optima.x[order[optima.converged[order]]]


def _alternate(objective: Objective, starts: np.ndarray, guess: np.ndarray, cut: int) -> Optima:
    """Estimate λ with the first model, then λ with the second, until neither moves."""
    function, data = objective
    position = np.arange(starts.shape[1])
    blocks = position < cut, (position == 0) | (position >= cut)

    def within(x: np.ndarray, free: np.ndarray, covariance: np.ndarray) -> Optima:
        def evaluate(rows: np.ndarray, which: np.ndarray) -> np.ndarray:
            found = np.array([function(row, *data)[0] for row in rows])
            found[:, GRADIENT] *= free
            return found

        return climb(evaluate, x, covariance, TOLERANCE)

    def conditional_covariances(x: np.ndarray, free: np.ndarray) -> np.ndarray:
        precisions = np.linalg.inv([laplace_covariance(objective, row, 0.1) for row in x])
        covariances = np.zeros_like(precisions)
        block = np.ix_(range(len(x)), free, free)
        covariances[block] = np.linalg.inv(precisions[block])
        return covariances

    x, value = starts.copy(), np.full(len(starts), -np.inf)
    log_likelihood, converged = value.copy(), np.zeros(len(starts), bool)
    covariances = np.array([[guess * free] * len(starts) for free in blocks])
    momentum, previous = np.zeros(len(starts)), starts.copy()
    for cycle in range(_MAX_CYCLES):
        active = np.flatnonzero(~converged)
        if not len(active):
            break
        if cycle % 20 == 1:
            covariances[:, active] = [conditional_covariances(x[active], free) for free in blocks]
        # The two models can stand in for each other, so plain cycles crawl along a ridge.
        # Starting each cycle a little ahead, as Nesterov's method does, keeps the same limit.
        share = momentum[active, None] / (momentum[active, None] + 3)
        trial = x[active] + share * (x[active] - previous[active])
        for free, covariance in zip(blocks, covariances, strict=True):
            optima = within(trial, free, covariance[active])
            trial = optima.x
        gain = optima.value - value[active]
        converged[active] = (momentum[active] == 0) & (gain < TOLERANCE) & optima.converged
        momentum[active] = np.where(gain > TOLERANCE, momentum[active] + 1, 0)
        previous[active] = x[active]
        moved = active[gain > 0]
        x[moved], value[moved] = trial[gain > 0], optima.value[gain > 0]
        log_likelihood[moved] = optima.log_likelihood[gain > 0]
    if not converged.any():
        raise ConvergenceError(
            f"Alternating estimation did not settle in {_MAX_CYCLES:,} cycles, a sign that the "
            'mixture is barely identified. Use method="bootstrap", or the default priors.'
        )
    return Optima(x, value, log_likelihood, converged)

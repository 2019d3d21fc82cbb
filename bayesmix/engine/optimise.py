"""BFGS on many problems at once.

A bootstrap needs thousands of fits of a few microseconds a step, where the overhead of SciPy's
optimisers would be most of the cost. With hundreds of parameters it is the other way round.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numba import njit
from scipy.optimize import minimize

from ..threads import by_slices
from .fast.graph import GRADIENT, LOG_LIKELIHOOD, VALUE, Objective
from .fast.interpreter import Interpreted

_RUNNING, _CONVERGED, _FAILED = 0, 1, 2
_LONGEST_MOVE = 2.0
_QUICK_EVALUATION = 1e-4
_ROWS_AT_ONCE = 16
_MOST_ENTRIES = 20_000_000  # Of all the matrices held at once.


@dataclass(frozen=True)
class Optima:
    x: np.ndarray
    value: np.ndarray
    log_likelihood: np.ndarray
    converged: np.ndarray

    def best_of(self, n_starts: int) -> Optima:
        """The best converged start of each problem, where a problem's starts lie side by side."""
        score = np.where(self.converged, self.value, -np.inf).reshape(-1, n_starts)
        at = score.argmax(axis=1) + n_starts * np.arange(len(score))
        return Optima(self.x[at], self.value[at], self.log_likelihood[at], self.converged[at])


def maximise(
    objectives: Sequence[Objective], starts: np.ndarray, covariance: np.ndarray, tolerance: float
) -> Optima:
    """Climb each objective from its start until the next step would gain under `tolerance`.

    `covariance` is a guess at the inverse of the negative Hessian, for all or for each. Given only
    its diagonal, as one row, no matrix is ever formed.
    """
    if covariance.ndim == 2 and len(starts) > (most := _MOST_ENTRIES // covariance.size + 1):
        parts = (np.s_[at : at + most] for at in range(0, len(starts), most))
        found = (astuple(maximise(objectives[s], starts[s], covariance, tolerance)) for s in parts)
        return Optima(*map(np.concatenate, zip(*found, strict=True)))
    seconds = _shareable_seconds(objectives[0], starts[0])
    if covariance.shape[-2] < covariance.shape[-1]:
        scales = np.broadcast_to(np.sqrt(covariance[..., 0, :]), starts.shape)

        def climb_some(rows: slice) -> tuple:
            problems = zip(objectives[rows], starts[rows], scales[rows], strict=True)
            found = [_limited_memory(*problem, tolerance) for problem in problems]
            return tuple(map(np.array, zip(*found, strict=True)))

        return Optima(*by_slices(climb_some, len(starts), 20 * seconds * len(starts)))

    def evaluate(x: np.ndarray, which: np.ndarray) -> np.ndarray:
        def some(rows: slice) -> tuple:
            return (_at_rows([objectives[at] for at in which[rows].tolist()], x[rows]),)

        return by_slices(some, len(x), seconds * len(x))[0]

    return climb(evaluate, starts, covariance, tolerance)


def _at_rows(objectives: Sequence[Objective], x: np.ndarray) -> np.ndarray:
    if isinstance(density := objectives[0].density, Interpreted):
        parts = (np.s_[at : at + _ROWS_AT_ONCE] for at in range(0, len(x), _ROWS_AT_ONCE))
        return np.vstack([density.on_rows(x[s], [o.data for o in objectives[s]]) for s in parts])
    return np.array(
        [function(row, *data)[0] for row, (function, data) in zip(x, objectives, strict=True)]
    )


def holding(objective: Objective, is_held: np.ndarray) -> Objective:
    """The objective without its slope in some parameters, so that a climb leaves them be."""
    function, data = objective
    kept = np.concatenate([[1, 1], ~is_held])
    return Objective(lambda x, *arrays: function(x, *arrays)[0][None] * kept, data)


def _limited_memory(
    objective: Objective, start: np.ndarray, scale: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float, float, bool]:
    """The fields of one row of `Optima`, by L-BFGS in units of `scale`."""
    function, data = objective

    def descent(z: np.ndarray) -> tuple[float, np.ndarray]:
        found = function(start + scale * z, *data)[0]
        if not np.isfinite(found).all():  # The line search backs away from a wall, not from NaN.
            return 1e15, z
        return -found[VALUE], -scale * found[GRADIENT]

    options = {"gtol": np.sqrt(tolerance), "ftol": 1e-15, "maxiter": 3000}
    z = minimize(descent, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options).x
    found = function(x := start + scale * z, *data)[0]
    # Rounding may end the search first, at a gradient that promises nothing worth having.
    is_flat = np.max((scale * found[GRADIENT]) ** 2) < max(2 * tolerance, 1e-11 * abs(found[VALUE]))
    return x, found[VALUE], found[LOG_LIKELIHOOD], bool(is_flat and np.isfinite(found).all())


def _shareable_seconds(objective: Objective, x: np.ndarray) -> float:
    """The time of one evaluation, or 0 if threads would spend it passing the GIL to and fro."""
    function, data = objective
    if isinstance(function, Interpreted):
        return 0.0
    x, began = np.array(x, dtype=float), time.perf_counter()
    function(x, *data)
    seconds = time.perf_counter() - began
    return seconds if seconds > _QUICK_EVALUATION else 0.0


def climb(
    evaluate: Callable[[np.ndarray, np.ndarray], np.ndarray],
    starts: np.ndarray,
    covariance: np.ndarray,
    tolerance: float,
    max_steps: int | None = None,
) -> Optima:
    """As `maximise`, for a function that evaluates rows of x for the problems that it is told."""
    n_problems, size = starts.shape
    x, trial = (np.array(starts, dtype=float, order="C") for _ in range(2))
    best = np.full((n_problems, size + 2), -np.inf)
    inverse = np.array(np.broadcast_to(covariance, (n_problems, size, size)), order="C")
    status = np.zeros(n_problems, np.int64)
    running = np.arange(n_problems)
    for _ in range(max_steps or 500 + 30 * size):
        found = evaluate(trial[running], running)
        _advance(running, found, x, best, trial, inverse, status, tolerance)
        running = np.flatnonzero(status == _RUNNING)
        if not len(running):
            break
    return Optima(x, best[:, VALUE], best[:, LOG_LIKELIHOOD], status == _CONVERGED)


def laplace_covariance(objective: Objective, x: np.ndarray, min_precision: float) -> np.ndarray:
    """The inverse of the negative Hessian, with flat directions held to `min_precision`."""
    step = 1e-5
    shifted = x + step * np.eye(len(x) + 1, len(x), -1)
    gradients = _at_rows([objective] * len(shifted), shifted)[:, GRADIENT]
    hessian = np.nan_to_num((gradients[1:] - gradients[0]) / step)
    precisions, axes = np.linalg.eigh(-(hessian + hessian.T) / 2)
    return (axes / np.maximum(np.abs(precisions), min_precision)) @ axes.T


@njit(cache=True, error_model="numpy")
def _advance(
    running: np.ndarray,
    found: np.ndarray,
    x: np.ndarray,
    best: np.ndarray,
    trial: np.ndarray,
    inverse: np.ndarray,
    status: np.ndarray,
    tolerance: float,
) -> None:
    """Accept or shorten each problem's trial step, and propose the next."""
    size = x.shape[1]
    move, change, pushed = np.empty(size), np.empty(size), np.empty(size)
    for row in range(len(running)):
        at = running[row]
        is_first = best[at, 0] == -np.inf
        slope, curvature, longest, steepest, check = 0.0, 0.0, 0.0, 0.0, found[row, 0]
        for i in range(size):
            move[i] = trial[at, i] - x[at, i]
            change[i] = best[at, 2 + i] - found[row, 2 + i]
            slope += move[i] * best[at, 2 + i]
            curvature += move[i] * change[i]
            longest = max(longest, abs(move[i]))
            check += found[row, 2 + i]
        gain = found[row, 0] - best[at, 0]
        rounding = 1e-13 * abs(best[at, 0])

        if not np.isfinite(check) or not (is_first or gain >= 1e-4 * slope - rounding):
            if is_first or longest < 1e-11:
                # No step helps. That is an optimum only if the last one promised next to nothing.
                promised = np.inf if is_first else 0.0
                for i in range(size):
                    promised += best[at, 2 + i] ** 2
                flat = promised < 1e-6 * (1 + abs(best[at, 0]))
                status[at] = _CONVERGED if flat and not is_first else _FAILED
            shrink = min(0.5, max(0.1, slope / (2 * (slope - gain)))) if np.isfinite(check) else 0.1
            for i in range(size):
                trial[at, i] = x[at, i] + shrink * move[i]
            continue

        if not is_first and curvature > 1e-10 * slope:
            weight = curvature
            for i in range(size):
                pushed[i] = 0.0
                for j in range(size):
                    pushed[i] += inverse[at, i, j] * change[j]
                weight += change[i] * pushed[i]
            for i in range(size):
                along, across = (weight * move[i] / curvature - pushed[i]), move[i]
                for j in range(size):
                    inverse[at, i, j] += (along * move[j] - across * pushed[j]) / curvature
        elif not is_first:  # The density curves upward here, so be bolder.
            for i in range(size):
                for j in range(size):
                    inverse[at, i, j] *= 2

        for i in range(size + 2):
            best[at, i] = found[row, i]
        slope, longest = 0.0, 0.0
        for i in range(size):
            x[at, i] = trial[at, i]
            move[i] = 0.0
            for j in range(size):
                move[i] += inverse[at, i, j] * found[row, 2 + j]
            slope += move[i] * found[row, 2 + i]
            longest = max(longest, abs(move[i]))
            steepest = max(steepest, abs(found[row, 2 + i]))
        if abs(slope) < tolerance and steepest**2 < tolerance * (100 + 1e-3 * abs(found[row, 0])):
            status[at] = _CONVERGED
        length = min(1.0, _LONGEST_MOVE / longest) if slope > 0 else 0.0
        for i in range(size):
            trial[at, i] = x[at, i] + length * move[i]
        if slope <= 0:  # Rounding has spoiled the curvature estimate, so start it again.
            for i in range(size):
                for j in range(size):
                    inverse[at, i, j] = (i == j) / (1 + abs(found[row, 0]))
            best[at, 0] = -np.inf if status[at] == _RUNNING else best[at, 0]

"""The posterior of λ. It has one dimension, so it is drawn exactly from a fine grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline

from ..data.tally import Tally
from ..engine.fast.graph import numpy_function
from ..engine.map_fit import MapFit
from ..engine.simulate import is_listable
from ..progress import stage
from ..results.flow import Pair
from .held_out import N_FOLDS, Curves, held_out_curves, split_curves

type LogDensity = Callable[[np.ndarray], np.ndarray]

LAM_LIMIT = 30.0
_DROP = 18.0  # The fall in log density, six standard deviations, at which the grid may end.
_GRID_POINTS = 1001
_MC_ERROR = 0.012


@dataclass(frozen=True)
class LamPosterior:
    lams: np.ndarray
    log_likelihood: np.ndarray
    log_prior: np.ndarray
    #: The λ of highest held-out likelihood, and that likelihood.
    estimate: float
    maximum: float
    n_splits: int
    #: The standard error that splitting and simulation add to the posterior's centre.
    mc_error: float
    n_failed: int = 0

    @property
    def density(self) -> np.ndarray:
        log_density = self.log_likelihood + self.log_prior
        density = np.exp(log_density - log_density.max())
        return density / np.trapezoid(density, self.lams)

    @property
    def sd(self) -> float:
        return float(np.sqrt(np.cov(self.lams, aweights=self.density, ddof=0)))

    def quantile(self, levels: Any) -> np.ndarray:
        return np.interp(
            levels, cumulative_trapezoid(self.density, self.lams, initial=0), self.lams
        )

    def draw(self, chains: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        """One draw from each of many equally likely slices, in random order."""
        size = chains * draws
        return self.quantile((rng.permutation(size) + rng.random(size)) / size).reshape(chains, -1)


def split_posterior(fits: Pair[MapFit], prior: Any, rng: np.random.Generator) -> LamPosterior:
    """The posterior from the mean held-out likelihood over random splits of one sample."""
    tally = fits[0].tally
    answers = len(tally.events) * len(tally.space.variables)
    first, limit = (16, 128) if is_listable(tally) else (3, int(np.clip(1e6 // answers, 3, 24)))
    return _posterior(lambda n: split_curves(fits, n, rng), first, limit, N_FOLDS, tally, prior)


def holdout_posterior(
    fits: Pair[MapFit], holdout: Tally, prior: Any, rng: np.random.Generator
) -> LamPosterior:
    """The posterior from a second sample. Any simulated normaliser is drawn until it settles."""

    def curves(n_curves: int) -> list[Curves]:
        estimates = fits[0].x[None], fits[1].x[None]
        return [held_out_curves(fits, estimates, holdout, rng) for _ in range(n_curves)]

    limit = 1 if curves(1)[0].is_exact else 160
    return _posterior(curves, min(limit, 20), limit, 0, holdout, prior)


def _posterior(
    more_curves: Callable[[int], list[Curves]],
    first: int,
    limit: int,
    splits_per_round: int,
    tally: Tally,
    prior: Any,
) -> LamPosterior:
    stage("Estimating λ on held-out people")
    log_prior = _log_density(prior)
    n_nodes = 21 if is_listable(tally) else 9
    curves, n_asked = more_curves(first), first
    scouts = curves[:1]
    nodes = np.linspace(*_span(_mean_of(scouts), log_prior), n_nodes)
    values = _stacked(curves, nodes)
    while True:
        lams = np.linspace(nodes[0], nodes[-1], _GRID_POINTS)
        splines = CubicSpline(nodes, values, axis=1)
        log_likelihood = CubicSpline(nodes, np.mean(values, axis=0))(lams)
        log_posterior = log_likelihood + log_prior(lams)
        if _reaches_edge(log_posterior, _DROP / 2).any() and scouts is not curves:
            scouts = curves
            nodes = np.linspace(*_span(_mean_of(curves), log_prior), n_nodes)
            values = _stacked(curves, nodes)
            continue
        sd = LamPosterior(lams, log_likelihood, log_prior(lams), 0, 0, 0, 0).sd
        slopes = splines(lams[log_posterior.argmax()], 1)
        error = sd**2 * np.std(slopes, ddof=1) / np.sqrt(len(slopes)) if len(slopes) > 1 else 0.0
        if error < min(_MC_ERROR, 0.15 * sd) or n_asked >= limit:
            break
        n_more = min(n_asked, limit - n_asked)
        added = more_curves(n_more)
        curves, n_asked = curves + added, n_asked + n_more
        values = np.vstack([values, _stacked(added, nodes)])

    mean = np.mean(values, axis=0)
    if log_likelihood.argmax() in (0, _GRID_POINTS - 1):  # The prior held λ back from its maximum.
        nodes = np.linspace(*_span(_mean_of(curves), np.zeros_like), n_nodes)
        mean = _mean_of(curves)(nodes)
    spline = CubicSpline(nodes, mean)
    candidates = np.append(spline.derivative().roots(extrapolate=False), nodes[[0, -1]])
    best = candidates[np.nanargmax(spline(candidates))]
    n_splits = max(1, splits_per_round * len(values))
    return LamPosterior(
        lams,
        log_likelihood,
        log_prior(lams),
        float(best),
        float(spline(best)),
        n_splits,
        float(error),
        splits_per_round * (n_asked - len(values)),
    )


def _mean_of(curves: Sequence[Curves]) -> LogDensity:
    return lambda lams: _stacked(curves, lams).mean(axis=0)


def _stacked(curves: Sequence[Curves], lams: np.ndarray) -> np.ndarray:
    return np.vstack([some.at(lams) for some in curves])


def _span(log_likelihood: LogDensity, log_prior: LogDensity) -> tuple[float, float]:
    """An interval that holds the posterior and little else."""
    low, high = -0.5, 1.5
    for _ in range(12):
        nodes, lams = np.linspace(low, high, 7), np.linspace(low, high, _GRID_POINTS)
        log_posterior = CubicSpline(nodes, log_likelihood(nodes))(lams) + log_prior(lams)
        width = high - low
        widen = _reaches_edge(log_posterior, _DROP) & (np.array([-low, high]) < LAM_LIMIT)
        if widen.any():
            low = max(low - 0.6 * width * widen[0], -LAM_LIMIT)
            high = min(high + 0.6 * width * widen[1], LAM_LIMIT)
            continue
        inside = lams[log_posterior > log_posterior.max() - _DROP]
        margin = 0.15 * np.ptp(inside) + width / _GRID_POINTS
        low, high = max(low, inside[0] - margin), min(high, inside[-1] + margin)
        if np.ptp(inside) > 0.2 * width:
            break
    return low, high


def _reaches_edge(log_density: np.ndarray, drop: float) -> np.ndarray:
    return log_density[[0, -1]] >= log_density.max() - drop


@lru_cache(maxsize=8)
def _log_density(prior: Any) -> LogDensity:
    lams = pt.dvector()
    function = numpy_function([lams], [pm.logp(prior, lams)])

    def on_grid(values: np.ndarray) -> np.ndarray:
        # A point at an edge of infinite density, as of Beta(0.5, 0.5), stands for its whole cell.
        near = (values[1] - values[0]) / 8
        with np.errstate(all="ignore"):
            here, below, above = (function(values + shift)[0] for shift in (0, -near, near))
        return np.minimum(here, np.maximum(below, above) + 0.5)

    return on_grid

"""NUTS through nutpie, with its diagnostics checked and a failed run tried again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from arviz_stats.base import array_stats

from ..models.component import Arrays
from ..progress import stage
from .engine import Objective
from .nuts import Effort, run_nuts

MAX_R_HAT = 1.01
MIN_ESS_PER_CHAIN = 100
MAX_DIVERGENT_SHARE = 0.005
_NEGLIGIBLE_MODE = 5.0  # In mean log density.
_PART_R_HAT, _PART_ESS_PER_CHAIN = 1.03, 35


@dataclass(frozen=True)
class Diagnostics:
    r_hat: float
    ess_bulk: float
    ess_tail: float
    divergences: int
    problem: str

    @property
    def reliable(self) -> bool:
        return not self.problem


@dataclass(frozen=True)
class Run:
    """Draws shaped (chain, draw, ...)."""

    x: np.ndarray
    values: Arrays
    sample_stats: Arrays
    diagnostics: Diagnostics


def diagnose(values: Arrays, divergences: int = 0, iterations: int = 1) -> Diagnostics:
    """The worst R-hat and effective sample sizes among arrays shaped (chain, draw, ...)."""
    draws = np.concatenate([v.reshape(*v.shape[:2], -1) for v in values.values()], axis=2)
    if not np.isfinite(draws).all():
        return Diagnostics(np.inf, 0, 0, divergences, "some draws are not finite")
    n_chains, n_draws = draws.shape[:2]
    draws = np.moveaxis(draws[..., np.ptp(draws, axis=(0, 1)) > 0], 2, 0)
    r_hat, bulk, tail = 1.0, float(n_chains * n_draws), float(n_chains * n_draws)
    if len(draws):
        with np.errstate(all="ignore"):
            r_hat = float(np.fmax.reduce(array_stats.rhat(draws), initial=1.0))
            bulk = float(np.min(array_stats.ess(draws, method="bulk")))
            tails = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
            tail = float(np.fmin.reduce(tails, initial=np.inf))
    needed = MIN_ESS_PER_CHAIN * n_chains
    checks = {
        f"R-hat is {r_hat:.3f}": r_hat > MAX_R_HAT,
        f"the effective sample size is only {min(bulk, tail):.0f}": min(bulk, tail) < needed,
        f"{divergences} iterations diverged": divergences > MAX_DIVERGENT_SHARE * iterations,
    }
    problem = " and ".join(text for text, failed in checks.items() if failed)
    return Diagnostics(r_hat, bulk, tail, divergences, problem)


def sample(
    objectives: list[Objective],
    starts: np.ndarray,
    covariance: np.ndarray,
    *,
    draws: int,
    efforts: list[Effort],
    derive: Callable[[np.ndarray], Arrays],
    judged: list[str],
    rng: np.random.Generator,
    task: str,
    regroup: bool = False,
) -> Run:
    """Run a chain from each start, with more effort until the `judged` values pass their checks.

    `derive` turns rows of x into the values to keep. Given several objectives, the draws are an
    equal mixture of their posteriors. With `regroup`, a new attempt starts among the last one's
    chains, leaving out any that were stuck far below the best.
    """
    if len(starts) < 2 or draws < 10:
        raise ValueError("Checking convergence takes at least 2 chains of 10 draws.")
    launches = [(starts, covariance)] * len(objectives)
    for attempt, effort in enumerate(efforts):
        stage(task, "(a longer run, as the last did not converge)" if attempt else "")
        turns = rng.permuted(np.tile(np.arange(draws) % len(objectives), (len(starts), 1)), axis=1)
        lengths = np.bincount(turns[0]) * effort.thin
        runs = [
            run_nuts(objective, *launch, int(length), effort, rng)
            for objective, launch, length in zip(objectives, launches, lengths, strict=True)
        ]
        if regroup:
            launches = [_regrouped(x, stats["lp"], covariance) for x, stats in runs]
        diverging = np.hstack([stats["diverging"] for _, stats in runs])
        divergences, iterations = int(diverging.sum()), diverging.size
        if divergences > MAX_DIVERGENT_SHARE * iterations and attempt < len(efforts) - 1:
            continue
        x = _interleaved([x for x, _ in runs], turns)[:, :, -1]
        every = {name: _interleaved([run[1][name] for run in runs], turns) for name in runs[0][1]}
        stats = {name: stat[:, :, -1] for name, stat in every.items()}
        stats["diverging"] = every["diverging"].any(axis=2)
        flat = derive(x.reshape(-1, x.shape[2]))
        values = {name: np.array(v).reshape(*x.shape[:2], *v.shape[1:]) for name, v in flat.items()}
        diagnostics = diagnose({name: values[name] for name in judged}, divergences, iterations)
        if diagnostics.reliable and len(objectives) > 1:
            problem = _slow_part(values[judged[0]], turns)
            diagnostics = replace(diagnostics, problem=problem)
        if diagnostics.reliable or draws < MIN_ESS_PER_CHAIN:
            break
    return Run(x, values, stats, diagnostics)


def _regrouped(
    x: np.ndarray, log_density: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Starts, and a covariance, from the chains that are not stuck in a negligible mode."""
    heights = log_density.mean(axis=1)
    kept = x[heights > heights.max() - _NEGLIGIBLE_MODE]
    within = np.mean([np.cov(chain.T) for chain in kept], axis=0)
    return kept[np.arange(len(x)) % len(kept), -1], within + 1e-4 * covariance


def _slow_part(values: np.ndarray, turns: np.ndarray) -> str:
    """Interleaving hides a slow run behind a quick one, so check each on its own too."""
    for part in range(turns.max() + 1):
        own = diagnose({"part": values[turns == part].reshape(len(turns), -1, *values.shape[2:])})
        if own.r_hat > _PART_R_HAT or own.ess_bulk < _PART_ESS_PER_CHAIN * len(turns):
            return (
                f"under one of the priors R-hat is {own.r_hat:.3f} and the effective sample size "
                f"is {own.ess_bulk:.0f}"
            )
    return ""


def _interleaved(runs: list[np.ndarray], turns: np.ndarray) -> np.ndarray:
    """(chain, draw, iteration, ...), where each run fills its turns in its own order."""
    joined = np.concatenate(runs, axis=1)
    joined = joined.reshape(*turns.shape, -1, *joined.shape[2:])
    place = np.argsort(np.argsort(turns, axis=1, kind="stable"), axis=1)
    return joined[np.arange(len(turns))[:, None], place]

"""NUTS and jumps between regions, with the diagnostics checked and a failed run tried again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..models.component import Arrays
from ..progress import stage
from .callback import Whitened
from .diagnostics import MAX_DIVERGENT_SHARE, MIN_ESS_PER_CHAIN, Diagnostics, diagnose
from .glides import glide
from .jumps import jump
from .nuts import Effort, run_nuts
from .regions import find_regions

_DESERTED = 0.01
_PART_R_HAT, _PART_ESS_PER_CHAIN = 1.03, 35


@dataclass(frozen=True)
class Run:
    """Draws shaped (chain, draw, ...)."""

    x: np.ndarray
    values: Arrays
    sample_stats: Arrays
    diagnostics: Diagnostics


def sample(
    parts: Sequence[Sequence[Whitened]],
    *,
    draws: int,
    efforts: list[Effort],
    derive: Callable[[np.ndarray], Arrays],
    judged: list[str],
    rng: np.random.Generator,
    task: str,
) -> Run:
    """Run chains, with more effort until the `judged` values pass their checks.

    Each part lists the chains of one posterior, and the draws are an equal mixture of the parts.
    `derive` turns rows of x into the values to keep.
    """
    target_accept = efforts[0].target_accept
    for attempt, effort in enumerate(efforts):
        effort = replace(effort, target_accept=target_accept)
        stage(task, "(a longer run, as the last did not converge)" if attempt else "")
        turns = rng.permuted(np.tile(np.arange(draws) % len(parts), (len(parts[0]), 1)), axis=1)
        pairs = zip(parts, np.bincount(turns[0]), strict=True)
        runs = [_attempt(chains, int(length), effort, rng) for chains, length in pairs]
        parts = [run.restarts for run in runs]
        divergences, iterations = sum(run.divergences for run in runs), turns.size * effort.thin
        excess = divergences / (MAX_DIVERGENT_SHARE * iterations)
        if excess > 0.5 and attempt < len(efforts) - 1:  # Small steps are slow, and cure only this.
            target_accept = efforts[attempt + 1].target_accept
            if excess > 1:
                continue
        x = _interleaved([run.x for run in runs], turns)
        stats = {name: _interleaved([r.stats[name] for r in runs], turns) for name in runs[0].stats}
        flat = derive(x.reshape(-1, x.shape[2]))
        values = {name: np.array(v).reshape(*x.shape[:2], *v.shape[1:]) for name, v in flat.items()}
        diagnostics = diagnose({name: values[name] for name in judged}, divergences, iterations)
        if diagnostics.reliable and len(parts) > 1:
            problem = _slow_part(values[judged[0]], turns)
            diagnostics = replace(diagnostics, problem=problem)
        if diagnostics.reliable or draws < MIN_ESS_PER_CHAIN:
            break
    return Run(x, values, stats, diagnostics)


@dataclass(frozen=True)
class _Attempt:
    x: np.ndarray
    stats: Arrays
    divergences: int
    restarts: list[Whitened]


def _attempt(
    chains: Sequence[Whitened], draws: int, effort: Effort, rng: np.random.Generator
) -> _Attempt:
    every_x, every = run_nuts(chains, draws * effort.thin, effort, rng)
    kept = np.s_[:, effort.thin - 1 :: effort.thin]
    x, stats = every_x[kept].copy(), {name: stat[kept] for name, stat in every.items()}
    stats["diverging"] = every["diverging"].reshape(len(chains), draws, -1).any(axis=2)
    z, stayed = chains[0].to_z(every_x), np.ones(x.shape[:2], bool)
    # Regions fitted to the very draws that they move would narrow the posterior.
    halves = np.s_[:, : draws // 2], np.s_[:, draws // 2 :]
    cut, step = draws // 2 * effort.thin, np.median(stats["step_size"])
    for half, others in zip(halves, (z[:, cut:], z[:, :cut]), strict=True):
        if regions := find_regions(others, effort.regions, rng):
            rows = z[kept][half].reshape(-1, x.shape[2])
            moved, heights = jump(chains[0], regions, rows, stats["lp"][half].ravel(), rng)
            stayed[half] = heights.reshape(len(chains), -1) == stats["lp"][half]
            for _ in range(effort.rounds):
                moved, heights = glide(chains[0], regions, moved, step, rng)
                moved, heights = jump(chains[0], regions, moved, heights, rng)
            x[half] = chains[0].to_x(moved).reshape(x[half].shape)
            stats["lp"][half] = heights.reshape(len(chains), -1)
    # A chain that its draws all but deserted was stuck in a negligible mode.
    ends = np.where(stayed.mean(axis=1, keepdims=True) > _DESERTED, every_x[:, -1], x[:, -1])
    within = np.mean([np.atleast_2d(np.cov(own.T)) for own in every_x], axis=0)
    restarts = [
        Whitened(chain.objective, end, within + 1e-4 * chain.root @ chain.root.T)
        for chain, end in zip(chains, ends, strict=True)
    ]
    return _Attempt(x, stats, int(every["diverging"].sum()), restarts)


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
    """(chain, draw, ...), where each run fills its turns in its own order."""
    place = np.argsort(np.argsort(turns, axis=1, kind="stable"), axis=1)
    return np.concatenate(runs, axis=1)[np.arange(len(turns))[:, None], place]

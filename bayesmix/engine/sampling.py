"""NUTS and Warp-U steps, with the diagnostics checked and a failed run tried again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..models.grid import Arrays
from ..progress import stage
from ..results.findings import Diagnostics, Note, note
from .clusters import find_clusters
from .diagnostics import MAX_DIVERGENT_SHARE, MIN_ESS_PER_CHAIN, diagnose
from .fast.c_density import Whitened
from .fast.nuts import SamplerSettings, run_nuts
from .hmc import hmc_step
from .warp_u import warp_u_step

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
    attempts: list[SamplerSettings],
    derive: Callable[[np.ndarray], Arrays],
    judged: list[str],
    rng: np.random.Generator,
    task: str,
) -> Run:
    """Run chains, for longer each time, until the `judged` values pass their checks.

    Each part lists the chains of one posterior, and the draws are an equal mixture of the parts.
    `derive` turns rows of x into the values to keep.
    """
    target_accept = attempts[0].target_accept
    for attempt, settings in enumerate(attempts):
        settings = replace(settings, target_accept=target_accept)
        stage(task, "(a longer run, as the last did not converge)" if attempt else "")
        turns = rng.permuted(np.tile(np.arange(draws) % len(parts), (len(parts[0]), 1)), axis=1)
        pairs = zip(parts, np.bincount(turns[0]), strict=True)
        runs = [_attempt(chains, int(length), settings, rng) for chains, length in pairs]
        parts = [run.restarts for run in runs]
        divergences, iterations = sum(run.divergences for run in runs), turns.size * settings.thin
        excess = divergences / (MAX_DIVERGENT_SHARE * iterations)
        if (
            excess > 0.5 and attempt < len(attempts) - 1
        ):  # Small steps are slow, and cure only this.
            target_accept = attempts[attempt + 1].target_accept
            if excess > 1:
                continue
        x = _interleaved([run.x for run in runs], turns)
        stats = {name: _interleaved([r.stats[name] for r in runs], turns) for name in runs[0].stats}
        values = derived(derive, x)
        diagnostics = diagnose({name: values[name] for name in judged}, divergences, iterations)
        if diagnostics.reliable and len(parts) > 1:
            diagnostics = replace(diagnostics, problems=_slow_part(values[judged[0]], turns))
        if diagnostics.reliable or draws < MIN_ESS_PER_CHAIN:
            break
    return Run(x, values, stats, diagnostics)


def derived(derive: Callable[[np.ndarray], Arrays], x: np.ndarray) -> Arrays:
    flat = derive(x.reshape(-1, x.shape[2]))
    return {name: np.array(v).reshape(*x.shape[:2], *v.shape[1:]) for name, v in flat.items()}


@dataclass(frozen=True)
class _Attempt:
    x: np.ndarray
    stats: Arrays
    divergences: int
    restarts: list[Whitened]


def _attempt(
    chains: Sequence[Whitened], draws: int, settings: SamplerSettings, rng: np.random.Generator
) -> _Attempt:
    every_x, every = run_nuts(chains, draws * settings.thin, settings, rng)
    kept = np.s_[:, settings.thin - 1 :: settings.thin]
    x, stats = every_x[kept].copy(), {name: stat[kept] for name, stat in every.items()}
    stats["diverging"] = every["diverging"].reshape(len(chains), draws, -1).any(axis=2)
    z, stayed = chains[0].to_z(every_x), np.ones(x.shape[:2], bool)
    # Clusters fitted to the very draws that they move would narrow the posterior.
    halves = np.s_[:, : draws // 2], np.s_[:, draws // 2 :]
    cut, step = draws // 2 * settings.thin, np.median(stats["step_size"])
    for half, others in zip(halves, (z[:, cut:], z[:, :cut]), strict=True):
        if clusters := find_clusters(others, settings.clusters, rng):
            rows = z[kept][half].reshape(-1, x.shape[2])
            moved, log_densities = warp_u_step(
                chains[0], clusters, rows, stats["lp"][half].ravel(), rng
            )
            stayed[half] = log_densities.reshape(len(chains), -1) == stats["lp"][half]
            for _ in range(settings.rounds):
                moved, log_densities = hmc_step(chains[0], clusters, moved, step, rng)
                moved, log_densities = warp_u_step(chains[0], clusters, moved, log_densities, rng)
            x[half] = chains[0].to_x(moved).reshape(x[half].shape)
            stats["lp"][half] = log_densities.reshape(len(chains), -1)
    # A chain that its draws all but deserted was stuck in a negligible mode.
    ends = np.where(stayed.mean(axis=1, keepdims=True) > _DESERTED, every_x[:, -1], x[:, -1])
    within = np.mean([np.atleast_2d(np.cov(own.T)) for own in every_x], axis=0)
    restarts = [
        Whitened(chain.objective, end, within + 1e-4 * chain.root @ chain.root.T)
        for chain, end in zip(chains, ends, strict=True)
    ]
    return _Attempt(x, stats, int(every["diverging"].sum()), restarts)


def _slow_part(values: np.ndarray, turns: np.ndarray) -> tuple[Note, ...]:
    """Interleaving hides a slow run behind a quick one, so check each on its own too."""
    for part in range(turns.max() + 1):
        own = diagnose({"part": values[turns == part].reshape(len(turns), -1, *values.shape[2:])})
        if own.r_hat > _PART_R_HAT or own.ess_bulk < _PART_ESS_PER_CHAIN * len(turns):
            return (note("slow_part", r_hat=own.r_hat, ess=own.ess_bulk),)
    return ()


def _interleaved(runs: list[np.ndarray], turns: np.ndarray) -> np.ndarray:
    """(chain, draw, ...), where each run fills its turns in its own order."""
    place = np.argsort(np.argsort(turns, axis=1, kind="stable"), axis=1)
    return np.concatenate(runs, axis=1)[np.arange(len(turns))[:, None], place]

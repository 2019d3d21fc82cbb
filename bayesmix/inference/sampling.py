"""NUTS through nutpie, with its diagnostics checked and a failed run tried again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import nutpie
from arviz_stats.base import array_stats
from nutpie.compiled_pyfunc import from_pyfunc

from ..models.component import Arrays
from ..progress import stage
from .engine import Objective
from .graph import GRADIENT, VALUE

MAX_R_HAT = 1.01
MIN_ESS_PER_CHAIN = 100
MAX_DIVERGENT_SHARE = 0.005


@dataclass(frozen=True)
class Effort:
    """The settings of one attempt. Each kept draw is the last of `thin` iterations."""

    tune: int
    thin: int
    target_accept: float
    max_depth: int = 10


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
    objective: Objective,
    starts: np.ndarray,
    covariance: np.ndarray,
    *,
    draws: int,
    efforts: list[Effort],
    derive: Callable[[np.ndarray], Arrays],
    judged: list[str],
    rng: np.random.Generator,
    task: str,
) -> Run:
    """Run a chain from each start, with more effort until the `judged` values pass their checks.

    `derive` turns rows of x into the values to keep.
    """
    if len(starts) < 2 or draws < 10:
        raise ValueError("Checking convergence takes at least 2 chains of 10 draws.")
    for attempt, effort in enumerate(efforts):
        stage(task, "(a longer run, as the last did not converge)" if attempt else "")
        x, stats = _nuts(objective, starts, covariance, draws * effort.thin, effort, rng)
        divergences, iterations = int(stats["diverging"].sum()), stats["diverging"].size
        is_last = attempt == len(efforts) - 1
        if divergences > MAX_DIVERGENT_SHARE * iterations and not is_last:
            continue
        kept = slice(effort.thin - 1, None, effort.thin)
        diverged = stats["diverging"].reshape(len(starts), draws, -1).any(axis=2)
        stats = {name: stat[:, kept] for name, stat in stats.items()} | {"diverging": diverged}
        x = x[:, kept]
        flat = derive(x.reshape(-1, x.shape[2]))
        values = {name: np.array(v).reshape(*x.shape[:2], *v.shape[1:]) for name, v in flat.items()}
        diagnostics = diagnose({name: values[name] for name in judged}, divergences, iterations)
        if diagnostics.reliable or draws < MIN_ESS_PER_CHAIN:
            break
    return Run(x, values, stats, diagnostics)


def _nuts(
    objective: Objective,
    starts: np.ndarray,
    covariance: np.ndarray,
    draws: int,
    effort: Effort,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Arrays]:
    """Sample in coordinates that `covariance` makes round, where tuning is short."""
    function, data = objective
    centre, root = starts[0], np.linalg.cholesky(covariance)
    size, forward, backward = len(centre), root.dot, np.ascontiguousarray(root.T).dot

    def log_density(z: np.ndarray) -> tuple[float, np.ndarray]:
        found = function(centre + forward(z), *data)[0]
        return found[VALUE], backward(found[GRADIENT])

    origins = np.linalg.solve(root, (starts - centre).T).T
    pending = list(origins)

    def initial_point(seed: int) -> np.ndarray:
        jitter = np.random.default_rng(seed).normal(size=size)
        return (pending.pop() if pending else origins[0]) + jitter

    model = from_pyfunc(
        size,
        lambda: log_density,
        lambda *_: lambda z: {"z": z},
        [np.dtype(float)],
        [(size,)],
        ["z"],
        make_initial_point_fn=initial_point,
    )
    # Threads would only queue for the interpreter lock.
    sampler: Any = nutpie.sample(
        model,
        draws=draws,
        tune=effort.tune,
        chains=len(starts),
        cores=1,
        seed=int(rng.integers(2**31)),
        target_accept=effort.target_accept,
        maxdepth=effort.max_depth,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
    )
    try:
        trace = sampler.wait()
    except KeyboardInterrupt:  # Left to itself, nutpie would return the unfinished chains.
        sampler.cancel()
        raise
    found = trace["sample_stats"]
    names = {"lp": "logp", "tree_depth": "depth"}
    kept = ("diverging", "energy", "step_size", "n_steps", *names)
    stats = {name: found[names.get(name, name)].values for name in kept}
    return centre + trace["posterior"]["z"].values @ root.T, stats

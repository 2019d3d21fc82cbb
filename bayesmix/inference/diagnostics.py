"""Whether chains have converged, by ArviZ's rank-normalised R-hat and effective sample sizes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..models.component import Arrays

MAX_R_HAT = 1.01
MIN_ESS_PER_CHAIN = 100
MAX_DIVERGENT_SHARE = 0.005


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


def diagnose(values: Arrays, divergences: int = 0, iterations: int = 1) -> Diagnostics:
    """The worst R-hat and effective sample sizes among arrays shaped (chain, draw, ...)."""
    draws = np.concatenate([v.reshape(*v.shape[:2], -1) for v in values.values()], axis=2)
    if not np.isfinite(draws).all():
        return Diagnostics(np.inf, 0, 0, divergences, "some draws are not finite")
    n_chains, n_draws = draws.shape[:2]
    draws = np.moveaxis(draws[..., np.ptp(draws, axis=(0, 1)) > 0], 2, 0)
    r_hat, bulk, tail = 1.0, float(n_chains * n_draws), float(n_chains * n_draws)
    if len(draws):
        r_hat, bulk, tail = _worst(draws)
    needed = MIN_ESS_PER_CHAIN * n_chains
    checks = {
        f"R-hat is {r_hat:.3f}": r_hat > MAX_R_HAT,
        f"the effective sample size is only {min(bulk, tail):.0f}": min(bulk, tail) < needed,
        f"{divergences} iterations diverged": divergences > MAX_DIVERGENT_SHARE * iterations,
    }
    problem = " and ".join(text for text, failed in checks.items() if failed)
    return Diagnostics(r_hat, bulk, tail, divergences, problem)


def _worst(draws: np.ndarray) -> tuple[float, float, float]:
    """R-hat, and the bulk and tail ESS, of draws (value, chain, draw).

    ArviZ would rank each value three times over, one by one, which can take longer than sampling.
    """
    from arviz_stats.base import array_stats  # Slow to import, and a fit does not need it.

    half = draws.shape[2] // 2
    split = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    folded = np.abs(split - np.median(split, axis=(1, 2), keepdims=True))
    scores = _normal_scores(np.concatenate([split, folded]))
    below = split <= np.quantile(draws, (0.05, 0.95), axis=(1, 2), keepdims=True)
    with np.errstate(all="ignore"):
        r_hat = np.fmax.reduce(array_stats.rhat(scores, method="identity"), initial=1.0)
        bulk = np.min(array_stats.ess(scores[: len(draws)], method="identity"))
        tail = np.fmin.reduce(array_stats.ess(below, method="identity"), axis=None)
    return float(r_hat), float(bulk), float(tail)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    size = draws[0].size
    ranks = pd.DataFrame(draws.reshape(-1, size).T).rank().to_numpy().T
    return ndtri((ranks - 3 / 8) / (size + 1 / 4)).reshape(draws.shape)

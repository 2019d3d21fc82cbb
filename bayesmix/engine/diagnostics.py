"""Whether chains have converged, by ArviZ's rank-normalised R-hat and effective sample sizes."""

import numpy as np

from ..models.grid import Arrays
from ..results.findings import Diagnostics, note

MAX_R_HAT = 1.01
MIN_ESS_PER_CHAIN = 100
MAX_DIVERGENT_SHARE = 0.005


def diagnose(values: Arrays, divergences: int = 0, iterations: int = 1) -> Diagnostics:
    """The worst R-hat and effective sample sizes among arrays shaped (chain, draw, ...)."""
    from arviz_stats.base import array_stats  # Slow to import, and a fit does not need it.

    draws = np.concatenate([v.reshape(*v.shape[:2], -1) for v in values.values()], axis=2)
    if not np.isfinite(draws).all():
        return Diagnostics(np.inf, 0, 0, divergences, (note("not_finite"),))
    n_chains, n_draws = draws.shape[:2]
    draws = np.moveaxis(draws[..., np.ptp(draws, axis=(0, 1)) > 0], 2, 0)
    r_hat, bulk, tail = 1.0, float(n_chains * n_draws), float(n_chains * n_draws)
    with np.errstate(all="ignore"):
        if len(draws):
            r_hat = float(np.fmax.reduce(array_stats.rhat(draws), initial=1.0))
            bulk = float(np.min(array_stats.ess(draws, method="bulk")))
            tail = float(np.fmin.reduce(array_stats.ess(draws, method="tail", prob=(0.05, 0.95))))
    checks = [
        (note("high_r_hat", r_hat=r_hat), r_hat > MAX_R_HAT),
        (note("low_ess", ess=min(bulk, tail)), min(bulk, tail) < MIN_ESS_PER_CHAIN * n_chains),
        (note("divergences", count=divergences), divergences > MAX_DIVERGENT_SHARE * iterations),
    ]
    return Diagnostics(r_hat, bulk, tail, divergences, tuple(n for n, failed in checks if failed))

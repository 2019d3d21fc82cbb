"""Starts for the chains of a posterior that may have several modes."""

import numpy as np
from scipy.special import softmax

from .fast.c_density import Whitened
from .fast.graph import Objective
from .optimise import laplace_covariance, maximise

_SAME_DENSITY = 0.01
# In log mass. Laplace's estimate of it can be off by five.
_NEGLIGIBLE = 9.0


def chains_at_modes(
    objective: Objective, starts: np.ndarray, guess: np.ndarray, n_chains: int
) -> list[Whitened]:
    """Climb from each start. Each mode that may matter gets a chain, and the rest go by mass."""
    optima = maximise([objective] * len(starts), starts, guess, 1e-4)
    order = np.argsort(-optima.value)
    with np.errstate(invalid="ignore"):
        distinct = order[np.append(True, -np.diff(optima.value[order]) > _SAME_DENSITY)]
    covariances = np.array([laplace_covariance(objective, optima.x[at], 0.5) for at in distinct])
    masses = optima.value[distinct] + np.linalg.slogdet(covariances)[1] / 2
    ranked = np.argsort(-masses)[: max(1, np.sum(masses > masses.max() - _NEGLIGIBLE))]
    spare = max(n_chains - len(ranked), 0)
    by_mass = np.searchsorted(np.cumsum(softmax(masses[ranked])), (np.arange(spare) + 0.5) / spare)
    return [
        Whitened(objective, optima.x[distinct[at]], covariances[at])
        for at in (*ranked[:n_chains], *ranked[by_mass])
    ]

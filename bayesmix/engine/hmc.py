"""A Hamiltonian move within a cluster, to give a draw that cannot leave it a place that can."""

from typing import Any

import numpy as np
from numba import njit

from ..threads import by_slices
from .clusters import Clusters
from .fast.c_density import Whitened
from .warp_u import locate

_N_STEPS = 6


def hmc_step(
    target: Whitened, clusters: Clusters, z: np.ndarray, step: float, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """One Metropolis move from each row of z: the new rows, and their log densities.

    `step` is the typical length of a leapfrog step, in the cluster's standard deviations.
    """
    noise = rng.gumbel(size=(len(z), len(clusters.means)))
    momenta, steps = rng.normal(size=z.shape), step * rng.uniform(0.4, 1.4, len(z))
    slack = rng.exponential(size=len(z))

    def move(rows: slice) -> tuple:
        moved = z[rows].copy(), np.empty(len(z))[rows]
        drawn = noise[rows], momenta[rows], steps[rows], slack[rows]
        _hmc_in_place(target.pointer, target.slots, clusters, *moved, *drawn)
        return moved

    return by_slices(move, len(z), 1e-5 * len(z))


@njit(cache=True, nogil=True, error_model="numpy")
def _hmc_in_place(
    density: Any,
    slots: np.ndarray,
    clusters: Clusters,
    z: np.ndarray,
    log_densities: np.ndarray,
    noise: np.ndarray,
    momenta: np.ndarray,
    steps: np.ndarray,
    slack: np.ndarray,
) -> None:
    n_clusters, size = clusters.means.shape
    standardised, log_membership = np.empty((n_clusters, size)), np.empty(n_clusters)
    gradient, log_density = np.empty(size), np.empty(1)
    for row in range(len(z)):
        point, momentum = z[row].copy(), momenta[row]
        locate(clusters, point, standardised, log_membership)
        home = np.argmax(log_membership + noise[row])
        stride = steps[row] * clusters.roots[home]  # Symmetric.
        density(size, point.ctypes, gradient.ctypes, log_density.ctypes, slots.ctypes)
        log_densities[row] = log_density[0]
        needed = log_density[0] + log_membership[home] - momentum @ momentum / 2 - slack[row]
        for _ in range(_N_STEPS):
            momentum = momentum + stride @ gradient / 2
            point += stride @ momentum
            if density(size, point.ctypes, gradient.ctypes, log_density.ctypes, slots.ctypes):
                break
            momentum += stride @ gradient / 2
        else:
            locate(clusters, point, standardised, log_membership)
            if log_density[0] + log_membership[home] - momentum @ momentum / 2 > needed:
                log_densities[row] = log_density[0]
                for i in range(size):
                    z[row, i] = point[i]

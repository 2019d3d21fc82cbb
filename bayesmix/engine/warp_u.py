"""A move between the clusters of a posterior: the Warp-U step of Ding et al. (2024).

A draw keeps its place within a cluster, relative to the cluster's mean and spread, and a Gibbs step
chooses anew which cluster that is. This leaves the posterior as it is, however rough the clusters,
provided that they were not fitted to the draws being moved.
"""

from typing import Any

import numpy as np
from numba import njit

from ..threads import by_slices
from .clusters import Clusters
from .fast.c_density import Whitened

_TAILS = 8.0  # Degrees of freedom of the t distributions that mark out the clusters.


def warp_u_step(
    target: Whitened,
    clusters: Clusters,
    z: np.ndarray,
    log_densities: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """One step from each row of z: the new rows, and their log densities."""
    # The largest of log weights plus Gumbel noise is a draw from those weights.
    noise = rng.gumbel(size=(len(z), 2, len(clusters.means)))

    def move(rows: slice) -> tuple:
        moved = z[rows].copy(), log_densities[rows].copy()
        _warp_in_place(target.pointer, target.slots, clusters, *moved, noise[rows])
        return moved

    return by_slices(move, len(z), 1e-5 * len(z))


@njit(cache=True, nogil=True, error_model="numpy")
def _warp_in_place(
    density: Any,
    slots: np.ndarray,
    clusters: Clusters,
    z: np.ndarray,
    log_densities: np.ndarray,
    noise: np.ndarray,
) -> None:
    n_clusters, size = clusters.means.shape
    standardised, log_membership = np.empty((n_clusters, size)), np.empty(n_clusters)
    place, image, gradient, log_density = (
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty(1),
    )
    for row in range(len(z)):
        locate(clusters, z[row], standardised, log_membership)
        home = 0
        for k in range(n_clusters):
            if log_membership[k] + noise[row, 0, k] > log_membership[home] + noise[row, 0, home]:
                home = k
        for i in range(size):
            place[i] = standardised[home, i]
        best = (
            log_densities[row]
            + log_membership[home]
            + clusters.log_volumes[home]
            + noise[row, 1, home]
        )
        for k in range(n_clusters):
            if k == home:
                continue
            for i in range(size):
                image[i] = clusters.means[k, i]
                for j in range(size):
                    image[i] += clusters.roots[k, i, j] * place[j]
            if density(size, image.ctypes, gradient.ctypes, log_density.ctypes, slots.ctypes):
                continue
            score = log_density[0] + clusters.log_volumes[k] + noise[row, 1, k]
            if score > best:  # A claim is never above 0, so the rest need none.
                locate(clusters, image, standardised, log_membership)
                if score + log_membership[k] > best:
                    best, log_densities[row] = score + log_membership[k], log_density[0]
                    for i in range(size):
                        z[row, i] = image[i]


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def locate(
    clusters: Clusters, point: np.ndarray, standardised: np.ndarray, log_membership: np.ndarray
) -> None:
    """Fill in the point's place in each cluster, and the log chance that it counts as in it."""
    top, total = -np.inf, 0.0
    for k in range(len(log_membership)):
        distance = 0.0
        for i in range(len(point)):
            along = 0.0
            for j in range(len(point)):
                along += clusters.inverse_roots[k, i, j] * (point[j] - clusters.means[k, j])
            standardised[k, i] = along
            distance += along * along
        log_density = -(_TAILS + len(point)) / 2 * np.log1p(distance / _TAILS)
        log_membership[k] = log_density + clusters.log_shares[k] - clusters.log_volumes[k]
        top = max(top, log_membership[k])
    for k in range(len(log_membership)):
        total += np.exp(log_membership[k] - top)
    for k in range(len(log_membership)):
        log_membership[k] -= top + np.log(total)

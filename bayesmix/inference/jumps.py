"""A move between the regions of a posterior: the Warp-U step of Ding et al. (2024).

A draw keeps its place within a region, relative to the region's mean and spread, and a Gibbs step
chooses anew which region that is. This leaves the posterior as it is, however rough the regions,
provided that they were not fitted to the draws being moved.
"""

from typing import Any

import numpy as np
from numba import njit

from ..threads import by_slices
from .callback import Whitened
from .regions import Regions

_TAILS = 8.0  # Degrees of freedom of the t distributions that mark out the regions.


def jump(
    target: Whitened, regions: Regions, z: np.ndarray, heights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """One step from each row of z, whose log densities are `heights`: the new rows and heights."""
    # The largest of log weights plus Gumbel noise is a draw from those weights.
    noise = rng.gumbel(size=(len(z), 2, len(regions.means)))

    def move(rows: slice) -> tuple:
        moved = z[rows].copy(), heights[rows].copy()
        _move_in_place(target.pointer, target.slots, regions, *moved, noise[rows])
        return moved

    return by_slices(move, len(z), 1e-5 * len(z))


@njit(cache=True, nogil=True, error_model="numpy")
def _move_in_place(
    density: Any,
    slots: np.ndarray,
    regions: Regions,
    z: np.ndarray,
    heights: np.ndarray,
    noise: np.ndarray,
) -> None:
    n_regions, size = regions.means.shape
    places, claims = np.empty((n_regions, size)), np.empty(n_regions)
    place, image, gradient, height = np.empty(size), np.empty(size), np.empty(size), np.empty(1)
    for row in range(len(z)):
        locate(regions, z[row], places, claims)
        home = 0
        for k in range(n_regions):
            if claims[k] + noise[row, 0, k] > claims[home] + noise[row, 0, home]:
                home = k
        for i in range(size):
            place[i] = places[home, i]
        best = heights[row] + claims[home] + regions.log_volumes[home] + noise[row, 1, home]
        for k in range(n_regions):
            if k == home:
                continue
            for i in range(size):
                image[i] = regions.means[k, i]
                for j in range(size):
                    image[i] += regions.roots[k, i, j] * place[j]
            if density(size, image.ctypes, gradient.ctypes, height.ctypes, slots.ctypes):
                continue
            score = height[0] + regions.log_volumes[k] + noise[row, 1, k]
            if score > best:  # A claim is never above 0, so the rest need none.
                locate(regions, image, places, claims)
                if score + claims[k] > best:
                    best, heights[row] = score + claims[k], height[0]
                    for i in range(size):
                        z[row, i] = image[i]


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def locate(regions: Regions, point: np.ndarray, places: np.ndarray, claims: np.ndarray) -> None:
    """Fill in the point's place in each region, and the log chance that it counts as in it."""
    top, total = -np.inf, 0.0
    for k in range(len(claims)):
        distance = 0.0
        for i in range(len(point)):
            along = 0.0
            for j in range(len(point)):
                along += regions.inverse_roots[k, i, j] * (point[j] - regions.means[k, j])
            places[k, i] = along
            distance += along * along
        log_density = -(_TAILS + len(point)) / 2 * np.log1p(distance / _TAILS)
        claims[k] = log_density + regions.log_shares[k] - regions.log_volumes[k]
        top = max(top, claims[k])
    for k in range(len(claims)):
        total += np.exp(claims[k] - top)
    for k in range(len(claims)):
        claims[k] -= top + np.log(total)

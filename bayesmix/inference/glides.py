"""A Hamiltonian move within a region, so that a draw which cannot jump gets a place that can."""

from typing import Any

import numpy as np
from numba import njit

from ..threads import by_slices
from .callback import Whitened
from .jumps import locate
from .regions import Regions

_N_STEPS = 6


def glide(
    target: Whitened, regions: Regions, z: np.ndarray, step: float, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """One Metropolis move from each row of z: the new rows, and their log densities.

    `step` is the typical length of a leapfrog step, in the region's standard deviations.
    """
    noise = rng.gumbel(size=(len(z), len(regions.means)))
    momenta, steps = rng.normal(size=z.shape), step * rng.uniform(0.4, 1.4, len(z))
    slack = rng.exponential(size=len(z))

    def move(rows: slice) -> tuple:
        moved = z[rows].copy(), np.empty(len(z))[rows]
        drawn = noise[rows], momenta[rows], steps[rows], slack[rows]
        _glide_in_place(target.pointer, target.slots, regions, *moved, *drawn)
        return moved

    return by_slices(move, len(z), 1e-5 * len(z))


@njit(cache=True, nogil=True, error_model="numpy")
def _glide_in_place(
    density: Any,
    slots: np.ndarray,
    regions: Regions,
    z: np.ndarray,
    heights: np.ndarray,
    noise: np.ndarray,
    momenta: np.ndarray,
    steps: np.ndarray,
    slack: np.ndarray,
) -> None:
    n_regions, size = regions.means.shape
    places, claims = np.empty((n_regions, size)), np.empty(n_regions)
    gradient, height = np.empty(size), np.empty(1)
    for row in range(len(z)):
        point, momentum = z[row].copy(), momenta[row]
        locate(regions, point, places, claims)
        home = np.argmax(claims + noise[row])
        stride = steps[row] * regions.roots[home]  # Symmetric.
        density(size, point.ctypes, gradient.ctypes, height.ctypes, slots.ctypes)
        heights[row] = height[0]
        needed = height[0] + claims[home] - momentum @ momentum / 2 - slack[row]
        for _ in range(_N_STEPS):
            momentum = momentum + stride @ gradient / 2
            point += stride @ momentum
            if density(size, point.ctypes, gradient.ctypes, height.ctypes, slots.ctypes):
                break
            momentum += stride @ gradient / 2
        else:
            locate(regions, point, places, claims)
            if height[0] + claims[home] - momentum @ momentum / 2 > needed:
                heights[row] = height[0]
                for i in range(size):
                    z[row, i] = point[i]

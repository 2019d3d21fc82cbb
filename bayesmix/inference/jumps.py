"""Moves between the parts of a posterior that NUTS seldom crosses: its modes, or a ridge's ends.

The draws are grouped into regions. A draw keeps its place within a region, relative to the region's
mean and spread, and a Gibbs step chooses anew which region that is. The step leaves the posterior
as it is, however roughly the regions are drawn. It is the Warp-U move of Ding et al. (2024).
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.cluster.vq import kmeans2
from scipy.linalg import eigh

from ..threads import by_slices
from .callback import Whitened

_SLOW = 0.45  # The correlation of one iteration with the next.
_N_DIRECTIONS = 3
_DRAWS_PER_PARAMETER = 10
_TAILS = 8.0  # Degrees of freedom of the t distributions that mark out the regions.


class Regions(NamedTuple):
    """The place u of region k is the point `means[k] + roots[k] @ u`."""

    means: np.ndarray
    roots: np.ndarray
    inverse_roots: np.ndarray
    log_volumes: np.ndarray
    log_shares: np.ndarray


def find_regions(chains: np.ndarray, at_most: int, rng: np.random.Generator) -> Regions | None:
    """From draws (chain, draw, parameter); None if they mix well, or are too few to tell."""
    size = chains.shape[2]
    points = chains.reshape(-1, size)
    n_regions = min(at_most, len(points) // (_DRAWS_PER_PARAMETER * size))
    if n_regions < 2 or (slow := _slow_coordinates(chains)) is None:
        return None
    with warnings.catch_warnings(action="ignore"):  # An empty group is left out below.
        labels = kmeans2(slow, n_regions, 6, minit="++", rng=rng)[1]
    groups = [points[labels == k] for k in np.flatnonzero(np.bincount(labels) > 1)]
    sizes = np.array([len(group) for group in groups])[:, None, None]
    scatters = sizes * np.array([np.atleast_2d(np.cov(group.T)) for group in groups])
    # A small region borrows its shape from the others.
    pooled = scatters.sum(axis=0) / len(points)
    variances, axes = np.linalg.eigh((scatters + 2 * size * pooled) / (sizes + 2 * size))
    spreads = np.sqrt(np.maximum(variances, 1e-12))[:, None]
    return Regions(
        np.array([group.mean(axis=0) for group in groups]),
        axes * spreads @ axes.mT,
        axes / spreads @ axes.mT,
        np.log(spreads).sum(axis=(1, 2)),
        np.log(sizes.ravel()),
    )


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
        _locate(regions, z[row], places, claims)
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
                _locate(regions, image, places, claims)
                if score + claims[k] > best:
                    best, heights[row] = score + claims[k], height[0]
                    for i in range(size):
                        z[row, i] = image[i]


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _locate(regions: Regions, point: np.ndarray, places: np.ndarray, claims: np.ndarray) -> None:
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


def _slow_coordinates(chains: np.ndarray) -> np.ndarray | None:
    """The draws along the directions in which they change most slowly, stretched by how slowly."""
    centred = chains - chains.mean(axis=(0, 1))
    points = centred.reshape(-1, chains.shape[2])
    lagged = (centred[:, 1:].mT @ centred[:, :-1]).sum(axis=0)
    scatter = points.T @ points + 1e-9 * np.eye(len(lagged))
    correlations, directions = eigh((lagged + lagged.T) / 2, scatter)
    slow = np.flatnonzero(correlations > _SLOW)[-_N_DIRECTIONS:]
    return points @ directions[:, slow] / np.sqrt(1 - correlations[slow]) if len(slow) else None

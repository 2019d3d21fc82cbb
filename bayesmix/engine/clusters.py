"""Clusters of a posterior between which NUTS is slow to move: its modes, or parts of a ridge."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.linalg import eigh

_SLOW = 0.35  # The correlation of one iteration with the next.
_N_DIRECTIONS = 3
_DRAWS_PER_PARAMETER = 10
_CROSSINGS_OF_ALL, _CROSSINGS_PER_CLUSTER = 30, 50


class Clusters(NamedTuple):
    """The place u of cluster k is the point `means[k] + roots[k] @ u`."""

    means: np.ndarray
    roots: np.ndarray
    inverse_roots: np.ndarray
    log_volumes: np.ndarray
    log_shares: np.ndarray


def find_clusters(chains: np.ndarray, at_most: int, rng: np.random.Generator) -> Clusters | None:
    """From draws (chain, draw, parameter); None if they mix well, or too badly to trust."""
    size = chains.shape[2]
    points = chains.reshape(-1, size)
    n_clusters = min(at_most, len(points) // (_DRAWS_PER_PARAMETER * size))
    if n_clusters < 2 or (slow := _slow_coordinates(chains)) is None:
        return None
    with warnings.catch_warnings(action="ignore"):  # An empty group is left out below.
        centres, labels = kmeans2(slow, n_clusters, 6, minit="++", rng=rng)
    if _only_creep(
        slow.reshape(len(chains), -1, slow.shape[1]), slow - centres[labels], n_clusters
    ):
        return None
    groups = [points[labels == k] for k in np.flatnonzero(np.bincount(labels) > 1)]
    sizes = np.array([len(group) for group in groups])[:, None, None]
    scatters = sizes * np.array([np.atleast_2d(np.cov(group.T)) for group in groups])
    # A small cluster borrows its shape from the others.
    pooled = scatters.sum(axis=0) / len(points)
    variances, axes = np.linalg.eigh((scatters + 2 * size * pooled) / (sizes + 2 * size))
    spreads = np.sqrt(np.maximum(variances, 1e-12))[:, None]
    return Clusters(
        np.array([group.mean(axis=0) for group in groups]),
        axes * spreads @ axes.mT,
        axes / spreads @ axes.mT,
        np.log(spreads).sum(axis=(1, 2)),
        np.log(sizes.ravel()),
    )


def _only_creep(chains: np.ndarray, within_clusters: np.ndarray, n_clusters: int) -> bool:
    """Whether, in some direction, the chains have often crossed neither the whole nor its clusters.

    They have then yet to find the posterior's edges, and shuffling them among the patches that they
    did reach would hide that from the diagnostics.
    """
    # Over a variance, this is the effective sample size of a random walk with these steps.
    travel = np.sum(np.diff(chains, axis=1) ** 2, axis=(0, 1)) / 4
    crossed_all = travel > _CROSSINGS_OF_ALL * chains.var(axis=(0, 1))
    crossed_clusters = travel > _CROSSINGS_PER_CLUSTER * n_clusters * within_clusters.var(axis=0)
    return not np.all(crossed_all | crossed_clusters)


def _slow_coordinates(chains: np.ndarray) -> np.ndarray | None:
    """The draws along the directions in which they change most slowly, stretched by how slowly."""
    centred = chains - chains.mean(axis=(0, 1))
    points = centred.reshape(-1, chains.shape[2])
    lagged = (centred[:, 1:].mT @ centred[:, :-1]).sum(axis=0)
    scatter = points.T @ points + 1e-9 * np.eye(len(lagged))
    correlations, directions = eigh((lagged + lagged.T) / 2, scatter)
    slow = np.flatnonzero(correlations > _SLOW)[-_N_DIRECTIONS:]
    return points @ directions[:, slow] / np.sqrt(1 - correlations[slow]) if len(slow) else None

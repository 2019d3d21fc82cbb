"""The proved optimum of a log-linear model.

The described mass, the sum of exp(Aβ), is convex, so over {β : Aβ <= log P} it is highest at a
vertex. Visiting them all proves which.
"""

from typing import Any

import numpy as np
from scipy.linalg import orth

_WORK_LIMIT = 50_000_000  # Vertices times entries of A: about a second.
_ENTRIES_AT_ONCE = 100_000
_TINY = 1e-9


def best_vertices(design: np.ndarray, log_p: np.ndarray, n_best: int) -> np.ndarray | None:
    """The coefficients of the best vertices, best first, or None if there are too many to visit."""
    full = np.column_stack([np.ones(len(design)), design])
    if full.size * 20_000 > 2 * _WORK_LIMIT:
        return None
    # A cell with a parameter of its own is always fitted exactly, and needs no search.
    shared = np.sum(orth(full) ** 2, axis=1) < 1 - _TINY
    log_masses = np.tile(log_p, (n_best, 1))
    if shared.any():
        # A nudge leaves exactly as many tight constraints at each vertex as there are parameters.
        nudge = 1e-8 * np.random.default_rng(0).random(shared.sum())
        found = _walk(orth(full[shared]), log_p[shared] + nudge, n_best)
        if found is None:
            return None
        log_masses = log_masses[: len(found)]
        log_masses[:, shared] = found
    return np.linalg.lstsq(full, log_masses.T)[0][1:].T


def climb_vertices(full: np.ndarray, log_p: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Move each table's x, a vertex, to its best neighbour until none is better.

    Unlike a local search, this crosses an edge that dips before it rises. `full` is the design
    with a first column of ones, whose coefficient x leaves out.
    """

    def slack_of(rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        slack = log_p[rows] - x @ full[:, 1:].T
        return slack - slack.min(axis=1, keepdims=True)

    x, size, batch = x.copy(), full.shape[1], 1 + _ENTRIES_AT_ONCE // full.size
    for active in np.split(np.arange(len(x)), range(batch, len(x), batch)):
        while len(active):
            slack, rows = slack_of(active, x[active]), np.arange(len(active))
            tight, log_masses = full[np.argsort(slack)[:, :size]], log_p[active] - slack
            # With the ridge, cells that fix no vertex still give directions.
            directions = np.linalg.solve(tight.mT @ tight + 1e-12 * np.eye(size), tight.mT).mT
            weights = directions @ full.T
            nearness = np.min(weights * (weights < -_TINY) / (slack[:, None] + 1e-300), axis=2)
            lengths = np.divide(-1, nearness, out=np.zeros_like(nearness), where=nearness < -1e-3)
            best = np.exp(log_masses[:, None] - lengths[..., None] * weights).sum(axis=2).argmax(1)
            trial = x[active] - lengths[rows, best, None] * directions[rows, best, 1:]
            # Such directions can promise too much, so judge by what the move really gives.
            gain = np.sum(np.exp(log_p[active] - slack_of(active, trial)) - np.exp(log_masses), 1)
            active = active[gain > 1e-6]
            x[active] = trial[gain > 1e-6]
    return x


def _walk(matrix: np.ndarray, bounds: np.ndarray, n_best: int) -> np.ndarray | None:
    """Breadth first over vertices, each named by its tight cells. Returns the best log masses."""
    n_cells, size = matrix.shape
    frontier = np.sort(_first_vertex(matrix, bounds))[None]
    codes: Any = np.random.default_rng(0).integers(2**63, size=n_cells, dtype=np.uint64)
    before, best, n_seen = np.empty(0, np.uint64), np.empty((0, n_cells)), 0
    while len(frontier):
        n_seen += len(frontier)
        if n_seen * matrix.size > _WORK_LIMIT:
            return None
        batch = 1 + _ENTRIES_AT_ONCE // matrix.size
        parts = np.split(frontier, range(batch, len(frontier), batch))
        visited = (_visit(matrix, bounds, part) for part in parts)
        log_masses, entering = map(np.concatenate, zip(*visited, strict=True))
        best = np.vstack([best, log_masses])
        best = best[np.argsort(-np.exp(best).sum(axis=1))[:n_best]]
        vertex, leaving = np.nonzero(entering >= 0)
        entering = entering[vertex, leaving]
        names = codes[frontier].sum(axis=1)
        neighbours = names[vertex] - codes[frontier[vertex, leaving]] + codes[entering]
        neighbours, first = np.unique(neighbours, return_index=True)
        new = first[~np.isin(neighbours, np.append(before, names))]
        before, frontier = names, frontier[vertex[new]]
        frontier[np.arange(len(new)), leaving[new]] = entering[new]
    return best


def _visit(
    matrix: np.ndarray, bounds: np.ndarray, vertices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's log masses, and the cell that becomes tight as each tight one is loosened.

    That is -1 if none does.
    """
    # weights[v, j] writes every cell in terms of tight cell j; loosening j lowers it.
    weights = np.linalg.inv(matrix[vertices]).mT @ matrix.T
    log_masses = (bounds[vertices][:, None] @ weights)[:, 0]
    weights *= weights < -_TINY
    weights /= np.maximum(bounds - log_masses, 1e-300)[:, None]
    entering = weights.argmin(axis=2)
    is_stopped = np.take_along_axis(weights, entering[..., None], 2)[..., 0] != 0
    return log_masses, np.where(is_stopped, entering, -1)


def _first_vertex(matrix: np.ndarray, bounds: np.ndarray) -> list[int]:
    """From a flat, feasible start, move until a cell stops us, and keep it tight from then on."""
    slack, directions, tight = bounds - bounds.min() + 1, matrix.T.copy(), []
    for at in range(len(directions)):
        move = directions[at] * np.sign(directions[at][np.abs(directions[at]).argmax()])
        lengths = np.where(move > _TINY, slack / np.maximum(move, _TINY), np.inf)
        tight.append(int(lengths.argmin()))
        slack = slack - lengths.min() * move
        directions[at + 1 :] -= np.outer(directions[at + 1 :, tight[-1]] / move[tight[-1]], move)
    return tight

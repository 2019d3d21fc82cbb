"""π* of many similar tables, such as the draws of a posterior."""

import numpy as np

from ..threads import by_slices
from .slp import Family, solve_tables
from .vertex_enumeration import climb_vertices

_N_SHARED_STARTS = 3
_N_SCOUTS, _N_BORROWED = 60, 2


def solve_similar(
    family: Family, shares: np.ndarray, own: np.ndarray, optima: np.ndarray, tolerance: float
) -> np.ndarray:
    """The best x of each table, from a start of its `own` and the `optima` of a typical table."""
    if family.design is None:
        shared = np.tile(optima[:_N_SHARED_STARTS], (len(own), 1, 1))
        return solve_tables(family, shares, np.hstack([own[:, None], shared]), tolerance)[1]
    full = np.column_stack([np.ones(shares.shape[1]), family.design])
    # A draw fits many cells exactly. A nudge leaves only as many tight as there are parameters.
    shares = shares * (1 + 1e-7 * np.random.default_rng(0).random(shares.shape[1]))
    log_p = family.log_shares(shares)

    def solve(tables: slice, others: np.ndarray) -> np.ndarray:
        x = solve_tables(family, shares[tables], np.hstack([own[tables, None], others]), 1e-12)[1]

        def climb(rows: slice) -> tuple:
            return (climb_vertices(full, log_p[tables][rows], x[rows]),)

        return by_slices(climb, len(x), 1e-8 * len(x) * full.size)[0]

    # A few tables get every start, and the rest borrow from them.
    scouts = slice(None, None, -(-len(own) // _N_SCOUTS))
    found = solve(scouts, np.tile(optima, (len(own[scouts]), 1, 1)))
    tight = np.sort(np.argsort(log_p[scouts] - family.log_q(found))[:, : full.shape[1]])
    return solve(slice(None), _borrowed(full, log_p, np.unique(tight, axis=0)))


def _borrowed(full: np.ndarray, log_p: np.ndarray, tight: np.ndarray) -> np.ndarray:
    """Starts (table, start, parameter) for a log-linear model.

    An optimum fits some `tight` cells exactly. Fitting the same cells of another table gives a
    start that is often that table's optimum.
    """
    solvers, masses = np.linalg.pinv(full[tight]), np.empty((len(tight), len(log_p)))
    for at, cells in enumerate(tight):
        fitted = log_p[:, cells] @ (full @ solvers[at]).T
        masses[at] = np.exp(fitted + (log_p - fitted).min(axis=1, keepdims=True)).sum(axis=1)
    best = np.argsort(-masses, axis=0)[:_N_BORROWED].T
    starts = np.empty((*best.shape, full.shape[1]))
    for at, cells in enumerate(tight):
        table, place = np.nonzero(best == at)
        starts[table, place] = log_p[table][:, cells] @ solvers[at].T
    return starts[..., 1:]

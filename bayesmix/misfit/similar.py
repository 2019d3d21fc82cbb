"""π* of many similar tables, such as the draws of a posterior."""

import numpy as np

from .search import Family, solve_tables

_N_SHARED_STARTS = 3
_N_SCOUTS, _N_BORROWED = 60, 2
_MAX_LENDERS, _ENTRIES_AT_ONCE = 200, 2_000_000


def solve_similar(
    family: Family, shares: np.ndarray, own: np.ndarray, optima: np.ndarray, tolerance: float
) -> np.ndarray:
    """The best x of each table, from a start of its `own` and the `optima` of a typical table."""

    def solve(tables: slice, *starts: np.ndarray) -> np.ndarray:
        return solve_tables(family, shares[tables], np.concatenate(starts, axis=1), tolerance)[1]

    everyone = slice(None)
    if family.design is None:
        return solve(everyone, own[:, None], np.tile(optima[:_N_SHARED_STARTS], (len(own), 1, 1)))
    # A few tables get every start. The rest borrow from them, and then from each other.
    scouts = slice(None, None, -(-len(own) // _N_SCOUTS))
    found = solve(scouts, own[scouts, None], np.tile(optima, (len(own[scouts]), 1, 1)))
    best = own.copy()
    best[scouts] = found
    for lenders in (scouts, everyone):
        best = solve(everyone, best[:, None], _borrowed(family, shares, lenders, best[lenders]))
    return best


def _borrowed(family: Family, shares: np.ndarray, lenders: slice, x: np.ndarray) -> np.ndarray:
    """Starts (table, start, parameter) for a log-linear model.

    An optimum fits some cells exactly. Fitting the same cells of another table gives a start
    that is often that table's optimum.
    """
    assert family.design is not None
    full = np.column_stack([np.ones(shares.shape[1]), family.design])
    log_p = family.log_shares(shares)
    tight = np.sort(np.argsort(log_p[lenders] - family.log_q(x))[:, : full.shape[1]])
    tight, votes = np.unique(tight, axis=0, return_counts=True)
    n_lenders = min(_MAX_LENDERS, 1 + _ENTRIES_AT_ONCE // full.size)
    tight = tight[np.argsort(-votes, kind="stable")[:n_lenders]]
    solvers = np.linalg.pinv(full[tight])[:, 1:].mT
    batch = max(1, _ENTRIES_AT_ONCE // (len(tight) * len(full)))
    starts = []
    for tables in np.split(log_p, range(batch, len(log_p), batch)):
        tried = (tables[:, tight].swapaxes(0, 1) @ solvers).swapaxes(0, 1)
        heights = family.height(np.repeat(tables, len(tight), 0), tried.reshape(-1, x.shape[1]))
        best = np.argsort(-heights.reshape(len(tables), -1))[:, :_N_BORROWED]
        starts.append(np.take_along_axis(tried, best[..., None], axis=1))
    return np.concatenate(starts)

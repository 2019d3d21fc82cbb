"""Local search for π* = 1 - max over θ of min over cells of P / Q(θ), on many tables at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from ..data.tally import Events
from ..engine.engine import Engine, with_jacobian
from .simplex import best_steps

_ENTRIES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Family:
    """The distributions Q(x) that a model allows over a table's categories."""

    log_q: Callable[[np.ndarray], np.ndarray]
    design: np.ndarray | None = None

    @classmethod
    def of(cls, engine: Engine, events: Events) -> Family:
        design = engine.model.design(events.space) if events.are_cells else None
        if design is None:
            return cls(engine.log_prob_function(events))
        return cls(lambda x: log_softmax(x @ design.T, axis=1), design)

    def with_jacobian(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.design is None:
            return with_jacobian(self.log_q, x)
        log_q = self.log_q(x)
        return log_q, self.design.T - (np.exp(log_q) @ self.design)[:, :, None]

    def log_shares(self, shares: np.ndarray) -> np.ndarray:
        """log P, with an empty cell so low that the optimum takes its limiting value."""
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(shares), -25.0 if self.design is None else -200.0)

    def log_described(self, log_p: np.ndarray, x: np.ndarray) -> np.ndarray:
        """log(1 - π) for the smallest π that each Q(x) allows."""
        return np.nan_to_num((log_p - self.log_q(x)).min(axis=1), nan=-np.inf)


def ascend(
    family: Family, log_p: np.ndarray, starts: np.ndarray, n_steps: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Sequential linear programming in a trust region: each row's x and log_described."""
    x, log_described = starts.copy(), np.empty(len(starts))
    log_p = np.broadcast_to(log_p, (len(x), log_p.shape[-1]))
    batch = max(1, _ENTRIES_AT_ONCE // (x.shape[1] * log_p.shape[1]))
    for at in range(0, len(x), batch):
        rows = slice(at, at + batch)
        log_described[rows] = _ascend_in_place(family, log_p[rows], x[rows], n_steps, tolerance)
    return x, log_described


def _ascend_in_place(
    family: Family, log_p: np.ndarray, x: np.ndarray, n_steps: int, tolerance: float
) -> np.ndarray:
    is_linear = family.design is not None
    log_described, radius = np.empty(len(x)), np.full(len(x), 400.0 if is_linear else 0.6)
    active = np.arange(len(x))
    for _ in range(n_steps):
        log_q, jacobian = family.with_jacobian(x[active])
        jacobian, slack = np.ascontiguousarray(jacobian), log_p[active] - log_q
        log_described[active] = np.nan_to_num(slack.min(axis=1), nan=-np.inf)
        step, promised = best_steps(slack, jacobian, radius[active])
        moving = np.flatnonzero(promised - log_described[active] > tolerance)
        active, step, promised = active[moving], step[moving], promised[moving]
        if not len(active):
            break
        slack = log_p[active] - family.log_q(x[active] + step)
        reached = np.nan_to_num(slack.min(axis=1), nan=-np.inf)
        expected = promised - log_described[active]

        # Where curvature spoiled the step, solve again with that error allowed for.
        bent = np.flatnonzero(
            np.isfinite(reached) & (reached - log_described[active] < 0.75 * expected)
        )
        if len(bent):
            jacobian, where = jacobian[moving[bent]], active[bent]
            allowed = slack[bent] + np.einsum("bk,bkn->bn", step[bent], jacobian)
            second = best_steps(allowed, jacobian, radius[where])[0]
            again = family.log_described(log_p[where], x[where] + second)
            better = again > reached[bent]
            step[bent[better]], reached[bent[better]] = second[better], again[better]

        kept, length = (reached - log_described[active]) / expected, np.abs(step).max(axis=1)
        x[active[kept > 0]] += step[kept > 0]
        log_described[active[kept > 0]] = reached[kept > 0]
        grown = np.where(kept > 0.6, np.maximum(radius[active], np.minimum(2 * length, 4)), length)
        if not is_linear:
            radius[active] = np.where(kept < 0.2, length / 3, grown)
    return log_described


def solve_tables(
    family: Family, shares: np.ndarray, starts: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """π* and x of each table (table, cell), from its own starts (table, start, parameter)."""
    log_p = family.log_shares(shares)
    n_tables, n_starts, size = starts.shape
    tables = np.arange(n_tables)[:, None]
    # A few steps tell which starts are worth finishing.
    for n_steps, n_kept in ((2, 2), (3, 1), (25, 1)) if family.design is None else ((30, 1),):
        repeated = np.repeat(log_p, n_starts, axis=0)
        x, log_described = ascend(family, repeated, starts.reshape(-1, size), n_steps, tolerance)
        log_described = log_described.reshape(n_tables, n_starts)
        best = np.argsort(-log_described, axis=1)[:, :n_kept]
        starts, n_starts = x.reshape(n_tables, -1, size)[tables, best], best.shape[1]
    return index_at(family, shares, starts[:, 0])[0], starts[:, 0]


def index_at(family: Family, shares: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smallest π that each Q(x) allows, and Q, taken to its limit of 0 in empty cells."""
    fitted = np.exp(family.log_q(x))
    leftover = np.where(shares > 0, 0, fitted).sum(axis=1)
    fitted = np.where(shares > 0, fitted, 0)
    fitted /= np.maximum(fitted.sum(axis=1, keepdims=True), 1e-300)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        described = np.where(fitted > 0, shares / fitted, np.inf).min(axis=1)
    # A Q that really puts people in an empty cell describes nobody.
    pi = np.where(leftover < 1e-6, 1 - np.minimum(described, 1), 1.0)
    return np.where(pi < 1e-9, 0.0, pi), fitted


def residual_of(shares: np.ndarray, pi: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """R in P = (1 - π) Q + π R. Where π is 0 any R will do, and P is returned."""
    rest = np.maximum(shares - (1 - pi[:, None]) * fitted, 0)
    rest = np.where(pi[:, None] > 0, np.where(rest < 1e-13, 0, rest), shares)
    return rest / rest.sum(axis=1, keepdims=True)

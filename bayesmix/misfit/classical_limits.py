"""Classical uncertainty for π*: the Rudas-Clogg-Lindsay lower limit, and the jackknife."""

from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, xlogy

from ..engine.optimise import climb
from .estimate import Problem
from .slp import solve_tables


def profile(problem: Problem, optima: np.ndarray, pis: np.ndarray) -> np.ndarray:
    """G² of the best (1 - π) Q + π R at each π."""
    # The ordinary fit is the place to start near π = 0, and the optima near π*.
    bounded = np.clip(optima, -8, 8)
    starts = np.vstack([problem.centre, (bounded[:4] + problem.centre) / 2, bounded, optima[:1]])
    shares, n_people = problem.shares, problem.table.n_people
    each_pi = np.repeat(pis, len(starts))

    def evaluate(x: np.ndarray, which: np.ndarray) -> np.ndarray:
        log_q, jacobian = problem.family.with_jacobian(x)
        described = (1 - each_pi[which, None]) * np.exp(log_q)
        level = _water_level(described, shares)
        mixture = np.maximum(described, level * shares)
        value = n_people * (xlogy(shares, mixture) - xlogy(shares, shares)).sum(axis=1)
        pull = n_people * np.minimum(shares - described / level, 0)
        return np.column_stack([value, value, np.einsum("bkn,bn->bk", jacobian, pull)])

    guess = np.eye(starts.shape[1]) / (0.05 * n_people)
    with np.errstate(all="ignore"):
        found = climb(evaluate, np.tile(starts, (len(pis), 1)), guess, 1e-5, max_steps=300)
    # Any x gives a real decomposition, so even an unfinished climb bounds G² from above.
    return np.maximum(-2 * found.value.reshape(len(pis), -1).max(axis=1), 0)


def _water_level(described: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The c at which max(described, c * shares) adds up to 1: R tops up the neediest cells."""
    order = np.argsort(np.where(shares > 0, described / shares, np.inf), axis=1)
    topped = np.take_along_axis(described, order, axis=1).cumsum(axis=1)
    return ((1 - topped[:, -1:] + topped) / shares[order].cumsum(axis=1)).min(axis=1, keepdims=True)


def lower_limit(problem: Problem, estimate: float, optima: np.ndarray, ci_prob: float) -> float:
    """The π at which G² falls to the one-sided critical value, 2.7055 for 95%."""

    @cache
    def excess(pi: float) -> float:
        g2 = profile(problem, optima, np.array([pi]))[0] if pi < estimate else 0.0
        return np.sqrt(g2) - ndtri(ci_prob)  # The root of G² is nearly linear in π.

    return 0.0 if excess(0.0) <= 0 else float(brentq(excess, 0, estimate, xtol=2e-5))


def jackknife_se(problem: Problem, optima: np.ndarray) -> float:
    """The standard error from leaving out one person at a time."""
    counts, n_people = problem.table.counts, problem.table.n_people
    occupied = np.flatnonzero(counts)
    tables = np.tile(counts, (len(occupied), 1))
    tables[np.arange(len(occupied)), occupied] -= 1
    starts = np.tile(optima, (len(tables), 1, 1))
    pis = solve_tables(problem.family, tables / (n_people - 1), starts, 1e-11)[0]
    variance = np.cov(pis, aweights=counts[occupied], ddof=0)
    return float(np.sqrt((n_people - 1) * variance))

"""The linear programme inside the search for π*.

A posterior needs some 20,000 of these, each of a few microseconds, where a call to SciPy's solver
takes over a millisecond.
"""

import numpy as np
from numba import njit

from ..threads import by_slices

_TINY = 1e-9


def best_steps(
    slack: np.ndarray, jacobian: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, ...]:
    """For each problem, the step d and the highest t with t + d @ jacobian <= slack, |d| <= radius.

    `slack` is (problem, cell) and `jacobian` is (problem, parameter, cell).
    """

    def solve(rows: slice) -> tuple:
        return _best_steps(slack[rows], jacobian[rows], radius[rows])

    return by_slices(solve, len(slack), 1e-9 * jacobian.size * jacobian.shape[1])


@njit(cache=True, nogil=True, error_model="numpy")
def _best_steps(
    slack: np.ndarray, jacobian: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n_problems, size, n_cells = jacobian.shape
    steps, heights = np.zeros((n_problems, size)), np.zeros(n_problems)
    # A point is its slack in each cell, then d, then t. Each edge is a direction of the same form.
    top = n_cells + size
    point, edges = np.empty(top + 1), np.empty((size + 1, top + 1))
    is_free = np.empty(size + 1, np.bool_)
    for problem in range(n_problems):
        point.fill(0.0)
        edges.fill(0.0)
        point[top] = np.inf
        for cell in range(n_cells):
            point[top] = min(point[top], slack[problem, cell])
        for cell in range(n_cells):
            point[cell] = slack[problem, cell] - point[top]
            edges[size, cell] = -1.0
        for edge in range(size + 1):
            edges[edge, n_cells + edge], is_free[edge] = 1.0, True
        for edge in range(size):
            for cell in range(n_cells):
                edges[edge, cell] = -jacobian[problem, edge, cell]

        for _ in range(30 * size + 50):
            chosen, steepest = -1, _TINY
            for edge in range(size + 1):
                rise = abs(edges[edge, top]) if is_free[edge] else edges[edge, top]
                if rise > steepest:
                    chosen, steepest = edge, rise
            if chosen < 0:
                break
            along = edges[chosen]
            sign = 1.0 if along[top] > 0 else -1.0
            blocking, length = -1, np.inf
            for row in range(top):
                rate, gap = -sign * along[row], point[row]
                if row >= n_cells:
                    gap = radius[problem] + (gap if rate > 0 else -gap)
                    rate = abs(rate)
                if rate > _TINY and gap < length * rate:
                    blocking, length = row, max(gap, 0.0) / rate
            if blocking < 0:
                break
            for row in range(top + 1):
                point[row] += sign * length * along[row]
            for edge in range(size + 1):
                factor, other = edges[edge, blocking] / along[blocking], edges[edge]
                if edge != chosen and factor != 0:
                    for row in range(top + 1):
                        other[row] -= factor * along[row]
            # The edge now leads back, away from the constraint that stopped it.
            factor, is_free[chosen] = -sign / abs(along[blocking]), False
            for row in range(top + 1):
                along[row] *= factor

        heights[problem] = point[top]
        for parameter in range(size):
            steps[problem, parameter] = point[n_cells + parameter]
    return steps, heights

"""The latent-grid likelihood, which every item model shares.

P(event) = sum over nodes of weight * product over blocks of P(block outcome | node).

A block is a few items. Its outcome is a code: the sum of a place value for each right answer, and
of a gap value for each missing one. Place values 1, 2, 4... spell out a pattern; place values of 1
give a total score. Each block is tabulated once, and an event lists its rows of those tables,
padded with 0. So a person costs one look-up for each block in which they answered anything.
"""

import numpy as np
from numba import njit

from ...models.numerics import ABILITY_RANGE, MAX_HALF_NODES

ITEM, BLOCK, PLACE, GAP = range(4)
_UNDERFLOW, _CERTAIN = 1e-250, 700.0
_SLOTS_TO_RESCALE, _MANY_NODES, _NEGLIGIBLE = 128, 80, 1e-17


@njit(cache=True, error_model="numpy")
def ability_nodes(sum_of_squared_slopes: float) -> np.ndarray:
    """Even nodes, closer than the narrowest posterior of ability that the slopes allow."""
    needed = ABILITY_RANGE * np.sqrt(1 + sum_of_squared_slopes / 4) / 0.9
    half = int(needed) + 1 if needed < MAX_HALF_NODES else MAX_HALF_NODES
    nodes = np.empty(2 * half + 1)
    for q in range(2 * half + 1):
        nodes[q] = (q - half) * ABILITY_RANGE / half
    return nodes


@njit(cache=True, error_model="numpy")
def table_starts(plan: np.ndarray) -> np.ndarray:
    """The first row of each step's table, and last the number of rows.

    Each step adds one item to its block's table. Row 0 is the empty block that they start from.
    """
    starts, size = np.ones(len(plan) + 1, np.int64), 1
    for step in range(len(plan)):
        if step and plan[step, BLOCK] != plan[step - 1, BLOCK]:
            size = 1
        size += max(plan[step, PLACE], plan[step, GAP])
        starts[step + 1] = starts[step] + size
    return starts


@njit(inline="always", error_model="numpy")
def _fill_odds(logits: np.ndarray, odds: np.ndarray) -> None:
    """Evenly spaced logits, as over an ability, take two exponentials instead of one each."""
    last = len(odds) - 1
    rise = (logits[last] - logits[0]) / max(last, 1)
    is_even = last > 1 and abs(logits[0]) + abs(logits[last]) < _CERTAIN
    for q in range(last):
        is_even &= abs(logits[q + 1] - logits[q] - rise) < 1e-13
    if is_even:
        value, ratio = np.exp(logits[0]), np.exp(rise)
        for q in range(last + 1):
            odds[q] = value
            value *= ratio
    else:
        for q in range(last + 1):
            odds[q] = np.exp(min(logits[q], _CERTAIN))


@njit(inline="always", error_model="numpy")
def _visit_events(n_nodes: int, arrays: tuple) -> None:
    """Fill in each event's log probability, and spread its count over the table's rows."""
    codes, counts, weights, table, adjoint, joint, log_prob, by_weight = arrays
    for event in range(len(codes)):
        for attempt in range(2):
            log_scale, row = 0.0, np.uint64(codes[event, 0])
            for q in range(n_nodes):
                joint[q] = weights[q] * table[row, q]
            for slot in range(1, codes.shape[1]):
                row = np.uint64(codes[event, slot])
                if not row:
                    break
                # A long product is rescaled now and then or, if that underflowed, at every step.
                if attempt or not slot % _SLOTS_TO_RESCALE:
                    top = 1e-300
                    for q in range(n_nodes):
                        top = max(top, joint[q])
                    for q in range(n_nodes):
                        joint[q] *= 1 / top
                    log_scale += np.log(top)
                for q in range(n_nodes):
                    joint[q] *= table[row, q]
            total = 0.0
            for q in range(n_nodes):
                total += joint[q]
            if total > _UNDERFLOW:
                break
        total += 1e-300
        log_prob[event] = np.log(total) + log_scale
        if len(counts) and counts[event] != 0:
            scale = counts[event] / total
            for q in range(n_nodes):
                joint[q] *= scale
                by_weight[q] += joint[q] - counts[event] * weights[q]
            low, high = 0, n_nodes
            if n_nodes > _MANY_NODES:  # A long test leaves a person only a few likely nodes.
                least = _NEGLIGIBLE * abs(counts[event])
                while low < high - 1 and abs(joint[low]) < least:
                    low += 1
                while high > low + 1 and abs(joint[high - 1]) < least:
                    high -= 1
            for slot in range(codes.shape[1]):
                row = np.uint64(codes[event, slot])
                if not row:
                    break
                for q in range(np.uint64(low), np.uint64(high)):
                    adjoint[row, q] += joint[q]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def evaluate_grid(
    log_weights: np.ndarray,
    logits: np.ndarray,
    plan: np.ndarray,
    codes: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log probability of each event under each of a batch of grids.

    Given `counts`, it also returns the gradient of counts @ log probability with respect to
    `log_weights` (batch, node), which need not be normalised, and `logits` (batch, node, item).
    """
    n_grids, n_nodes, n_items = logits.shape
    n_events, n_steps = len(codes), len(plan)
    with_gradient = len(counts) > 0

    target = table_starts(plan)
    source, size, n_rows = np.zeros(n_steps, np.int64), np.ones(n_steps, np.int64), target[-1]
    for step in range(1, n_steps):
        if plan[step, BLOCK] == plan[step - 1, BLOCK]:
            source[step], size[step] = target[step - 1], target[step] - target[step - 1]

    log_prob = np.zeros((n_grids, n_events))
    weight_gradient = np.zeros((n_grids, n_nodes))
    logit_gradient = np.zeros((n_grids * with_gradient, n_nodes, n_items))
    # In one piece, this memory is kept by the allocator for the next call, not mapped afresh.
    scratch = np.empty((2 * n_steps + n_rows * (1 + with_gradient), n_nodes))
    right, wrong = scratch[:n_steps], scratch[n_steps : 2 * n_steps]
    table, adjoint = scratch[2 * n_steps :][:n_rows], scratch[2 * n_steps + n_rows :]
    weights, joint = np.empty(n_nodes), np.empty(n_nodes)

    for grid in range(n_grids):
        top, total = -np.inf, 0.0
        for q in range(n_nodes):
            top = max(top, log_weights[grid, q])
        for q in range(n_nodes):
            weights[q] = np.exp(log_weights[grid, q] - top)
            total += weights[q]
        table.fill(0.0)
        adjoint.fill(0.0)
        for q in range(n_nodes):
            weights[q] /= total
            table[0, q] = 1.0

        for step in range(n_steps):
            place, gap = plan[step, PLACE], plan[step, GAP]
            _fill_odds(logits[grid, :, plan[step, ITEM]], joint)
            for q in range(n_nodes):
                wrong[step, q] = 1 / (1 + joint[q])
                right[step, q] = joint[q] * wrong[step, q]
            for code in range(size[step]):
                old, new = source[step] + code, target[step] + code
                for q in range(n_nodes):
                    table[new, q] += table[old, q] * wrong[step, q]
                    table[new + place, q] += table[old, q] * right[step, q]
                if gap:
                    for q in range(n_nodes):
                        table[new + gap, q] += table[old, q]

        outputs = joint, log_prob[grid], weight_gradient[grid]
        arrays = (codes, counts, weights, table, adjoint) + outputs
        if n_nodes == 2:  # With a constant here, the compiler unrolls the loops over two classes.
            _visit_events(2, arrays)
        else:
            _visit_events(n_nodes, arrays)

        for step in range((n_steps if with_gradient else 0) - 1, -1, -1):
            place, gap = plan[step, PLACE], plan[step, GAP]
            if step == n_steps - 1 or not source[step + 1]:
                for new in range(target[step], target[step + 1]):
                    for q in range(n_nodes):
                        adjoint[new, q] /= table[new, q] + 1e-300
            joint.fill(0.0)
            for code in range(size[step]):
                old, new = source[step] + code, target[step] + code
                for q in range(n_nodes):
                    if_wrong, if_right = adjoint[new, q], adjoint[new + place, q]
                    joint[q] += table[old, q] * (if_right - if_wrong)
                    adjoint[old, q] = if_wrong * wrong[step, q] + if_right * right[step, q]
                if gap:
                    for q in range(n_nodes):
                        adjoint[old, q] += adjoint[new + gap, q]
            for q in range(n_nodes):
                slope = joint[q] * right[step, q] * wrong[step, q]
                logit_gradient[grid, q, plan[step, ITEM]] = slope

    return log_prob, weight_gradient, logit_gradient

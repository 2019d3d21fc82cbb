"""The latent-grid likelihood, which every item model shares.

P(event) = sum over nodes of weight * product over blocks of P(block outcome | node).

A block is a few items. Its outcome is a code: the sum of a place value for each right answer, and
of a gap value for each missing one. Place values 1, 2, 4... spell out a pattern; place values of 1
give a total score. Tabulating each block once makes a person cost one look-up a block.
"""

import numpy as np
from numba import njit

ITEM, BLOCK, PLACE, GAP = range(4)
_UNDERFLOW, _CERTAIN = 1e-250, 700.0
ABILITY_RANGE = 6.0
_MAX_HALF_NODES = 250


@njit(cache=True, error_model="numpy")
def ability_nodes(sum_of_squared_slopes: float) -> np.ndarray:
    """Even nodes, closer than the narrowest posterior of ability that the slopes allow."""
    needed = ABILITY_RANGE * np.sqrt(1 + sum_of_squared_slopes / 4) / 0.9
    half = int(needed) + 1 if needed < _MAX_HALF_NODES else _MAX_HALF_NODES
    nodes = np.empty(2 * half + 1)
    for q in range(2 * half + 1):
        nodes[q] = (q - half) * ABILITY_RANGE / half
    return nodes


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
    codes, counts, final, weights, table, adjoint, joint, log_prob, by_weight = arrays
    for event in range(len(codes)):
        log_scale = 0.0
        for attempt in range(2):
            row = np.uint64(final[0] + codes[event, 0])
            for q in range(n_nodes):
                joint[q] = weights[q] * table[row, q]
            for block in range(1, len(final)):
                row = np.uint64(final[block] + codes[event, block])
                if attempt:  # The plain product underflowed, so rescale as it goes.
                    top = 1e-300
                    for q in range(n_nodes):
                        top = max(top, joint[q])
                    for q in range(n_nodes):
                        joint[q] /= top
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
            for block in range(len(final)):
                row = np.uint64(final[block] + codes[event, block])
                for q in range(n_nodes):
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
    n_events, n_blocks = codes.shape
    n_steps = len(plan)
    with_gradient = len(counts) > 0

    # Each step adds one item to its block's table. Row 0 is the empty block that they start from.
    source, size = np.zeros(n_steps, np.int64), np.zeros(n_steps, np.int64)
    target, final = np.zeros(n_steps, np.int64), np.zeros(n_blocks, np.int64)
    n_rows = 1
    for step in range(n_steps):
        size[step] = 1
        if step and plan[step, BLOCK] == plan[step - 1, BLOCK]:
            source[step], size[step] = target[step - 1], n_rows - target[step - 1]
        target[step] = final[plan[step, BLOCK]] = n_rows
        n_rows += size[step] + max(plan[step, PLACE], plan[step, GAP])

    log_prob = np.zeros((n_grids, n_events))
    weight_gradient = np.zeros((n_grids, n_nodes))
    logit_gradient = np.zeros((n_grids * with_gradient, n_nodes, n_items))
    table = np.empty((n_rows, n_nodes))
    adjoint = np.empty((n_rows * with_gradient, n_nodes))
    right, wrong = np.empty((n_steps, n_nodes)), np.empty((n_steps, n_nodes))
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
        arrays = (codes, counts, final, weights, table, adjoint) + outputs
        if n_nodes == 2:  # With a constant here, the compiler unrolls the loops over two classes.
            _visit_events(2, arrays)
        else:
            _visit_events(n_nodes, arrays)

        for step in range((n_steps if with_gradient else 0) - 1, -1, -1):
            place, gap = plan[step, PLACE], plan[step, GAP]
            if target[step] == final[plan[step, BLOCK]]:
                for new in range(target[step], target[step] + size[step] + max(place, gap)):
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

"""Events in the form that the grid kernel reads: a plan of blocks, and a code for each block."""

from functools import lru_cache

import numpy as np
from numba import njit

from ..data.tally import Events
from .kernel import BLOCK, GAP, PLACE


def pack(events: Events) -> dict[str, np.ndarray]:
    """Both arrays are int32, the type to which PyMC converts whole-number data."""
    if events.blocks is not None:
        steps = [(item, at, 1, 0) for at, block in enumerate(events.blocks) for item in block]
        return {"plan": np.array(steps, np.int32), "codes": events.rows.astype(np.int32, order="C")}
    base = 3 if events.has_gaps else 2
    plan = pattern_plan(events.rows.shape[1], base, _best_width(*events.rows.shape, base))
    return {"plan": plan, "codes": _encode(events.rows, plan)}


@lru_cache(maxsize=64)
def pattern_plan(n_items: int, base: int, width: int) -> np.ndarray:
    """Blocks of `width` items, each read as a number in base 2, or base 3 with gaps."""
    item = np.arange(n_items)
    place = base ** (item % width)
    gap = place * (2 if base == 3 else 0)
    return np.column_stack([item, item // width, place, gap]).astype(np.int32)


@lru_cache(maxsize=64)
def _best_width(n_events: int, n_items: int, base: int) -> int:
    """Wider blocks mean fewer look-ups for each event, and larger tables to fill."""
    widths = range(1, min(n_items, 10 if base == 2 else 6) + 1)
    return min(widths, key=lambda width: -(-n_items // width) * (n_events + 3 * base**width))


@njit(cache=True, nogil=True)
def _encode(rows: np.ndarray, plan: np.ndarray) -> np.ndarray:
    codes = np.zeros((len(rows), plan[-1, BLOCK] + 1), np.int32)
    for row in range(len(rows)):
        code = 0
        for item in range(len(plan)):
            answer, place = rows[row, item], plan[item, PLACE]
            code = code * (place > 1) + (answer > 0) * place + (answer < 0) * plan[item, GAP]
            codes[row, np.uint64(plan[item, BLOCK])] = code
    return codes

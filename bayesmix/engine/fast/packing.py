"""Events in the form that the grid kernel reads: a plan of blocks, and rows of their tables."""

from functools import lru_cache

import numpy as np
from numba import njit

from ...data.tally import Events
from .kernel import BLOCK, GAP, PLACE, table_starts


def pack(events: Events) -> dict[str, np.ndarray]:
    """Both arrays are int32, the type to which PyMC converts whole-number data."""
    if events.blocks is not None:
        steps = [(item, at, 1, 0) for at, block in enumerate(events.blocks) for item in block]
        plan = np.array(steps, np.int32)
        starts = table_starts(plan)[np.cumsum([len(block) for block in events.blocks]) - 1]
        return {"plan": plan, "codes": (events.rows + starts).astype(np.int32, order="C")}
    base, most = 3 if events.has_gaps else 2, events.most_answers
    plan = pattern_plan(events.rows.shape[1], base, _best_width(*events.rows.shape, base, most))
    n_slots = max(1, min(most, plan[-1, BLOCK] + 1))
    return {"plan": plan, "codes": _encode(events.rows, plan, table_starts(plan), int(n_slots))}


@lru_cache(maxsize=64)
def pattern_plan(n_items: int, base: int, width: int) -> np.ndarray:
    """Blocks of `width` items, each read as a number in base 2, or base 3 with gaps."""
    item = np.arange(n_items)
    place = base ** (item % width)
    gap = place * (2 if base == 3 else 0)
    return np.column_stack([item, item // width, place, gap]).astype(np.int32)


@lru_cache(maxsize=64)
def _best_width(n_events: int, n_items: int, base: int, most_answers: int) -> int:
    """Wider blocks mean fewer look-ups for each event, and larger tables to fill."""
    # On a long test the tables outgrow the processor's cache.
    row_cost = 3 if n_items <= 100 else 10

    def cost(width: int) -> int:
        n_blocks = -(-n_items // width)
        return min(n_blocks, most_answers) * n_events + row_cost * n_blocks * base**width

    return min(range(1, min(n_items, 10 if base == 2 else 6) + 1), key=cost)


@njit(cache=True, nogil=True)
def _encode(rows: np.ndarray, plan: np.ndarray, starts: np.ndarray, n_slots: int) -> np.ndarray:
    codes = np.zeros((len(rows), n_slots), np.int32)
    for row in range(len(rows)):
        slot, code, highest = 0, 0, -1
        for item in range(len(plan)):
            answer = rows[row, item]
            code += (answer > 0) * plan[item, PLACE] + (answer < 0) * plan[item, GAP]
            highest = max(highest, answer)
            if item == len(plan) - 1 or plan[item + 1, PLACE] == 1:
                if highest >= 0:
                    codes[row, np.uint64(slot)] = starts[item] + code
                    slot += 1
                code, highest = 0, -1
    return codes

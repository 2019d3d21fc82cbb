"""The fast path: an array or DataFrame of nothing but 0, 1 and NaN."""

import numpy as np
import pandas as pd

from ..data.limits import check_answer_limits
from ..data.names import column_name
from ..data.responses import MISSING
from .roles import may_not_be_item

_BLOCK_CELLS = 1 << 18


def numbered_items(n_items: int) -> tuple[str, ...]:
    """Names for items that have none."""
    return tuple(f"item{number}" for number in range(1, n_items + 1))


def plain_answers(data: np.ndarray | pd.DataFrame) -> tuple[np.ndarray, tuple[str, ...]] | None:
    """The answers and item names, or None if anything needs a closer look."""
    if isinstance(data, pd.DataFrame):
        names = tuple(map(column_name, data.columns.tolist()))
        if len(set(names)) < len(names) or any(map(may_not_be_item, names)):
            return None
        dtypes = set(data.dtypes.tolist())
    else:
        names, dtypes = (), {data.dtype}
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return None
    check_answer_limits(*data.shape)
    answers = np.empty(data.shape, np.int8)
    # Blocks keep the temporary arrays small however many people there are.
    step = max(_BLOCK_CELLS // data.shape[1], 1)
    for start in range(0, len(data), step):
        rows = slice(start, start + step)
        if isinstance(data, pd.DataFrame):
            part = data if len(data) <= step else data.iloc[rows]
            block = part.to_numpy(dtype=float if len(dtypes) > 1 else None)
        else:
            block = data[rows]
        right = block == 1
        answers[rows] = right
        unknown = ~right & (block != 0)
        if unknown.any():
            if not np.isnan(block[unknown]).all():
                return None
            answers[rows][unknown] = MISSING
    return answers, names or numbered_items(data.shape[1])

"""Reading data as a model expects it: as answers, or as a count table."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.responses import Responses
from ..data.table import Table
from ..data.tally import Data, Tally, as_tally
from ..errors import DataError
from .read_responses import read_responses
from .read_table import read_table

_MANY_ROWS = 10


def read_tally(data: Any, wants_table: bool = False) -> Tally:
    return data if isinstance(data, Tally) else as_tally(read_as(data, wants_table))


def read_as(data: Any, wants_table: bool) -> Data:
    if isinstance(data, Responses | Table):
        return data
    if not (wants_table or hasattr(data, "dims")):
        return read_responses(data)
    return unless_answers(read_table(data))


def unless_answers(table: Table) -> Table:
    """Refuse a table that may be people's answers, where only the model said that it is a table."""
    counts = table.counts.values
    if counts.ndim == 2 and len(counts) >= _MANY_ROWS and np.isin(counts, (0, 1)).all():
        raise DataError(
            "These data hold only 0 and 1, so they could be answers or a table of counts. Say "
            "which, by passing them through read_responses(...) or read_table(...) first. On "
            "the command line, name the table's variables with --variables."
        )
    return table


def without_empty_categories(table: Table) -> Table:
    """Mark the cells of a category that nobody is in as impossible, so that they add no df.

    Unlike dropping the category, this keeps the diagonal and the scores of the others.
    """
    counts, impossible, names = table.counts, table.structural_zeros.copy(), []
    for axis, dim in enumerate(counts.dims):
        others = tuple(other for other in range(counts.ndim) if other != axis)
        is_empty = (counts.values.sum(axis=others) == 0) & ~table.structural_zeros.all(axis=others)
        impossible |= np.expand_dims(is_empty, others)
        names += (
            [f"{dim} = {label}" for label in counts[dim].values[is_empty]] if is_empty.any() else []
        )
    if not names:
        return table
    note = f"Nobody is in {', '.join(names)}, so those cells are left out of the model and its df."
    return replace(table, structural_zeros=impossible, notes=(*table.notes, note))

"""Building a table from a list of cells, each with its labels and its count."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.cell_text import as_number, is_total, spelling
from ..data.limits import check_cell_limit
from ..data.messages import counted, listing, option
from ..errors import DataError
from .raw_table import RawTable, default_names
from .sheet import Column


@dataclass
class CellList:
    """Labels and counts, cell by cell, and where a user finds each cell."""

    variables: list[Column]
    counts: np.ndarray
    place: Callable[[int], str]
    notes: list[str]
    is_cross_tabulation: bool = False
    may_repeat: bool = False


def tabulate(cells: CellList, totals: bool | None) -> RawTable:
    """Put each count in its cell; cells that are not listed are zero."""
    for column, name in zip(cells.variables, default_names(len(cells.variables)), strict=True):
        column.name = column.name or name
    had_totals = totals is not False and _drop_totals(cells)
    for column in cells.variables:
        if column.is_blank.any():
            raise DataError(
                f"Variable {column.name!r} has no label at {cells.place(column.first_row(''))}. "
                "Fill it in, or delete that row if it is not a cell of the table."
            )
    encoded = [_categories(column, cells.is_cross_tabulation) for column in cells.variables]
    codes, labels = [codes for codes, _ in encoded], [labels for _, labels in encoded]
    names = [column.name for column in cells.variables]
    if not cells.is_cross_tabulation:
        for axis in range(len(names)):
            _merge_spellings(codes, labels, axis, cells)
    shape = tuple(map(len, labels))
    check_cell_limit(shape)
    flat = np.ravel_multi_index(codes, shape)
    repeats = pd.Index(flat).duplicated()
    if repeats.any() and not cells.may_repeat:
        row = int(repeats.argmax())
        cell = ", ".join(
            f"{n}={ls[c[row]]!r}" for n, ls, c in zip(names, labels, codes, strict=True)
        )
        raise DataError(
            f"The cell {cell} is repeated: at {cells.place(int((flat == flat[row]).argmax()))} "
            f"and {cells.place(row)}. Give each cell once, or add the column that tells them apart."
        )
    counts = np.bincount(flat, cells.counts, int(np.prod(shape))).reshape(shape)
    raw = RawTable(counts, names, labels, cells.notes)
    if n_absent := counts.size - len(np.unique(flat)):
        raw.notes.append(f"Took {counted(n_absent, 'cell')} not listed as zero.")
    if totals and not had_totals:
        raw.drop_last_as_totals()
    elif totals is None and not had_totals and raw.may_end_in_totals():
        raise DataError(
            f"The last categories ({listing(ls[-1] for ls in labels)}) are the sums of the others. "
            f"Pass {option('totals', True)} if they are totals, or {option('totals', False)}."
        )
    raw.align_square(next((i for i, c in enumerate(cells.variables) if c.ordered), 0))
    return raw


def _categories(column: Column, keep_order: bool) -> tuple[np.ndarray, list[str]]:
    merged, labels = pd.factorize(np.array(column.labels, dtype=object))
    codes = merged[column.codes]
    order = list(range(len(labels))) if column.ordered else pd.unique(codes).tolist()
    # The order 1, 10, 2 comes from sorting numbers as text, and nobody chose it.
    is_chosen = (column.ordered or keep_order) and list(labels[order]) != sorted(labels)
    if column.is_numeric and not is_chosen:
        order.sort(key=lambda code: as_number(labels[code]) or 0.0)
    return pd.Index(order).get_indexer(codes), labels[order].tolist()


def _merge_spellings(
    codes: list[np.ndarray], labels: list[list[str]], axis: int, cells: CellList
) -> None:
    """Join 'Blue' and 'blue', but not 'Aa' and 'aa' where each has its own count for a cell."""
    merged, distinct = pd.factorize(np.array([spelling(text) for text in labels[axis]], object))
    if len(distinct) == len(merged):
        return
    joined = [*codes[:axis], merged[codes[axis]], *codes[axis + 1 :]]
    if len(codes) == 1 or pd.MultiIndex.from_arrays(joined).has_duplicates:
        return
    uses = np.bincount(codes[axis], minlength=len(merged))
    usual = [int(np.where(merged == code, uses, -1).argmax()) for code in range(len(distinct))]
    for position, code in enumerate(merged):
        if position != usual[code]:
            cells.notes.append(f"Read {labels[axis][position]!r} as {labels[axis][usual[code]]!r}.")
    codes[axis], labels[axis] = joined[axis], [labels[axis][position] for position in usual]


def _drop_totals(cells: CellList) -> bool:
    """Leave out the cells labelled as totals, once each is seen to add up."""
    marked = np.column_stack(
        [np.array(list(map(is_total, c.labels)), bool)[c.codes] for c in cells.variables]
    )
    is_margin = marked.any(axis=1)
    if not is_margin.any():
        return False
    texts = pd.DataFrame(dict(enumerate(column.texts() for column in cells.variables)))
    summed = marked | (texts == "").to_numpy()
    counts = pd.Series(cells.counts)
    # Shares are rounded for print, so their totals may be a little off.
    tolerance = 0.0 if (counts.dropna() % 1 == 0).all() else 0.02
    for pattern in np.unique(summed[is_margin], axis=0):
        by = [texts[axis] for axis in np.flatnonzero(~pattern)] or [np.zeros(len(texts))]
        sums = counts.where(~is_margin, 0).groupby(by).transform("sum")
        off = is_margin & (summed == pattern).all(axis=1) & (abs(counts - sums) > tolerance * sums)
        if off.any():
            row = int(off.argmax())
            blanks = " Some cells are blank." if counts[~is_margin].isna().any() else ""
            raise DataError(
                f"The total for {listing(filter(None, texts.iloc[row]))} at {cells.place(row)} is "
                f"{counts[row]:.10g}, but its cells add up to {sums[row]:.10g}.{blanks} Correct "
                f"the table or, if this is a category, pass {option('totals', False)}."
            )
    if is_margin.all():
        raise DataError("The table holds nothing but totals. Give the counts of its cells.")
    rows, place = np.flatnonzero(~is_margin), cells.place
    cells.variables = [column.take(rows) for column in cells.variables]
    cells.counts, cells.place = cells.counts[rows], lambda row: place(rows[row])
    cells.notes.append("Left out the totals, which agree with the cells.")
    return True

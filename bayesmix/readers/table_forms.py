"""Telling long form from a cross-tabulation, and listing the cells of either."""

import math
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import as_number, is_total, name_words, plain, spelling
from ..data.limits import check_cell_limit
from ..data.messages import listing, option
from ..errors import DataError
from .counts import is_count_cell, looks_like_count, read_counts
from .layout import is_numbering
from .sheet import Column, Sheet, is_count_name
from .tabulate import CellList

_AMOUNT_NAMES = {"n", "cases", "number", "observed", "weight", "proportion", "share", "percent"}


def heads_table(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first row holds labels, or is already counts."""
    while not first[0] and not any(row[0] for row in below):
        first, below = first[1:], [row[1:] or [""] for row in below]
    filled = [cell for cell in first if cell]
    if not first[0] or not all(map(looks_like_count, filled[1:])):
        return True
    numbers = [as_number(cell) or 0.0 for cell in filled[1:]]
    has_corner = not looks_like_count(first[0])
    if has_corner and (
        numbers in (sorted(set(numbers)), sorted(set(numbers), reverse=True))
        or set(filled[1:]) <= {row[0] for row in below}
    ):
        return True
    if has_corner or is_numbering(filled):
        raise DataError(
            f"The first row ({listing(filled)}) could be labels or counts. Pass "
            f"{option('header', True)} for labels or {option('header', False)} for counts."
        )
    return False


def frame_cells(frame: pd.DataFrame, count: Any, variables: list[Any]) -> CellList:
    """List the cells of a DataFrame, whose index may hold labels."""
    sheet = Sheet.of(frame)
    if not sheet.columns or frame.empty:
        raise DataError("The DataFrame is empty. Give the counts of the table's cells.")
    levels = _levels(frame.index)
    is_long = count is not None or any(is_count_name(column.name) for column in sheet.columns)
    named = isinstance(frame.index, pd.MultiIndex) or frame.index.name is not None
    has_labels = named or not pd.api.types.is_integer_dtype(frame.index)
    if is_long or _lists_people(sheet, variables):
        if named or (has_labels and len(sheet.columns) == 1):
            sheet.columns = levels + sheet.columns
        return sheet_cells(sheet, count, variables)
    is_bare = isinstance(frame.columns, pd.RangeIndex) and all(c.is_numeric for c in sheet.columns)
    if frame.columns.nlevels == 1 and not has_labels and not is_bare:
        if not sheet.columns[0].is_numeric or _first_column_is_labels(sheet, variables):
            return sheet_cells(sheet, count, variables)
        _refuse_uncounted_long_form(sheet)
        if len(sheet.columns) > 2 and is_numbering(sheet.columns[0].texts().tolist()):
            raise _doubt_about_labels(sheet.columns[0])
    return _cross_cells(sheet, levels, sheet.columns, _levels(frame.columns))


def sheet_cells(sheet: Sheet, count: Any, variables: list[Any]) -> CellList:
    """List the cells of columns that hold both labels and counts."""
    if not sheet.has_header:
        stubs = [column for column in sheet.columns if _is_text(column)]
        body = [column for column in sheet.columns if column not in stubs]
        if len(body) == 1 and stubs:
            return _long_cells(sheet, body[0], [])
        if not body:
            raise DataError("No column holds numbers. Give the counts of the table's cells.")
        stubs = stubs or [_numbered(len(sheet.index))]
        return _cross_cells(sheet, stubs, body, [_numbered(len(body))])
    amounts = sheet.count_column(count)
    last = sheet.columns[-1]
    if amounts is None and name_words(last.name) in _AMOUNT_NAMES:
        others = sheet.columns[:-1]
        classify = all(_is_text(c) or 2 * len(c.filled) <= len(sheet.index) for c in others)
        if len(others) == 1 or (others and classify and not others[0].is_unique):
            amounts = last
            sheet.notes.append(f"Took the counts from column {last.name!r}.")
    if amounts is not None or _lists_people(sheet, variables):
        return _long_cells(sheet, amounts, variables)

    return _cross_tabulation_cells(sheet, variables)


def _cross_tabulation_cells(sheet: Sheet, variables: list[Any]) -> CellList:
    first, *rest = sheet.columns
    texts = [column for column in rest if _is_text(column)]
    numbered = is_numbering([label for label in first.texts() if not is_total(label)])
    leads = _is_text(first) or numbered or _first_column_is_labels(sheet, variables)
    stubs = [first, *takewhile(_is_text, rest)] if leads or not texts else texts[:1]
    remarks = [c for c in texts if c not in stubs and not any(map(looks_like_count, c.filled))]
    body = [column for column in sheet.columns if column not in stubs + remarks]
    if len(body) < 2 or (len(stubs) == 1 and not stubs[0].is_unique):
        _refuse_uncounted_long_form(sheet, surely=len(body) < 2)
    if not leads and not texts and first.filled:
        raise _doubt_about_labels(first)
    if remarks:
        sheet.notes.append(f"Ignored the text in {listing(column.name for column in remarks)}.")
    heading = Column.of("", np.array([column.name for column in body], dtype=object))
    if len(stubs) == 1 and "\\" in stubs[0].name:
        stubs[0].name, heading.name = (part.strip() for part in stubs[0].name.split("\\", 1))
    stubs = [*map(_filled_down, stubs[:-1]), stubs[-1]]
    return _cross_cells(sheet, stubs, body, [heading])


def _levels(index: pd.Index) -> list[Column]:
    return [Column.of(name, index.get_level_values(i)) for i, name in enumerate(index.names)]


def _numbered(size: int) -> Column:
    return Column.of("", np.arange(1, size + 1))


def _is_text(column: Column) -> bool:
    return 2 * sum(map(is_count_cell, column.filled)) < len(column.filled)


def _lists_people(sheet: Sheet, variables: list[Any]) -> bool:
    names = {plain(column.name) for column in sheet.columns}
    return bool(variables) and all(plain(str(name)) in names for name in variables)


def _first_column_is_labels(sheet: Sheet, variables: list[Any]) -> bool:
    first, *rest = sheet.columns
    headings = [column.name for column in rest if not is_total(column.name)]
    numeric_headings = bool(headings) and all(as_number(name) is not None for name in headings)
    return (
        not first.name
        or any(plain(str(name)) == plain(first.name) for name in variables)
        or not all(map(looks_like_count, first.filled))
        or (numeric_headings and as_number(first.name) is None)
        or set(map(spelling, first.filled)) == set(map(spelling, headings))
    )


def _doubt_about_labels(column: Column) -> DataError:
    return DataError(
        f"Column {column.name!r} ({listing(column.filled, 4)}) could hold row labels or counts. "
        f"If labels, pass {option('variables', [column.name, 'column'])}. If counts, add a first "
        f"column of labels. For a row a cell, name the counts with {option('count', ...)}."
    )


def _refuse_uncounted_long_form(sheet: Sheet, surely: bool = False) -> None:
    repetitive = all(2 * len(c.filled) <= len(sheet.index) for c in sheet.columns[:2])
    if surely or (repetitive and len(sheet.index) > len(sheet.columns)):
        raise DataError(
            f"None of the columns ({listing(c.name for c in sheet.columns)}) is named 'count', "
            "and they are not a cross-tabulation. For a row a cell, name the counts, such as "
            f"{option('count', sheet.columns[-1].name)}. For a row a person, name the columns to "
            f"cross with {option('variables', ...)}."
        )


def _filled_down(column: Column) -> Column:
    """Repeat an outer label that is printed only on the first of its rows."""
    rows = np.where(column.is_blank, 0, np.arange(len(column.codes)))
    return column.take(np.maximum.accumulate(rows))


def _cross_cells(
    sheet: Sheet, stubs: list[Column], body: list[Column], headings: list[Column]
) -> CellList:
    check_cell_limit((len(sheet.index), len(body)))
    counts = read_counts(body, sheet)
    rows, columns = np.indices(counts.shape).reshape(2, -1)
    variables = [replace(stub, codes=stub.codes[rows]) for stub in stubs]
    variables += [replace(heading, codes=heading.codes[columns]) for heading in headings]

    def place(cell: int) -> str:
        return f"{sheet.place(rows[cell])}, column {columns[cell] + 1} of the counts"

    return CellList(variables, counts.ravel(), place, sheet.notes, is_cross_tabulation=True)


def _long_cells(sheet: Sheet, amounts: Column | None, variables: list[Any]) -> CellList:
    others = [column for column in sheet.columns if column is not amounts]
    if variables:
        chosen = [sheet.find(name, "variables") for name in variables]
        if amounts in chosen:
            raise DataError(f"{option('variables', ...)} must not name the column of counts.")
    else:
        chosen = _classifying_columns(others, sheet)
    if not chosen:
        raise DataError("The counts have no labels. Add a column for each variable.")
    unused = [column for column in others if column not in chosen]
    if amounts is None:
        counts = np.ones(len(sheet.index))
        sheet.notes.append("There is no column of counts, so each row is one person.")
    else:
        counts = read_counts([amounts], sheet)[:, 0]
    # Rows that differ only in a column that the user left out are to be added together.
    may_repeat = amounts is None or (bool(variables and unused) and _tell_rows_apart(others))
    if unused and amounts is not None:
        verb = "Summed over" if may_repeat else "Ignored"
        sheet.notes.append(f"{verb} {listing(column.name or 'row names' for column in unused)}.")
    return CellList(chosen, counts, sheet.place, sheet.notes, may_repeat=may_repeat)


def _tell_rows_apart(columns: list[Column]) -> bool:
    return not pd.MultiIndex.from_arrays([column.codes for column in columns]).has_duplicates


def _classifying_columns(columns: list[Column], sheet: Sheet) -> list[Column]:
    """The variables, without row numbers, percentages or remarks."""
    kept = [column for column in columns if len(column.filled) > 1 or not column.is_blank.all()]
    for column in kept[::-1]:
        rest = [other for other in kept if other is not column]
        if not rest or not _tell_rows_apart(rest):
            continue
        complete = math.prod(len(other.filled) for other in rest) == len(sheet.index)
        is_remark = len(column.filled) == 1 or column.is_blank.mean() > 0.5
        if len(rest) > 1 and (column.is_unique or is_remark):
            kept = rest
        elif complete and len(rest) > 1:
            names = [other.name for other in rest]
            raise DataError(
                f"Column {column.name!r} may not be a variable: {listing(names)} already list "
                f"every cell once. Name the variables, such as {option('variables', names)}."
            )
    return kept

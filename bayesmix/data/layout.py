"""Finding the data among a file's rows: titles, the header, and empty rows and columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from bayesmix.data.cells import BLANK_WORDS, as_code, as_number, as_text
from bayesmix.data.limits import MAX_ANSWERS
from bayesmix.data.messages import counted, listing, option
from bayesmix.data.sheet import Column, Sheet
from bayesmix.errors import DataError

HEAD_ROWS = 100
_BATCH_CELLS = 50_000

type Row = tuple[int, Sequence[Any]]
"""A line number and its cells."""
type HeaderRule = bool | Callable[[list[str], list[list[str]]], bool]
"""Whether the first row is a header, or how to tell from it and the rows below."""


def sheet_from_rows(rows: Iterable[Row], header: HeaderRule) -> Sheet:
    """Stream rows into columns."""
    rows = iter(rows)
    head = list(islice((row for row in rows if _extent(row[1])), HEAD_ROWS))
    if not head:
        return Sheet([], pd.RangeIndex(0))
    texts = [[as_text(cell) for cell in cells] for _, cells in head]
    start = _title_rows(texts)
    notes = [
        f"Skipped line {head[i][0]}, above the data: {_quote(texts[i])}." for i in range(start)
    ]
    first, below = texts[start], texts[start + 1 :]
    has_header = header(first, below) if callable(header) else header
    names = first if has_header else [""] * len(first)
    if has_header and below and all(_extent(row) == len(names) + 1 for row in below):
        # R's write.table gives the column of row names no header cell.
        names = ["", *names]
    needed = _extent(names) if has_header else _extent(first)
    body = chain(head[start + has_header :], rows)
    columns, lines = _encode(_even_rows(body, len(names), needed), names)

    filled = np.zeros(len(lines), dtype=bool)
    for column in columns:
        filled |= ~column.is_blank
    if not filled.all():
        columns, lines = [column.take(filled) for column in columns], lines[filled]
    columns = [column for column in columns if column.name or column.filled]
    return Sheet(columns, pd.RangeIndex(len(lines)), lines, has_header, notes=notes)


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether the cells count up in steps of one from 0 or 1."""
    numbers = [as_number(cell) for cell in cells]
    return any(numbers == list(range(first, first + len(cells))) for first in (0, 1))


def heads_answers(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first row names items, or is already somebody's answers."""
    codes = [as_code(cell) for cell in first]
    filled = [code for code in codes if code not in BLANK_WORDS]
    if len(filled) < 2:
        return not set(filled) <= {"0", "1"}
    if filled.count("0") > 1 or filled.count("1") > 1:
        return False
    others = [row for row in below if row != first]
    recurring = sum(
        any(as_code(row[j]) == code for row in others if j < len(row))
        for j, code in enumerate(codes)
        if code not in BLANK_WORDS
    )
    if recurring <= len(filled) / 2 or (is_numbering(filled) and recurring < len(filled)):
        return True
    if len(filled) > 2 and filled == sorted(set(filled)):
        raise DataError(
            f"The first row ({_quote(first)}) could be item names or answers. Pass "
            f"{option('header', True)} for names or {option('header', False)} for answers."
        )
    return False


def _quote(cells: Sequence[str]) -> str:
    return listing(filter(None, cells), 5)


def _extent(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that is filled."""
    return next((i for i in range(len(cells), 0, -1) if as_text(cells[i - 1])), 0)


def _title_rows(texts: list[list[str]]) -> int:
    """How many rows at the top are too short and too wordy to belong to the data."""
    extents = Counter(map(_extent, texts))
    usual = max(extents, key=lambda extent: (extents[extent], extent))
    for position, row in enumerate(texts):
        filled = [cell for cell in row if cell]
        wordy = as_number(as_code(filled[0])) is None and as_code(filled[0]) not in BLANK_WORDS
        short = _extent(row) < usual and len(filled) <= max(2, usual / 2)
        row_names_below = len(row) == len(filled) == usual - 1 > 1 and all(
            len(other) == usual for other in texts[position + 1 :]
        )
        if row_names_below and not _is_full_header(texts[position + 1 : position + 2]):
            return position
        if not wordy or not (short or (len(filled) == 1 and usual > 2)):
            return position
    return 0


def _is_full_header(rows: list[list[str]]) -> bool:
    return any(all(as_number(cell) is None for cell in row) for row in rows)


def _even_rows(rows: Iterable[Row], width: int, needed: int) -> Iterator[Row]:
    """Bring rows to one width, unless that would lose a value or invent a gap."""
    for line, cells in rows:
        if len(cells) != width:
            extent = _extent(cells)
            if not extent:
                continue
            if extent > width or len(cells) < needed:
                raise DataError(
                    f"The row ending on line {line} has {counted(len(cells), 'field')} where "
                    f"{width} are expected: {_quote([as_text(cell) for cell in cells])}. Add or "
                    "remove separators there, close any open quote, or delete the line if it is "
                    f"not data. If the separator was misjudged, name it with {option('sep', ...)}."
                )
            cells = [*cells, *[""] * width][:width]
        yield line, cells


def _encode(rows: Iterable[Row], names: list[str]) -> tuple[list[Column], np.ndarray]:
    """Encode a batch at a time, so that a large file is never in memory as text."""
    codebooks: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in names]
    pieces: list[list[np.ndarray]] = [[np.empty(0, np.uint8)] for _ in names]
    lines = [np.empty(0, np.int64)]
    n_rows = 0
    for batch in batched(rows, max(_BATCH_CELLS // len(names), 50)):
        numbers, cells = zip(*batch, strict=True)
        lines.append(np.array(numbers))
        n_rows += len(batch)
        # Twice the limit on answers leaves room for columns that are not items.
        if n_rows * len(names) > 2 * MAX_ANSWERS:
            raise DataError(f"The file is over the limit of {MAX_ANSWERS:,} answers. Use a sample.")
        for codebook, piece, values in zip(
            codebooks, pieces, zip(*cells, strict=True), strict=True
        ):
            codes = np.fromiter(map(codebook.__getitem__, values), np.int64, len(values))
            piece.append(codes.astype(np.min_scalar_type(len(codebook))))
    columns = [
        Column(name, np.concatenate(pieces.pop(0)), list(codebook))
        for name, codebook in zip(names, codebooks, strict=True)
    ]
    return columns, np.concatenate(lines)

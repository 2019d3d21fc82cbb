"""Finding the data among a file's rows: titles, the header, and empty rows and columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import BLANK_WORDS, as_code, as_number, as_text
from ..data.limits import check_file_limit
from ..data.messages import PrivateNote, counted, listing, option
from ..errors import DataError
from .sheet import Column, Sheet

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
    skipped = {f"Skipped line {head[i][0]}, above the data": texts[i] for i in range(start)}
    notes: list[str] = [PrivateNote(f"{k}: {_quote(v)}.", f"{k}.") for k, v in skipped.items()]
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
    # Items named 1, 2, 3 or A, B, C, after any ID column, look just like chosen options.
    if len(filled) > 2 and (filled[1:] == sorted(set(filled[1:])) or is_numbering(filled[1:])):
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
    for position, row in enumerate(texts[:-1]):
        filled = [cell for cell in row if cell]
        below = texts[position + 1 :]
        if not _is_word(filled[0]):
            return position
        if len(filled) < usual and _is_full_header(below[0], below[1:], usual):
            continue
        if {"0", "1"} & set(filled) and {"0", "1"} & set(below[0][2:]):
            return position
        over_row_names = len(row) == len(filled) == usual - 1 > 1 and len(below[0]) == usual
        is_short = _extent(row) < usual and len(filled) <= max(2, usual / 2)
        if over_row_names or not (is_short or (len(filled) == 1 and usual > 2)):
            return position
    return 0


def _is_word(cell: str) -> bool:
    code = as_code(cell)
    return code not in BLANK_WORDS and as_number(code) is None


def _is_full_header(row: list[str], below: list[list[str]], width: int) -> bool:
    """Whether the row is all different words, over at least one column of numbers."""
    names = row[:width]
    if not below or len(set(names)) < width or not all(map(_is_word, names)):
        return False
    return any(
        all(j < len(other) and as_number(other[j]) is not None for other in below)
        for j in range(width)
    )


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
    for batch in batched(rows, max(_BATCH_CELLS // len(names), 50), strict=False):
        numbers, cells = zip(*batch, strict=True)
        lines.append(np.array(numbers))
        n_rows += len(batch)
        check_file_limit(n_rows * len(names))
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

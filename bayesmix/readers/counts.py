"""Reading a column of counts, with its decimal and thousands marks."""

import re
from collections.abc import Sequence

import numpy as np

from ..data.cell_text import BLANK_WORDS, as_number, plain
from ..data.messages import option
from ..errors import DataError
from .sheet import Column, Sheet

_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_NO_COUNT = BLANK_WORDS | {"-", "--", "\u2013", "\u2014"}
_OTHER_MARK = {",": ".", ".": ","}


def looks_like_count(label: str) -> bool:
    """Whether the text is a number under some use of marks."""
    return as_number(re.sub(r"[.,]", "", _bare(label))) is not None


def is_count_cell(label: str) -> bool:
    """Whether the text is a number or stands for a blank."""
    return looks_like_count(label) or _bare(label) in _NO_COUNT


def read_counts(columns: Sequence[Column], sheet: Sheet) -> np.ndarray:
    """The numbers in these columns, side by side, with NaN for blanks."""
    thousands = _thousands_mark(columns, sheet)
    return np.column_stack([_numbers(column, thousands, sheet) for column in columns])


def _bare(label: str) -> str:
    return _SPACED_THOUSANDS.sub("", plain(label)).removesuffix("%").strip()


def _numbers(column: Column, thousands: str | None, sheet: Sheet) -> np.ndarray:
    numbers = []
    for value, label in zip(column.values, column.labels, strict=True):
        text = _bare(label)
        if thousands and isinstance(value, str) and _GROUPED[thousands].fullmatch(text):
            text = text.replace(thousands, "")
        number = np.nan if text in _NO_COUNT else as_number(text)
        if number is None or number < 0 or np.isinf(number):
            problem = "is negative" if number is not None and number < 0 else "is not a number"
            raise DataError(
                f"The count {label!r} in column {column.name!r}, "
                f"{sheet.place(column.first_row(label))}, {problem}. Counts must be 0 or more: "
                "correct that cell."
            )
        numbers.append(number / 100 if label.endswith("%") else number)
    return np.array(numbers, dtype=float)[column.codes]


def _thousands_mark(columns: Sequence[Column], sheet: Sheet) -> str | None:
    """Tell 1,234 people from 1.234 by the other cells, or refuse."""
    if sheet.decimal:
        return _OTHER_MARK[sheet.decimal]
    texts = [
        _bare(label)
        for column in columns
        for value, label in zip(column.values, column.labels, strict=True)
        if isinstance(value, str) and looks_like_count(label)
    ]
    for mark, other in _OTHER_MARK.items():
        marked = [text for text in texts if mark in text]
        if not marked or not all(_GROUPED[mark].fullmatch(text) for text in marked):
            continue
        if any(text.count(mark) > 1 for text in marked) or any(other in text for text in texts):
            return mark
        if mark == "," and sheet.sep == ",":
            return mark
        if mark == "." and len(marked) == len(texts):
            return None
        raise DataError(
            f"The count {marked[0]!r} could be {marked[0].replace(mark, '')} or a decimal number. "
            f"If {mark!r} groups thousands, pass {option('decimal', other)}; if it is the decimal "
            f"mark, pass {option('decimal', mark)}."
        )
    return None

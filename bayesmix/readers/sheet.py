"""Named columns: the one shape that every file and DataFrame is brought to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import as_number, as_text, name_words
from ..data.messages import listing, option
from ..data.names import column_name, position_of
from ..errors import DataError


@dataclass(eq=False)
class Column:
    """A column as its distinct values and a code for each row.

    Rules then run once for each distinct value, and an item takes one byte a row.
    """

    name: str
    codes: np.ndarray
    values: Sequence[Any]
    ordered: bool = False

    @classmethod
    def of(cls, name: object, data: pd.Series | pd.Index | np.ndarray) -> Column:
        """Encode a column that is already in memory."""
        ordered = isinstance(data.dtype, pd.CategoricalDtype)
        if ordered:
            categorical = pd.Categorical(data)
            codes, distinct = categorical.codes, categorical.categories
        else:
            try:
                codes, distinct = pd.factorize(data)
            except TypeError:
                raise DataError(
                    f"Column {str(name)!r} holds lists or other containers. Give one value a cell."
                ) from None
        values = distinct.tolist()
        if (codes < 0).any():
            codes = np.where(codes < 0, len(values), codes.astype(np.int64))
            values.append(None)
        return cls(as_text(name), codes.astype(np.min_scalar_type(len(values))), values, ordered)

    @cached_property
    def labels(self) -> list[str]:
        """Each distinct value as text."""
        return [as_text(value) for value in self.values]

    @cached_property
    def filled(self) -> list[str]:
        """The distinct labels that are not empty."""
        return [label for label in dict.fromkeys(self.labels) if label]

    @property
    def is_blank(self) -> np.ndarray:
        """Which rows are empty."""
        return np.array([not label for label in self.labels], dtype=bool)[self.codes]

    @property
    def is_numeric(self) -> bool:
        """Whether every filled cell is a number."""
        return all(as_number(label) is not None for label in self.filled)

    @property
    def is_unique(self) -> bool:
        """Whether every row has a label of its own."""
        return len(self.filled) == len(self.codes)

    def texts(self) -> np.ndarray:
        """The label of each row."""
        return np.array(self.labels, dtype=object)[self.codes]

    def first_row(self, label: str) -> int:
        """The first row with this label."""
        return int(np.array([text == label for text in self.labels])[self.codes].argmax())

    def take(self, rows: np.ndarray) -> Column:
        """These rows, without the values that no longer occur."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        values = [value for value, kept in zip(self.values, used, strict=True) if kept]
        return replace(self, codes=(used.cumsum() - 1).astype(codes.dtype)[codes], values=values)


@dataclass(eq=False)
class Sheet:
    """Columns of equal length, with what is known of where they came from."""

    columns: list[Column]
    index: pd.Index
    lines: np.ndarray | None = None
    has_header: bool = True
    sep: str | None = None
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    row_noun: str | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Sheet:
        """Encode a DataFrame."""
        columns = [Column.of(column_name(name), data) for name, data in frame.items()]
        return cls([column for column in columns if column.name or column.filled], frame.index)

    def take(self, rows: np.ndarray) -> Sheet:
        """These rows."""
        columns = [column.take(rows) for column in self.columns]
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, columns=columns, index=self.index[rows], lines=lines)

    def place(self, row: int) -> str:
        """Where a user finds this row."""
        if self.row_noun or self.lines is None:
            return f"{self.row_noun or 'row'} {self.index[row]}"
        return f"line {self.lines[row]}"

    def find(self, name: object, option_name: str) -> Column:
        """The column that an option names, in any letter case."""
        return self.columns[position_of(name, [c.name for c in self.columns], option_name)]

    def count_column(self, name: object = None, skip: Iterable[Column] = ()) -> Column | None:
        """The column of counts, as named or by its usual names."""
        if name is not None:
            return self.find(name, "count")
        found = [c for c in self.columns if is_count_name(c.name) and c not in skip]
        if len(found) > 1:
            raise DataError(
                f"Columns {listing(c.name for c in found)} could each hold the counts. "
                f"Choose one with {option('count', found[0].name)}."
            )
        return found[0] if found else None


def is_count_name(name: str) -> bool:
    """Whether a column of this name holds counts."""
    return name_words(name) in {"count", "counts", "freq", "frequency", "frequencies"}

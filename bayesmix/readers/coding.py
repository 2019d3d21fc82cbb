"""Turning the values in an item's column into right, wrong and missing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import BLANK_WORDS, as_code, as_text, as_typed, name_words, plain
from ..data.messages import counted, listing, option
from ..data.names import as_list, position_of
from ..data.responses import MISSING
from ..errors import DataError
from .files import read_file
from .sheet import Column, Sheet

_RIGHT = frozenset({"1", "right", "correct"})
_WRONG = frozenset({"0", "wrong", "incorrect"})
_KEY_HEADINGS = {"key", "answer", "correct", "correct answer", "answer key", "solution", "right"}


@dataclass(frozen=True)
class Coding:
    """Which values mean right, wrong and missing. Without `wrong`, any other value is wrong."""

    right: frozenset[str]
    wrong: frozenset[str] | None
    missing: frozenset[str]

    @classmethod
    def of(cls, right: Any, wrong: Any, missing: Any) -> Coding:
        """Combine the user's codes with the usual ones."""
        rights, wrongs, gaps = _codes(right), _codes(wrong), _codes(missing)
        if clash := (rights & wrongs) | (rights & gaps) | (wrongs & gaps):
            raise DataError(
                f"{listing(sorted(clash))} is given in more than one of right=, wrong= and "
                "missing= (--right, --wrong, --missing). Give each value one meaning."
            )
        taken = rights | wrongs | gaps
        return cls(rights or _RIGHT - taken, wrongs or _WRONG - taken, gaps | (BLANK_WORDS - taken))

    def keyed(self, items: list[str], key: dict[str, Any] | list[Any]) -> list[Coding]:
        """A coding for each item, in which only the key's options are right."""
        if isinstance(key, dict):
            names, options = list(key), list(key.values())
            if absent := [item for item in items if plain(item) not in map(plain, names)]:
                raise DataError(
                    f"The key has nothing for {listing(absent)}. Add to it, or list the items "
                    f"with {option('items', ...)}."
                )
            key = [options[position_of(item, names, "key")] for item in items]
        if len(key) != len(items):
            raise DataError(
                f"The key has {counted(len(key), 'answer')} for {counted(len(items), 'item')} "
                f"({listing(items)}). Give one each, or list the items with {option('items', ...)}."
            )
        codings = [replace(self, right=_codes(correct), wrong=None) for correct in key]
        for item, coding in zip(items, codings, strict=True):
            if not coding.right or coding.right & self.missing:
                raise DataError(f"The key for {item!r} is blank or a missing code. Correct it.")
        return codings

    def meaning(self, label: str) -> int | None:
        """1, 0 or -1, or None for a value that has no meaning."""
        code = as_code(label)
        if code in self.right:
            return 1
        if code in self.missing:
            return MISSING
        return 0 if self.wrong is None or code in self.wrong else None

    def given(self, column: Column) -> list[str]:
        """The column's distinct values that are not missing."""
        return [label for label in column.filled if as_code(label) not in self.missing]

    def strays(self, column: Column) -> list[str]:
        """The column's distinct values that have no meaning."""
        return [label for label in column.filled if self.meaning(label) is None]

    def score(self, column: Column) -> np.ndarray:
        """The column as 1, 0 and -1."""
        return np.array([self.meaning(label) for label in column.labels], np.int8)[column.codes]


def _codes(values: Any) -> frozenset[str]:
    return frozenset(map(as_code, as_list(values)))


def refuse_strays(items: list[Column], coding: Coding, sheet: Sheet) -> None:
    """Name the first value that is not an answer, and the option most likely to settle it."""
    faulty = [column for column in items if coding.strays(column)]
    if not faulty:
        return
    column = faulty[0]
    strays = coding.strays(column)
    others = f" So do {listing((c.name for c in faulty[1:]), 4)}." if faulty[1:] else ""
    found = {as_code(label): label for c in faulty for label in coding.given(c)}
    values = [as_typed(found[code]) for code in sorted(found)]
    if len(values) == 2 and not set(found) & {"0"}:
        remedy = (
            f"The values are {listing(values)}: say which is which, such as "
            f"{option('right', values[1])} and {option('wrong', values[0])}."
        )
    else:
        codes = [as_typed(label) for label in strays]
        example = ... if len(codes) > 3 else codes[0] if len(codes) == 1 else codes
        remedy = (
            f"Correct a typing error, delete a row that is not a person, declare no answer with "
            f"{option('missing', example)}, recode with {option('right', ...)} and "
            f"{option('wrong', ...)}, or score chosen options with {option('key', ...)}."
        )
    if len(faulty) < len(items):
        remedy += (
            f" If it is not an item, pass {option('group', column.name)}, "
            f"{option('id', column.name)} or {option('count', column.name)}."
        )
    raise DataError(
        f"Column {column.name!r} has values that are not right or wrong: {listing(strays)} "
        f"(first at {sheet.place(column.first_row(strays[0]))}).{others} {remedy}"
    )


def refuse_odd_options(
    items: list[Column], codings: list[Coding], sheet: Sheet, also_wrong: Any
) -> None:
    """Stop a key from scoring a 9 or -99 as wrong, or from matching nothing at all."""
    keys = {code for coding in codings for code in coding.right}
    chosen = {
        as_code(label): (column, label)
        for column, coding in zip(items[::-1], codings[::-1], strict=True)
        for label in coding.given(column)
    }
    if chosen and not keys & set(chosen):
        raise DataError(
            f"No answer matches the key: it has {listing(sorted(keys))} and the answers are "
            f"{listing(sorted(chosen))}. Write both in the same way."
        )
    # Options run on from the key's own (A to D, 1 to 5); what lies beyond a gap is a code.
    if all(code.isdecimal() and len(code) == 1 for code in keys):
        alphabet = "123456789" if "0" not in keys else "0123456789"
    elif all(code.isascii() and code.isalpha() and len(code) == 1 for code in keys):
        alphabet = "abcdefghijklmnopqrstuvwxyz"
    else:
        alphabet = ""
    last = max((alphabet.find(code) for code in keys), default=-1)
    while last + 1 < len(alphabet) and alphabet[last + 1] in chosen:
        last += 1
    options = set(alphabet[: last + 1]) | keys
    for code, (column, label) in chosen.items():
        suspect = bool(alphabet) or code in {"-9", "-99", "-999", "99", "999"}
        if suspect and code not in options | _codes(also_wrong):
            raise DataError(
                f"Column {column.name!r} has {label!r} ({sheet.place(column.first_row(label))}), "
                f"which is unlike the options {listing(sorted(options))}. Pass "
                f"{option('missing', as_typed(label))} if it means no answer, or "
                f"{option('wrong', as_typed(label))} to score it wrong."
            )


def read_key(key: Any, encoding: str | None) -> dict[str, Any] | list[Any]:
    """A key by item name or, where it has no names, in item order."""
    if isinstance(key, pd.Series) and isinstance(key.index, pd.RangeIndex):
        return key.tolist()
    if isinstance(key, Mapping | pd.Series):
        return {as_text(item): correct for item, correct in key.items()}
    if isinstance(key, pd.DataFrame):
        if key.shape[1] == 1:
            return read_key(key.iloc[:, 0], encoding)
        rows = [[as_text(cell) for cell in row] for row in [key.columns, *key.to_numpy()]]
        return _key_from_rows(rows)
    if isinstance(key, str | os.PathLike):
        columns = read_file(key, header=False, encoding=encoding).columns
        return _key_from_rows(np.column_stack([column.texts() for column in columns]).tolist())
    return as_list(key)


def _key_from_rows(rows: list[list[str]]) -> dict[str, Any] | list[Any]:
    headed = [j for j, cell in enumerate(rows[0]) if name_words(cell) in _KEY_HEADINGS]
    width = len(rows[0])
    if len(rows) == 1:
        return rows[0]
    if width == 1:
        return [row[0] for row in rows[bool(headed) :]]
    if headed:
        pairs = [(row[int(headed[0] == 0)], row[headed[0]]) for row in rows[1:]]
    elif width == 2:
        pairs = [(row[0], row[1]) for row in rows]
    elif len(rows) == 2:
        pairs = list(zip(*rows, strict=True))
    else:
        raise DataError(
            f"The key has {counted(width, 'column')} and none is named 'key'. "
            "Give it two columns, 'item' and 'key'."
        )
    key = dict(pairs)
    if twice := [item for item, correct in pairs if key[item] != correct]:
        raise DataError(f"The key gives different answers for {listing(twice)}. Keep one each.")
    return key

"""The IDs, groups and counts that go with the rows of answers."""

import re

import numpy as np
import pandas as pd

from ..data.cell_text import BLANK_WORDS, as_number, is_total, spelling
from ..data.messages import PrivateNote, listing
from ..errors import DataError
from .counts import read_counts
from .sheet import Column, Sheet

_LARGEST_COUNT = 10**12
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def without_total_row(sheet: Sheet) -> Sheet:
    """Drop a last row that is labelled as a total and adds up the rows above it."""
    last = [column.values[column.codes[-1]] for column in sheet.columns]
    if len(sheet.index) < 3 or not any(isinstance(cell, str) and is_total(cell) for cell in last):
        return sheet
    agrees = []
    for column in sheet.columns:
        numbers = np.array([as_number(label) for label in column.labels], float)[column.codes]
        if not np.isnan(numbers[-1]):
            agrees.append(np.isclose(numbers[-1], np.nansum(numbers[:-1])))
    if not agrees or not all(agrees):
        return sheet
    sheet.notes.append(f"Left out the totals at {sheet.place(len(sheet.index) - 1)}.")
    return sheet.take(np.arange(len(sheet.index) - 1))


def read_ids(column: Column, sheet: Sheet) -> pd.Index:
    """The IDs, as integers only where that loses nothing: 007 stays text."""
    if sheet.lines is None:
        distinct = pd.Index(column.values)
    elif all(map(_PLAIN_INTEGER.fullmatch, column.labels)):
        distinct = pd.Index(np.array(column.labels, dtype=np.int64))
    else:
        distinct = pd.Index([label or None for label in column.labels])
    ids = distinct.take(column.codes).rename(column.name or None)
    if ids.has_duplicates:
        repeated = listing(ids[ids.duplicated()].unique())
        said = "repeat; each row counts as a different person."
        sheet.notes.append(PrivateNote(f"The IDs {repeated} {said}", f"Some IDs {said}"))
    return ids


def read_group(column: Column, sheet: Sheet) -> pd.api.extensions.ExtensionArray:
    """A column that describes people, with 'Female' and 'female' as one group."""
    if sheet.lines is None:
        return pd.Index(column.values).take(column.codes).array
    labels = ["" if label.casefold() in BLANK_WORDS else label for label in column.labels]
    if all(map(_PLAIN_NUMBER.fullmatch, filter(None, labels))):
        return pd.Index(pd.to_numeric(labels)).take(column.codes).array
    usual: dict[str, str] = {}
    if not column.is_unique:
        for code in np.argsort(-np.bincount(column.codes, minlength=len(labels)), kind="stable"):
            if len(labels[code]) > 2 and as_number(labels[code]) is None:
                labels[code] = usual.setdefault(spelling(labels[code]), labels[code])
    pairs = zip(column.labels, labels, strict=True)
    if respelled := [typed for typed, label in pairs if label and typed != label]:
        values = listing(respelled), "some values"
        said = (f"In {column.name!r}, gave {which} the usual spelling." for which in values)
        sheet.notes.append(PrivateNote(*said))
    return pd.Index([label or None for label in labels]).take(column.codes).array


def read_whole_counts(column: Column, sheet: Sheet, answered: np.ndarray) -> np.ndarray:
    """How many people each row stands for; only a row without answers may have no count."""
    counts = read_counts([column], sheet)[:, 0]
    counts[np.isnan(counts) & ~answered] = 0
    faulty = (counts != np.round(counts)) | (counts > _LARGEST_COUNT)
    if faulty.any():
        row = int(faulty.argmax())
        raise DataError(
            f"Column {column.name!r} has {column.labels[column.codes[row]] or 'a blank'} at "
            f"{sheet.place(row)}. A count must be a whole number of people, at most "
            f"{_LARGEST_COUNT:,}; weights and proportions are not supported."
        )
    sheet.notes.append(f"Column {column.name!r} gives the number of people in each row.")
    return counts.astype(np.int64)

"""Tables for spreadsheets."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from .atomic import replacing

_FORMULA_MARKS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_SAME_IN_EVERY_MODEL = ("n", "share_right", "answered", "score", "count")


def write_csv(frame: pd.DataFrame | pd.Series, path: str | os.PathLike[str]) -> Path:
    """Write a table, with its index, as a CSV file that is safe to open in a spreadsheet.

    Text that a spreadsheet would run as a formula, such as an item named ``=1+1``, gets a leading
    apostrophe. Numbers are left alone. The file is UTF-8 with the mark that Excel needs, and a
    failed write leaves any earlier file whole.

    Parameters
    ----------
    frame
        Any table, such as ``fit.items()`` or ``fit.persons()``.
    path
        The file to write, in a folder that exists.
    """
    safe = pd.DataFrame(frame).rename(index=_as_text, columns=_as_text)
    safe = safe.rename_axis(index=_as_text, columns=_as_text)
    for at, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(at, safe.iloc[:, at].astype(object).map(_as_text).array)
    with replacing(Path(path)) as scratch:
        # Quotes keep "a;=1+1" in one cell where the spreadsheet splits at semicolons.
        safe.to_csv(scratch, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC)
    return Path(path)


def side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Several models' tables of the same rows, each column led by its model's name."""
    first = next(iter(tables.values()))
    shared = [name for name in first.columns if name in _SAME_IN_EVERY_MODEL]
    own = (table.drop(columns=shared).add_prefix(f"{name}_") for name, table in tables.items())
    return pd.concat([first[shared], *own], axis=1)


def _as_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_MARKS) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if is_formula else value

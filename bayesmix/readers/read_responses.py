"""Reading right/wrong answers from files, DataFrames and arrays."""

import os
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.limits import MAX_ITEMS, check_answer_limits
from ..data.messages import counted, listing, option
from ..data.names import as_list, position_of
from ..data.responses import MISSING, Responses, has_answer
from ..errors import DataError
from .coding import Coding, read_key, refuse_odd_options, refuse_strays
from .files import read_file
from .layout import heads_answers
from .long_form import refuse_unannounced_long_form, widen
from .people import read_group, read_ids, read_whole_counts, without_total_row
from .plain_answers import numbered_items, plain_answers
from .roles import Roles, keep_other_columns, sort_columns
from .sheet import Column, Sheet

_ROOM_FOR_GROUPS = 50


def read_responses(
    source: Any,
    *,
    items: Any = None,
    id: Any = None,
    group: Any = None,
    count: Any = None,
    person: Any = None,
    item: Any = None,
    answer: Any = None,
    missing: Any = None,
    right: Any = None,
    wrong: Any = None,
    key: Any = None,
    omitted: Literal["missing", "wrong"] = "missing",
    reverse: Any = None,
    keep: Any = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Responses:
    """Read right/wrong answers: a row a person, a row a pattern, or a row an answer.

    Parameters
    ----------
    source
        The path of a CSV, TSV, Excel, SPSS or Stata file, a DataFrame, an array, a list of
        rows, or `Responses`.
    items
        The columns that are items. By default, all that do not identify or describe people.
    id
        The column that identifies people. By default an evident ID column, or the index.
    group
        One or several columns that describe people.
    count
        The column that says how many people each row stands for. By default, one named
        ``count``, ``freq`` or ``frequency``.
    person, item, answer
        The three columns of long form.
    missing
        One or several codes for no answer, besides blanks, ``NA``, ``NaN`` and ``.``.
    right, wrong
        One or several values that mean right and wrong, in place of 1 and 0.
    key
        The right option of each item: a mapping, a sequence in item order, or the path of a
        file with columns ``item`` and ``key``.
    omitted
        Whether a gap stays ``"missing"`` or is scored ``"wrong"``.
    reverse
        One or several items whose right and wrong answers change places.
    keep
        One or several items to analyse as they are, even if they run against the rest.
    header
        Whether a file's first row holds names. By default, judged from the rows below it.
    sheet
        The name, or position from 0, of a workbook's sheet.
    sep, decimal, encoding
        A text file's separator, decimal mark and encoding (UTF-8 by default).

    Returns
    -------
    Responses
        The answers in their own row order. Its ``notes`` say what reading did.

    Raises
    ------
    DataError
        If the data cannot be read, or could be read in ways that change the result.

    Examples
    --------
    >>> read_responses([[2, 1, 9], [1, 2, 2]], right=2, wrong=1, missing=9).answers.tolist()
    [[1, 0, -1], [0, 1, 1]]
    """
    if omitted not in ("missing", "wrong"):
        raise DataError(f"{option('omitted', ...)} is 'missing' or 'wrong', not {omitted!r}.")
    finish = partial(_finish, omitted=omitted, reverse=reverse, keep=keep)
    is_long = any(name is not None for name in (person, item, answer))
    recoded = is_long or any(v is not None for v in (id, group, count, missing, right, wrong, key))
    if isinstance(source, str | os.PathLike):
        rule = partial(_has_header, header, check_width=items is None and not is_long)
        columns = read_file(
            source, header=rule, sheet=sheet, sep=sep, encoding=encoding, decimal=decimal
        )
    elif any(value is not None for value in (header, sheet, sep, decimal, encoding)):
        raise DataError("header=, sheet=, sep=, decimal= and encoding= apply only to files.")
    elif isinstance(source, Responses):
        if recoded:
            raise DataError(
                "These answers have been read already, so only items=, omitted=, reverse= and "
                "keep= apply. Give the other options with the original file or DataFrame."
            )
        chosen = _keyed(source if items is None else source.select(items), reverse, keep)
        return _score_gaps_wrong(chosen) if omitted == "wrong" else chosen
    else:
        data = _as_grid(source)
        if not recoded and items is None and (found := plain_answers(data)):
            ids = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(data))
            counts = np.ones(len(data), np.int64)
            return finish(Responses(*found, counts, ids, pd.DataFrame(index=ids)))
        columns = _as_sheet(data)

    coding = Coding.of(right, wrong, missing)
    if key is not None:
        if right is not None:
            raise DataError("Give either key= (--key) or right= (--right), not both.")
        key = read_key(key, encoding)
    if not is_long:
        columns = without_total_row(columns)
        roles = _wide_roles(columns, items, id, group, count, coding, key)
    elif id is not None or count is not None:
        raise DataError("id= and count= (--id, --count) do not apply to long form.")
    else:
        columns, roles = widen(columns, person, item, answer, group, items)
    answers = _score(columns, roles.items, coding, key, also_wrong=wrong)
    return finish(_assemble(answers, columns, roles))


def _has_header(
    header: bool | None, first: list[str], below: list[list[str]], check_width: bool
) -> bool:
    # A file that is far too wide is refused from its first lines, before the rest is read.
    if check_width and sum(map(bool, first)) > MAX_ITEMS + _ROOM_FOR_GROUPS:
        check_answer_limits(len(below), sum(map(bool, first)))
    return heads_answers(first, below) if header is None else header


def _as_grid(source: Any) -> np.ndarray | pd.DataFrame:
    if isinstance(source, dict):
        try:
            source = pd.DataFrame(source)
        except ValueError:
            raise DataError("Give each item a list of answers, all of one length.") from None
    elif isinstance(source, np.ma.MaskedArray):
        source = np.where(np.ma.getmaskarray(source), np.nan, source.data)
    elif hasattr(source, "to_pandas") and getattr(source, "ndim", 2) == 2:
        source = source.to_pandas()
    if not isinstance(source, pd.DataFrame):
        kind = type(source).__name__
        try:
            source = np.asarray(source)
        except ValueError:
            raise DataError("The rows differ in length. Use None for a missing answer.") from None
        if source.ndim != 2:
            raise DataError(
                "Answers need two dimensions, a row a person and a column an item, but this "
                f"{kind} has {source.ndim}. Give a path, a DataFrame, an array or a list of rows."
            )
    if not source.size:
        raise DataError(f"There are no answers: the data have shape {source.shape}.")
    return source


def _as_sheet(data: np.ndarray | pd.DataFrame) -> Sheet:
    if isinstance(data, pd.DataFrame):
        sheet = Sheet.of(data)
        # A categorical column may list values that nobody gave.
        sheet.columns = [c.take(np.arange(len(data))) if c.ordered else c for c in sheet.columns]
        return sheet
    check_answer_limits(*data.shape)
    columns = list(map(Column.of, numbered_items(data.shape[1]), data.T, strict=True))
    return Sheet(columns, pd.RangeIndex(len(data)))


def _wide_roles(
    sheet: Sheet, items: Any, id: Any, group: Any, count: Any, coding: Coding, key: Any
) -> Roles:
    if not sheet.has_header:
        for column, name in zip(sheet.columns, numbered_items(len(sheet.columns)), strict=True):
            column.name = name
        sheet.notes.append("The file has no header, so its columns are item1, item2 and so on.")
    roles = Roles(
        items=[sheet.find(name, "items") for name in as_list(items)],
        groups=[sheet.find(name, "group") for name in as_list(group)],
        id=None if id is None else sheet.find(id, "id"),
    )
    roles.count = sheet.count_column(count, skip=[c for c in sheet.columns if roles.has(c)])
    named = [c for c in (*roles.items, *roles.groups, roles.id, roles.count) if c is not None]
    if twice := [column.name for column, times in Counter(named).items() if times > 1]:
        raise DataError(f"The options name {listing(twice)} twice. Give each column one role.")
    if items is not None:
        keep_other_columns(sheet, roles, coding)
        return roles
    refuse_unannounced_long_form(sheet)
    if isinstance(key, dict):
        keyed = {sheet.find(name, "key") for name in key}
        roles.items = [c for c in sheet.columns if c in keyed and not roles.has(c)]
    sort_columns(sheet, roles, coding, keyed=key is not None)
    return roles


def _score(
    sheet: Sheet, items: list[Column], coding: Coding, key: Any, also_wrong: Any
) -> np.ndarray:
    if not items:
        raise DataError(
            f"No column holds answers: the columns are {listing(c.name for c in sheet.columns)}. "
            f"Name the items with {option('items', ...)}."
        )
    check_answer_limits(len(sheet.index), len(items))
    if twice := [name for name, times in Counter(c.name for c in items).items() if times > 1]:
        raise DataError(f"More than one column is named {listing(twice)}. Rename or remove one.")
    if key is None:
        refuse_strays(items, coding, sheet)
        codings = [coding] * len(items)
    else:
        codings = coding.keyed([column.name for column in items], key)
        refuse_odd_options(items, codings, sheet, also_wrong)
    answers = np.empty((len(items), len(sheet.index)), np.int8)
    for row, column, item_coding in zip(answers, items, codings, strict=True):
        row[:] = item_coding.score(column)
    return np.ascontiguousarray(answers.T)


def _assemble(answers: np.ndarray, sheet: Sheet, roles: Roles) -> Responses:
    ids = sheet.index if roles.id is None else read_ids(roles.id, sheet)
    groups = {column.name: read_group(column, sheet) for column in roles.groups}
    counts = np.ones(len(answers), np.int64)
    if roles.count is not None:
        counts = read_whole_counts(roles.count, sheet, has_answer(answers))
    names = tuple(column.name for column in roles.items)
    frame = pd.DataFrame(groups, index=ids)
    return Responses(answers, names, counts, ids, frame, notes=tuple(sheet.notes))


def _keyed(data: Responses, reverse: Any, keep: Any) -> Responses:
    if keep is not None:
        kept = (data.items[position_of(name, data.items, "keep")] for name in as_list(keep))
        data = replace(data, kept=(*data.kept, *kept))
    turned = sorted({position_of(name, data.items, "reverse") for name in as_list(reverse)})
    if not turned:
        return data
    answers = data.answers.copy()
    answers[:, turned] ^= answers[:, turned] != MISSING
    names = [data.items[at] for at in turned]
    notes = *data.notes, f"Turned round {listing(names, len(names))}."
    in_all = tuple(name for name in data.items if (name in names) != (name in data.turned))
    return replace(data, answers=answers, notes=notes, turned=in_all)


def _finish(data: Responses, omitted: str, reverse: Any, keep: Any) -> Responses:
    data = _keyed(data, reverse, keep)
    if data.answers.min() != MISSING:
        return data
    if n_silent := int((~has_answer(data.answers)).sum()):
        note = f"No answers in {counted(n_silent, 'row')}, kept in place but not counted in N."
        data = replace(data, notes=(*data.notes, note))
    return _score_gaps_wrong(data) if omitted == "wrong" else data


def _score_gaps_wrong(data: Responses) -> Responses:
    if not data.has_gaps:
        return data
    answers = np.maximum(data.answers, 0)
    answers[~has_answer(data.answers)] = MISSING
    note = f"Scored {counted(data.n_missing, 'omitted answer')} as wrong."
    return replace(data, answers=answers, notes=(*data.notes, note))

"""Answers given one to a row: person, item, answer."""

from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import name_words
from ..data.limits import check_answer_limits
from ..data.messages import listing, option
from ..data.names import as_list
from ..errors import DataError
from .roles import Roles, is_id_name
from .sheet import Column, Sheet

_ITEM_NAMES = {"item", "item id", "itemid", "item name", "question", "question id", "task"}


def widen(
    sheet: Sheet, person: Any, item: Any, answer: Any, group: Any, items: Any
) -> tuple[Sheet, Roles]:
    """A row for each person and a column for each item, both in order of first appearance."""
    if person is None or item is None or answer is None:
        raise DataError(
            "Long form needs all of person=, item= and answer= (--person, --item, --answer). "
            f"To choose among the columns of wide data, use {option('items', ...)}."
        )
    who, what = sheet.find(person, "person"), sheet.find(item, "item")
    answers = sheet.find(answer, "answer")
    if len({who, what, answers}) < 3:
        raise DataError("person=, item= and answer= must name three different columns.")
    rows, people = _in_order(who, sheet)
    positions, names = _in_order(what, sheet)
    check_answer_limits(len(people), len(names) if items is None else len(as_list(items)))
    cells = pd.Index(rows * len(names) + positions)
    if cells.has_duplicates:
        row = int(cells.duplicated().argmax())
        raise DataError(
            f"Person {people[rows[row]]!r} answers item {names[positions[row]]!r} a second time "
            f"at {sheet.place(row)}. Keep one answer for each person and item."
        )
    first_rows = np.unique(rows, return_index=True)[1]
    roles = Roles(id=who.take(first_rows))
    values = [*answers.values, None]
    by_item = pd.Series(positions).groupby(positions).indices
    for position, name in enumerate(names):
        codes = np.full(len(people), len(values) - 1, np.min_scalar_type(len(values)))
        codes[rows[by_item[position]]] = answers.codes[by_item[position]]
        roles.items.append(Column(name, codes, values).take(np.arange(len(people))))

    asked = [sheet.find(name, "group") for name in as_list(group)]
    for column in [c for c in sheet.columns if c not in (who, what, answers) and c.name]:
        labels = pd.factorize(np.array(column.labels, dtype=object))[0][column.codes]
        varies = labels != labels[first_rows][rows]
        if not varies.any():
            roles.groups.append(column.take(first_rows))
        elif column in asked:
            raise DataError(
                f"Group {column.name!r} changes within person {people[rows[varies.argmax()]]!r}. "
                "Give each person one value."
            )
        else:
            sheet.notes.append(f"Ignored column {column.name!r}, which varies within people.")
    if roles.groups:
        sheet.notes.append(f"Kept {listing(c.name for c in roles.groups)} as groups.")
    lines = None if sheet.lines is None else sheet.lines[first_rows]
    wide = Sheet(list(roles.items), pd.Index(people), lines, notes=sheet.notes, row_noun="person")
    if items is not None:
        roles.items = [wide.find(name, "items") for name in as_list(items)]
    return wide, roles


def refuse_unannounced_long_form(sheet: Sheet) -> None:
    """Show the options for data that have a column of people and a column of item names."""
    people = [c for c in sheet.columns if is_id_name(c.name) and not c.is_unique]
    items = [c for c in sheet.columns if name_words(c.name) in _ITEM_NAMES and len(c.filled) > 2]
    rest = [c for c in sheet.columns if c not in people + items]
    if people and items and rest:
        raise DataError(
            f"These data look like one answer a row. Pass {option('person', people[0].name)}, "
            f"{option('item', items[0].name)} and {option('answer', rest[-1].name)}."
        )


def _in_order(column: Column, sheet: Sheet) -> tuple[np.ndarray, list[str]]:
    if column.is_blank.any():
        raise DataError(
            f"Column {column.name!r} is blank at {sheet.place(column.first_row(''))}. "
            "Every row needs a person and an item."
        )
    merged, labels = pd.factorize(np.array(column.labels, dtype=object))
    codes, order = pd.factorize(merged[column.codes])
    return codes.astype(np.int64), labels[order].tolist()

"""The two groups that a DIF analysis compares."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import as_text
from ..data.messages import listing, option
from ..data.names import column_name, position_of
from ..data.responses import Responses
from ..errors import DataError
from ..readers.read_responses import read_responses

NO_GROUP = -1


def read_with_group(data: Any, group: Any, items: Any) -> tuple[Responses, pd.Series]:
    """The answers, and each row's group under the column's name."""
    if group is None:
        raise DataError(f"Name the column that holds the two groups, with {option('group', ...)}.")
    if _is_column_of(data, group):
        group = column_name(group.name)
    if np.ndim(group) > 0:
        responses = read_responses(data, items=items)
        labels = _given_labels(group, data, len(responses.answers))
        return _without_copies(responses, labels), labels
    if not isinstance(data, Responses):
        responses = read_responses(data, items=items, group=group)
        return responses, responses.groups.iloc[:, 0]
    if group in data.items:
        raise DataError(
            f"{group!r} was read as an item. Read the answers again with {option('group', group)}."
        )
    column = position_of(group, tuple(data.groups.columns), "group")
    return read_responses(data, items=items), data.groups.iloc[:, column]


def two_groups(
    labels: pd.Series, counts: np.ndarray, reference: Any
) -> tuple[np.ndarray, tuple[str, str]]:
    """0 for each row of the reference group and 1 for the focal group, and their names."""
    codes, distinct = pd.factorize(labels)
    texts = np.array([*map(as_text, distinct), ""])[codes]
    sizes = pd.Series(counts).groupby(texts).sum().drop("", errors="ignore")
    names = sizes[sizes > 0].sort_values(ascending=False, kind="stable").index.tolist()
    if len(names) != 2:
        raise DataError(
            f"DIF compares exactly two groups, and {labels.name!r} has {len(names)} among the "
            f"people with answers: {listing(names) or 'none'}. Choose another column, or leave "
            "the group blank for everyone outside the two that you want to compare."
        )
    if reference is not None and as_text(reference) not in names:
        raise DataError(f"The reference group is one of {listing(names)}, not {reference!r}.")
    first, second = names[::-1] if as_text(reference) == names[1] else names
    return np.select([texts == first, texts == second], [0, 1], NO_GROUP), (first, second)


def _is_column_of(data: Any, group: Any) -> bool:
    is_labelled = isinstance(group, pd.Series) and isinstance(data, pd.DataFrame)
    return is_labelled and group.equals(data.get(group.name))


def _without_copies(responses: Responses, labels: pd.Series) -> Responses:
    """Set aside an item that only repeats the groups: in the total score it would make DIF."""
    codes = pd.factorize(labels)[0]
    answers, codes = responses.answers[codes >= 0], codes[codes >= 0, None]
    is_copy = (answers == codes).all(axis=0) | (answers == 1 - codes).all(axis=0)
    if is_copy.all() or not is_copy.any():
        return responses
    items = np.array(responses.items)
    reasons = dict.fromkeys(items[is_copy].tolist(), "it only repeats the groups")
    return replace(responses.select(items[~is_copy]), set_aside=responses.set_aside | reasons)


def _given_labels(group: Any, data: Any, n_rows: int) -> pd.Series:
    if np.shape(group) != (n_rows,):
        raise DataError(
            f"group is a column's name, or a label for each of the {n_rows:,} rows, but this one "
            f"has shape {np.shape(group)}."
        )
    labels = pd.Series(group, name=getattr(group, "name", None) or "group")
    is_labelled = isinstance(group, pd.Series) and isinstance(data, pd.DataFrame)
    if is_labelled and labels.index.is_unique and data.index.isin(labels.index).all():
        return labels.loc[data.index]
    return labels

"""Telling items from the columns that identify or describe people."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import pandas as pd

from ..data.cell_text import as_code, as_number, name_words
from ..data.messages import listing, option
from ..errors import DataError
from .coding import Coding
from .layout import is_numbering
from .sheet import Column, Sheet, is_count_name

_PERSON = "person|student|subject|subj|participant|respondent|examinee|candidate|pupil|patient"
_ID_NAME = re.compile(
    rf"(({_PERSON}|user|case|record|row|response) ?)?(id|no|nr|num|number|code|name)"
    rf"|(id ?)?({_PERSON})|id ?stud|[psu]id|uuid|case|row|index|identifier"
)
_BACKGROUND_NAME = re.compile(
    r"(.+ )?(sex|gender|female|male|group|grp|treatment|treated|cohort|id)( \D+)?"
    r"|(is )?(wom[ae]n|m[ae]n|girl|boy|treat|trt|control|condition|arm|age|grade|class|school"
    r"|site|country|region|language|race|ethnicity|minority|ses|ell|esl|iep|focal|booklet|form"
    r"|version|wave|year|date|time|timestamp|duration|pass|passed|consent|completed?|finished"
    r"|filter|total|sum|score|(total|sum|raw) ?score|notes?|comments?|remarks?"
    r"|geschlecht|sexe|sexo|genero|género|gruppe|groupe|grupo)"
)
_WEIGHT_NAMES = {"n", "weight", "weights", "wt", "cases", "observed"}
_ANSWER_WORDS = re.compile(r"yes|no|pass|fail|ja|nein|wahr|falsch|[yntfx+-]")


@dataclass
class Roles:
    """What each column is for."""

    items: list[Column] = field(default_factory=list)
    groups: list[Column] = field(default_factory=list)
    id: Column | None = None
    count: Column | None = None

    def has(self, column: Column) -> bool:
        """Whether the column already has a role."""
        return column in (self.id, self.count, *self.groups, *self.items)


def is_id_name(name: str) -> bool:
    """Whether a column of this name identifies people."""
    return bool(_ID_NAME.fullmatch(name_words(name)))


@lru_cache(maxsize=4096)
def may_not_be_item(name: str) -> bool:
    """Whether the name suggests something other than an item."""
    words = name_words(name)
    # N is left out: it is also the fourteenth of items lettered from A.
    is_weight = words in _WEIGHT_NAMES and name != "N"
    is_background = bool(_BACKGROUND_NAME.fullmatch(words))
    return not name or is_weight or is_background or is_id_name(name) or is_count_name(name)


def sort_columns(sheet: Sheet, roles: Roles, coding: Coding, keyed: bool) -> None:
    """Give every remaining column a role. With `keyed`, items hold options instead of scores."""
    named_items = bool(roles.items)
    options = {as_code(label) for column in roles.items for label in coding.given(column)}
    described = []
    _find_ids(sheet, roles, coding)
    for column in [column for column in sheet.columns if not roles.has(column)]:
        if _describes_people(column, coding, keyed and not named_items, options):
            column.name = column.name or f"column {sheet.columns.index(column) + 1}"
            described.append(column)
        elif named_items:
            raise DataError(
                f"Column {column.name!r} is not in the key. Add it there, keep it with "
                f"{option('group', column.name)}, or list the items with {option('items', ...)}."
            )
        else:
            _refuse_doubtful_item(column, sheet, coding)
            roles.items.append(column)
    if not roles.items:
        # Nothing reads as an answer, so let the report on stray values say what was found.
        roles.items = [column for column in described if not may_not_be_item(column.name)]
        described = [column for column in described if column not in roles.items]
    if described:
        roles.groups += described
        sheet.notes.append(f"Kept {listing(c.name for c in described)} as groups, not items.")


def keep_other_columns(sheet: Sheet, roles: Roles, coding: Coding) -> None:
    """Once the user has listed the items, find the IDs and keep the rest as groups."""
    _find_ids(sheet, roles, coding)
    for column in [column for column in sheet.columns if not roles.has(column)]:
        if column.name and all(column.name != group.name for group in roles.groups):
            roles.groups.append(column)


def _find_ids(sheet: Sheet, roles: Roles, coding: Coding) -> None:
    for column in sheet.columns:
        if roles.id is None and not roles.has(column) and _is_id(column, sheet, coding):
            roles.id = column
            sheet.notes.append(f"Took the IDs from column {column.name or 'one'!r}.")


def _is_id(column: Column, sheet: Sheet, coding: Coding) -> bool:
    if is_id_name(column.name):
        return any(coding.meaning(label) is None for label in column.filled)
    has_own_ids = not isinstance(sheet.index, pd.RangeIndex)
    if has_own_ids or column is not sheet.columns[0] or not column.is_unique:
        return False
    if len(column.filled) < 3 or (column.name and may_not_be_item(column.name)):
        return False
    if column.is_numeric:
        # Distinct numbers under any other name could be counts.
        unnamed = not column.name and sheet.has_header
        return unnamed or is_numbering(column.texts().tolist())
    return all(len(label) > 1 and coding.meaning(label) is None for label in column.filled)


def _describes_people(column: Column, coding: Coding, any_option: bool, options: set[str]) -> bool:
    given = coding.given(column)
    if name_words(column.name) in _WEIGHT_NAMES:
        return False
    if column.name and may_not_be_item(column.name):
        return not given or any(coding.meaning(label) is None for label in given)
    if any_option:
        return False
    codes = {as_code(label) for label in given}
    if not codes or codes & options or all(map(_ANSWER_WORDS.fullmatch, codes)):
        return False
    return all(coding.meaning(label) is None and as_number(label) is None for label in given)


def _refuse_doubtful_item(column: Column, sheet: Sheet, coding: Coding) -> None:
    values = listing(sorted(coding.given(column)))
    if not column.name and sheet.has_header:
        raise DataError(
            f"Column {sheet.columns.index(column) + 1} has values ({values}) but no name. "
            f"Name it in the header, or list the items with {option('items', ...)}."
        )
    if column.name and may_not_be_item(column.name):
        role = "count" if name_words(column.name) in _WEIGHT_NAMES else "group"
        raise DataError(
            f"Column {column.name!r} holds {values}, but its name suggests that it is not an "
            f"item. Pass {option(role, column.name)} if it is not, or list it among the items "
            f"with {option('items', ...)} if it is."
        )

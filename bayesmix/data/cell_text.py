"""What a single cell says, however it was typed."""

import re
import unicodedata

import numpy as np
import pandas as pd

BLANK_WORDS = frozenset({"", ".", "na", "n/a", "#n/a", "nan", "<na>", "null"})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_TOTAL = re.compile(
    r"((grand|row|column|col|sub) ?)?(totals?|sums?)|all|margin(al)?|gesamt|summe|totale|totaal"
    r"|σ|合计|合計"
)
_PADDING = " \t\r\n\x00\xa0\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


def as_text(value: object) -> str:
    """The cell as a label: trimmed, empty when absent, and ``3`` for the number 3.0."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip(_PADDING))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() else str(value)
    return str(value)


def plain(text: str) -> str:
    """Text without differences of letter case or character width."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")


def as_number(text: str) -> float | None:
    """The number that the text spells, with a decimal point or comma, if it spells one."""
    text = plain(text)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def as_code(value: object) -> str:
    """One spelling for all the ways to write a value: ``1``, ``1.0``, ``1,0`` and ``TRUE``."""
    text = plain(as_text(value))
    number = as_number(text)
    if number is not None:
        return as_text(number)
    return {"true": "1", "false": "0"}.get(text, text)


def as_typed(text: str) -> object:
    """The text as a user would write it in Python, for messages."""
    number = as_number(text)
    return int(number) if number is not None and number.is_integer() else text


def name_words(name: str) -> str:
    """A column name as lower-case words: ``StudentID`` and ``student_id`` give ``student id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", plain(spaced)))


def is_total(label: str) -> bool:
    """Whether the label names a sum of categories."""
    return bool(_TOTAL.fullmatch(name_words(label)))


def spelling(label: str) -> str:
    """A label without differences of letter case, number format or a final period."""
    # 1.1 and 1.10 may be different categories, so only whole numbers are respelled.
    number = as_number(label)
    if number is not None and not number.is_integer():
        return label
    return " ".join(as_code(label).split()).removesuffix(".")

"""Figures and phrases, written the same way in every summary."""

import math
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeGuard

import pandas as pd

from ...data.messages import PrivateNote, counted, listing
from ...data.responses import Responses, keying_remedy
from .audience import advice, audience
from .document import TextTable

WITHHELD = "withheld"
_SPELLED_OUT = {"LSM": "the mastery model (LSM)", "the mixture": "the mixture"}
_BRIEF_ROWS = 12


def number(value: Any, digits: int = 2) -> str:
    """Empty if there is no value; the caller gives the reason."""
    if pd.isna(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.2e}" if abs(value) >= 1e9 else f"{value:z,.{digits}f}"


def percent(share: float, digits: int = 1) -> str:
    return "" if pd.isna(share) else f"{share:z.{digits}%}"


def level(ci_prob: float) -> str:
    return f"{100 * ci_prob:g}%"


def misfit(share: float, is_bound: bool) -> str:
    """A value of π*."""
    return f"at least {percent(share)}" if is_bound else percent(share)


def span(limits: Any, prefix: str = "") -> str:
    """An interval of shares."""
    return f"{percent(limits[f'{prefix}lower'])} to {percent(limits[f'{prefix}upper'])}"


def exact_p(p: Any) -> str:
    return "" if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def the_model(label: str) -> str:
    return _SPELLED_OUT.get(label, f"the {label} model")


def opening(text: str) -> str:
    """Start a sentence."""
    return text[:1].upper() + text[1:]


def joined(parts: Iterable[str]) -> str:
    *rest, last = parts
    return f"{', '.join(rest)} and {last}" if rest else last


def when(condition: object, text: str) -> str:
    return text if condition else ""


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def people(n_people: float) -> str:
    return counted(round(n_people), "person", "people")


def has_items(data: Any) -> TypeGuard[Responses]:
    return isinstance(data, Responses)


def data_size(data: Any) -> str:
    if has_items(data):
        gaps = f", with {counted(data.n_missing, 'missing answer')}" if data.has_gaps else ""
        return f"the answers of {people(data.n_people)} to {counted(data.n_items, 'item')}{gaps}"
    shape = " × ".join(map(str, data.counts.shape))
    content = people(data.n_people) if data.is_counts else "proportions or weights"
    return f"a {shape} table of {content} ({' by '.join(map(str, data.counts.dims))})"


def part_used(n_people: float, n_items: int, data: Any) -> str:
    is_all = (round(n_people), n_items) == (data.n_people, data.n_items)
    return when(not is_all, f"To save time, this uses {people(n_people)} and {n_items} items.")


def set_aside_notes(set_aside: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for item, reason in set_aside.items():
        by_reason.setdefault(reason, []).append(item)
    return [
        f"Set aside, because {reason}: {listing(items, len(items))}."
        for reason, items in by_reason.items()
    ]


def opposed_note(
    opposed: Sequence[str], set_aside: Collection[str], kept: Sequence[str] = ()
) -> str:
    """The items that run against the rest, which a reader must hear of before any evidence."""

    def run_against(items: list[str]) -> str:
        return (
            f"{listing(items, 20)} {'runs' if len(items) == 1 else 'run'} against the other items"
        )

    gone = [item for item in opposed if item in set_aside]
    staying = [item for item in opposed if item not in set_aside]
    undecided = [item for item in opposed if item not in kept]
    return sentences(
        when(gone, f"Set aside: {run_against(gone)}, as a reversed or mis-keyed item would."),
        when(staying, f"Kept, though it may sway the result: {run_against(staying)}."),
        when(undecided, _keying_advice(undecided)),
    )


def _keying_advice(items: list[str]) -> str:
    them, typed = "it" if len(items) == 1 else "them", shlex.quote(",".join(items))
    at_shell = f"Turn {them} round with --reverse {typed}, or keep {them} with --keep {typed}."
    return advice(keying_remedy(items), f"Check the key. {at_shell}", "Check the key.")


def opposed_in(data: Any) -> str:
    return opposed_note(data.opposed, data.set_aside, data.kept) if has_items(data) else ""


def reading_notes(notes: Iterable[str]) -> list[str]:
    """A page is for handing on, so it names no person."""
    return [n.public if audience() == "page" and isinstance(n, PrivateNote) else n for n in notes]


def brief_table(
    rows: Sequence[Mapping[str, str]], words: Sequence[str], full: bool, source: str, note: str = ""
) -> TextTable:
    """A table that, unless `full`, stops after a screenful and says where the rest is."""
    if full or len(rows) <= 2 * _BRIEF_ROWS:
        return TextTable(rows, words, note)
    where = advice(source, "--details")
    rest = f"These are the first {_BRIEF_ROWS} of {len(rows):,} rows; {where} has them all."
    return TextTable(rows[:_BRIEF_ROWS], words, sentences(rest, note))

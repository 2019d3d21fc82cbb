"""A lower bound on π*, in words."""

import pandas as pd

from ...results.pi_star_bound import BoundRecord, BoundsRecord
from .document import Bullets, Document, Section, TextTable
from .pi_star import cannot_show_small
from .words import (
    joined,
    level,
    number,
    opening,
    opposed_in,
    part_used,
    percent,
    sentences,
    set_aside_notes,
    the_model,
    when,
)

CAUTION = (
    "On a test of this length π* can only be bounded. It may be far higher, so a small bound does "
    "not show that a model fits, and bounds do not rank models."
)
_ITEMS_NOTE = (
    "The items that do most to make their patterns too common, and how often they get each right. "
    "In brackets is the share among everyone whom the fit expects."
)
_SHOWN, _LONGEST_PATTERN = 5, 50


def _limit(bound: BoundRecord, ci_prob: float) -> str:
    """Whole percents, rounded down so that "at least" holds. Empty if that leaves nothing."""
    whole = int(100 * bound.seen(ci_prob=ci_prob)["at_least"])
    return when(whole, f"at least {whole}%")


def in_brief(bound: BoundRecord, ci_prob: float) -> str:
    return _limit(bound, ci_prob) or "no clear bound"


def meaning(bound: BoundRecord, ci_prob: float) -> str:
    if limit := _limit(bound, ci_prob):
        return f"{opening(the_model(bound.label))} cannot describe {limit} of people."
    return f"For {the_model(bound.label)}, the lower bound on π* is under 1%."


def how_seen(bound: BoundRecord, ci_prob: float) -> str:
    seen = bound.seen(ci_prob=ci_prob)
    return when(
        _limit(bound, ci_prob),
        f"At its most favourable, it puts {percent(seen['expected'], 0)} of people on answer "
        f"patterns where {percent(seen['found'])} are found, and the {level(ci_prob)} limit allows "
        "for chance.",
    )


def account(bound: BoundRecord, ci_prob: float) -> str:
    items = joined(bound.items.index[:3])
    involved = when(_limit(bound, ci_prob), f"The ordinary fit errs most on {items}.")
    return sentences(meaning(bound, ci_prob), how_seen(bound, ci_prob), involved)


def basis(bound: BoundRecord) -> str:
    return sentences(CAUTION, part_used(bound.n_people, bound.n_items, bound.data))


def describe(bound: BoundRecord, full: bool) -> Document:
    return Document(
        meaning(bound, 0.95),
        Section("", opposed_in(bound.data), how_seen(bound, 0.95), basis(bound)),
        *([_missing(bound, full)] if _limit(bound, 0.95) else []),
        Section("Notes", Bullets(set_aside_notes(bound.set_aside))),
    )


def describe_several(result: BoundsRecord, full: bool) -> Document:
    bounds, ci_prob = list(result.bounds.values()), result.settings["ci_prob"]
    tolerance = result.settings["tolerance"]
    notes = [*set_aside_notes(bounds[0].set_aside), f"Seed: {result.settings['seed']}."]
    return Document(
        sentences(*(meaning(bound, ci_prob) for bound in bounds)),
        Section("", opposed_in(bounds[0].data), basis(bounds[0])),
        Section("How it was seen", Bullets([account(bound, ci_prob) for bound in bounds])),
        Section("Is the misfit small enough?", cannot_show_small(tolerance) if tolerance else ""),
        Section("Notes", Bullets(notes)),
    )


def _against_all(row: pd.Series, half: str) -> str:
    missing, everyone = (percent(row[f"{half}_{whom}"], 0) for whom in ("missing", "all"))
    return when(missing, f"{missing} ({everyone})")


def _missing(bound: BoundRecord, full: bool) -> Section:
    items = [
        {
            "Item": str(name),
            "Part in the excess": percent(row["part"], 0),
            "Low scorers right": _against_all(row, "low"),
            "High scorers right": _against_all(row, "high"),
        }
        for name, row in bound.items.head(len(bound.items) if full else _SHOWN).iterrows()
    ]
    patterns = [
        {
            "Pattern": str(pattern),
            "Score": number(row["score"], 0),
            "Times too common": number(row["times_too_common"], 1),
        }
        for pattern, row in bound.patterns.head(_SHOWN).iterrows()
        if bound.n_items <= _LONGEST_PATTERN
    ]
    return Section(
        "The people whom the ordinary fit expects, and who are missing",
        TextTable(items, ["Item"], _ITEMS_NOTE),
        TextTable(
            patterns, ["Pattern"], "The commonest of those patterns, set against richer models."
        ),
    )

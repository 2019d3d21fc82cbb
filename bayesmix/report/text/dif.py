"""Differential item functioning: which items treat two groups differently, and by how much."""

import pandas as pd

from ...data.messages import listing
from ...results.dif import DifRecord
from .document import Bullets, Document, Section
from .notes import worded
from .words import (
    WITHHELD,
    brief_table,
    exact_p,
    level,
    number,
    opposed_note,
    people,
    percent,
    reading_notes,
    sentences,
    set_aside_notes,
    span,
    when,
)


def describe(result: DifRecord, full: bool) -> Document:
    table, settings = result.table, result.settings
    reference, focal = settings["reference"], settings["focal"]
    basis = (
        f"People with the same total score are compared across {settings['group']!r}: "
        f"{people(settings['n_reference'])} in {reference!r} and {settings['n_focal']:,} in "
        f"{focal!r}. π* is the share of them that must be set aside for an item to work alike in "
        "both groups."
    )
    size_note = (
        "The estimate is biased upward. Balanced is π* if the groups were equally large, and gain "
        "is how much of π* one common odds ratio explains"
        + ("." if settings["posterior"] else "; with no posterior drawn, both are estimates too.")
    )
    direction_note = (
        f"An odds ratio above 1 favours {reference!r}. The first minimises π; MH is "
        "Mantel-Haenszel, and the trend is of the groups' difference over scores; neither p "
        "allows for testing many items. One strongly biased item "
        "shifts the total score, and so can make the others lean the opposite way: remove the "
        "worst and run again."
    )
    gone = set(settings["opposed"]) - set(table.index)
    sizes = [_size_row(str(item), row, settings) for item, row in table.iterrows()]
    directions = [_direction_row(str(item), row) for item, row in table.iterrows()]
    return Document(
        _headline(result),
        Section("", opposed_note(settings["opposed"], gone), basis),
        Section(
            "How much, clearest first",
            brief_table(sizes, ["Item", "Flagged"], full, ".table", size_note),
        ),
        Section(
            "In whose favour", brief_table(directions, ["Item"], full, ".table", direction_note)
        ),
        Section("Notes", Bullets([*notes(result), f"Seed: {settings['seed']}."])),
    )


def notes(result: DifRecord) -> list[str]:
    read = reading_notes(result.reading_notes)
    return [*read, *set_aside_notes(result.set_aside), *map(worded, result.findings)]


def _headline(result: DifRecord) -> str:
    table = result.table
    flagged, n_failed = table.index[table["flagged"]], int((table["problem"] != "").sum())
    caveat = when(n_failed, f"{n_failed} could not be fully judged.")
    if flagged.empty:
        return sentences("No item clearly works differently in the two groups.", caveat)
    verb = "works" if len(flagged) == 1 else "work"
    return sentences(
        f"{len(flagged)} of {len(table)} items {verb} differently in the two groups, for people of "
        f"equal score: {listing(flagged)}.",
        caveat,
    )


def _size_row(item: str, row: pd.Series, settings: dict) -> dict[str, str]:
    shown = {"Item": item, "Flagged": when(row["flagged"], "yes")}
    part = "median" if settings["posterior"] else "estimate"
    if pd.isna(row["no_dif_estimate"]):
        return shown | {"Estimate": "too few scores"}
    if settings["posterior"]:
        shown["π* (posterior)"] = percent(row["no_dif_median"]) or WITHHELD
        interval = span(row, "no_dif_") if row["reliable"] else "unreliable"
        shown[f"{level(settings['ci_prob'])} interval"] = interval
    return shown | {
        "Estimate": percent(row["no_dif_estimate"]),
        "Balanced": percent(row[f"balanced_{part}"]) or WITHHELD,
        "Gain": percent(row[f"gain_{part}"]) or WITHHELD,
    }


def _direction_row(item: str, row: pd.Series) -> dict[str, str]:
    return {
        "Item": item,
        "Odds ratio": number(row["odds_ratio"]) or "undefined",
        "MH odds ratio": number(row["mh_odds_ratio"]) or "undefined",
        "MH p": exact_p(row["mh_p"]) or "undefined",
        "Trend p": exact_p(row["trend_p"]),
        "Most misfit at scores": str(row["residual_level"]),
    }

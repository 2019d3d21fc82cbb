"""The shape of ability, in words."""

from ...results.shape import HumpFit, ShapeRecord
from .document import Bullets, Document, Section, TextTable
from .words import (
    data_size,
    number,
    opposed_in,
    part_used,
    percent,
    reading_notes,
    sentences,
    set_aside_notes,
    when,
)

_SIDES = {
    "continuum": "One hump",
    "classes": "Two classes",
    "small_group": "A small group apart",
    "flat": "Evenly spread",
    "points": "The same, with no spread",
    "tail": "A small class or a tail",
}


def describe(shape: ShapeRecord, full: bool) -> Document:
    notes = [
        *set_aside_notes(getattr(shape.data, "set_aside", {})),
        *reading_notes(shape.data.notes),
    ]
    return Document(
        answer(shape),
        Section("", opposed_in(shape.data), f"Based on {data_size(shape.data)}. {evidence(shape)}"),
        table(shape),
        Section("Notes", Bullets(notes)),
    )


def answer(shape: ShapeRecord) -> str:
    if shape.answer == "undecided":
        return "These answers do not show whether people differ by degree or fall into classes."
    if shape.answer == "continuum":
        but = f", but for {_small_group(shape.small_group)}" if shape.small_group else ""
        return f"These answers point to a continuum: people differ by degree{but}."
    upper = shape.fits["classes"].upper_share
    return (
        "These answers point to classes: there is a real gap between an upper group, of about "
        f"{percent(upper, 0)} of people, and the rest."
    )


def evidence(shape: ShapeRecord) -> str:
    if shape.is_unrelated:
        return "The items go together too little for ability to show any shape."
    if shape.small_group and "points" in shape.fits:
        return f"There is {_small_group(shape.small_group)}. It is too small to call a class."
    side = "classes" if shape.lead > 0 else "continuum"
    lead, margin = abs(shape.lead), shape.margins[side]
    digits = 1 if abs(lead - margin) > 0.1 and lead > 0.1 else 3
    ahead = (
        "Two humps of ability fit better than one"
        if shape.lead > 0
        else "One hump of ability fits better than two"
    )
    needed = f"{'short of' if shape.answer == 'undecided' else 'past'} the {margin:.{digits}f}"
    group = shape.small_group if shape.answer != "continuum" else None
    return sentences(
        f"{ahead} by {lead:.{digits}f} in log posterior, {needed} that an answer needs.",
        f"There is a sign of {_small_group(group)}." if group else "",
        f"A class of {percent(tail.smaller_share, 0)} fits as well, but cannot be told from a tail."
        if (tail := shape.fits.get("tail"))
        else "",
    )


def table(shape: ShapeRecord) -> Section:
    rows = [
        {
            "Ability": _SIDES[side],
            "Log posterior": number(fit.log_posterior, 1),
            "Valley": percent(fit.valley, 0),
            "Upper group": when(side not in ("continuum", "flat"), percent(fit.upper_share, 0)),
            "Guess": percent(fit.guess, 0),
            "Slip": percent(fit.slip, 0),
        }
        for side, fit in shape.fits.items()
    ]
    note = sentences(
        "The valley is how far the density of ability dips between two humps: at most 15% for one "
        "hump, and at least 50% for classes. Each fit lets the items differ in slope.",
        part_used(shape.n_people, shape.n_items, shape.data),
    )
    return Section("The shape of ability", TextTable(rows, ["Ability"], note))


def _small_group(fit: HumpFit) -> str:
    where = "above" if fit.upper_share < 0.5 else "below"
    return f"a separate group of {percent(fit.smaller_share)}, far {where} the rest"

"""π* in words, for one model and for a series."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ...data.categories import category_labels
from ...results.draws import CLEAR_OF_ZERO
from ...results.pi_star import PiStarRecord, SeriesRecord
from ...results.pi_star_bound import BoundRecord
from .audience import advice
from .document import Bullets, Document, Section, TextTable
from .fit import parameter_table
from .notes import unreliable
from .words import (
    WITHHELD,
    level,
    misfit,
    number,
    opening,
    opposed_note,
    percent,
    sentences,
    set_aside_notes,
    span,
    the_model,
    when,
)

CI_PROB = 0.95
TABLES = ("lower_limit", "jackknife")
_CELLS_SHOWN = 5
_BIAS = "The estimate takes the sample at face value, so chance tends to make it too high"
_BOUND = (
    "That is coarser than the full answer patterns, so each figure is a lower bound, and a small "
    "one does not show that a model fits."
)


def needs_counts() -> str:
    return (
        "There is no interval, because the table holds proportions or weights, not counts."
    ) + advice(" Give the sample size with n= to get one.", " Give the sample size with --n.")


def meaning(index: PiStarRecord, ci_prob: float) -> str:
    """What this π* says about the data, in a sentence."""
    model = opening(the_model(index.label))
    if index.checks and not index.is_reliable:
        return unreliable(f"π* for {index.label}", index.checks)
    if index.idata is None:
        whom = "the people in this sample" if index.table.counts_people else "this table"
        return f"{model} cannot describe {misfit(index.estimate, index.is_bound)} of {whom}."
    limits = index.interval(ci_prob=ci_prob)
    share = (
        misfit(limits["median"], True) if index.is_bound else f"about {percent(limits['median'])}"
    )
    may_be_none = limits["lower"] < CLEAR_OF_ZERO
    doubt = when(may_be_none, " (the true share may be 0)")
    if may_be_none and index.is_bound:
        doubt = ", though that bound may be 0"
    return f"{model} cannot describe {share} of people{doubt}."


def in_brief(index: PiStarRecord, ci_prob: float) -> str:
    if not index.is_reliable:
        return WITHHELD
    limits = index.interval(ci_prob=ci_prob)
    if index.is_bound:  # Only the lower end of a bound's interval says anything.
        is_clear = limits["lower"] > CLEAR_OF_ZERO
        return f"at least {percent(limits['lower'])}" if is_clear else "no clear bound"
    return f"{percent(limits['median'])} ({span(limits)})"


def index_table(indices: Sequence[PiStarRecord], ci_prob: float) -> TextTable:
    rows = []
    for index in indices:
        row = {"Model": index.label}
        if index.idata is not None:
            row |= _posterior(index.interval(ci_prob=ci_prob), index.is_bound, ci_prob)
        estimate = misfit(index.estimate, index.is_bound) + when(index.is_bound, " in this sample")
        rows.append(row | {"Estimate": estimate, "Optimum": _optimum(index)})
    medians = [(i.estimate, i.interval()["median"]) for i in indices if i.is_reliable]
    bias = when(medians, f"{_estimate_note(medians)} Report the posterior.")
    return TextTable(rows, ["Model", "Optimum"], sentences(bias, _basis(indices)))


def _estimate_note(pairs: Iterable[tuple[float, float]]) -> str:
    """For each estimate with its posterior median."""
    is_above = all(estimate > median for estimate, median in pairs)
    return f"{_BIAS}." if is_above else "The estimate takes the sample at face value."


def _posterior(limits: pd.Series, is_bound: bool, ci_prob: float) -> dict[str, str]:
    interval = f"{level(ci_prob)} interval{when(is_bound, ' of the bound')}"
    if pd.isna(limits["median"]):
        return {"π* (posterior)": WITHHELD, interval: "unreliable"}
    return {"π* (posterior)": misfit(limits["median"], is_bound), interval: span(limits)}


def _optimum(index: PiStarRecord) -> str:
    return "proved" if index.is_proved else "best found"


def _basis(indices: Sequence[PiStarRecord]) -> str:
    """Which categories and people were used, and any optimum that is degenerate."""
    bases = {index.label: f"{index.categories}, using {index.people}" for index in indices}
    if len(set(bases.values())) == 1:
        lines = [f"Measured on {bases.popitem()[1]}."]
    else:
        lines = [f"For {label}, measured on {basis}." for label, basis in bases.items()]
        lines.append("Figures from different tables do not rank the models.")
    if any(index.is_bound for index in indices):
        lines.insert(len(bases) or 1, _BOUND)
    lines += [
        f"The estimate for {index.label} needs a slope of {slope:.0f}, at which ability all but "
        "fixes the answers, as on a Guttman scale. Ordinary slopes describe fewer people."
        for index in indices
        if (slope := index.degenerate_slope)
    ]
    return sentences(*lines)


def describe(index: PiStarRecord, full: bool) -> Document:
    headline = meaning(index, CI_PROB)
    if not index.table.counts_people:
        caution = needs_counts()
    elif index.idata is None:
        caution = f"{_BIAS}. A posterior{advice(', from .sample(),')} would allow for that."
    else:
        caution = ""
    definition = "π* is the smallest share that must be set aside for the model to fit the rest."
    return Document(
        headline,
        Section("", _opposed(index), sentences(definition, caution), index_table([index], CI_PROB)),
        _classical_limits(index),
        _residual(index),
        Section("The part that the model describes", _parameters(index)),
        Section("Notes", Bullets(set_aside_notes(index.set_aside))),
    )


def _opposed(index: PiStarRecord) -> str:
    return opposed_note(index.opposed, index.set_aside)


def _parameters(index: PiStarRecord) -> TextTable:
    """A distribution's few parameters are the point of its fit; longer lists are left out."""
    is_short = all(values.ndim == 0 for values in index.parameters.values())
    return parameter_table(index.parameters, None, True, "") if is_short else TextTable([])


def _classical_limits(index: PiStarRecord) -> Section:
    title = "Classical limits"
    if not index.table.counts_people:
        return Section(title)
    if not index.tables.keys() >= set(TABLES):
        return Section(title, "These take a moment: call .summary(full=True).")
    jackknife = index.tables["jackknife"]
    lines = [
        f"Rudas, Clogg and Lindsay's one-sided {level(CI_PROB)} lower limit: "
        f"{percent(index.tables['lower_limit'])}.",
        f"Jackknife: standard error {percent(jackknife['se'])}, {level(CI_PROB)} interval "
        f"{span(jackknife)}{when(index.is_bound, ' for the bound')}.",
    ]
    caution = f"Both share the estimate's upward bias, which grows with the df ({index.df} here)."
    return Section(title, Bullets(lines), caution)


def _residual(index: PiStarRecord) -> Section:
    title = "Where the misfit lies"
    if index.estimate < 1e-6:
        return Section(title)
    impossible = list(index.table.space.impossible)
    residual, observed = (
        np.delete(part.values.ravel(), impossible) for part in (index.residual, index.observed)
    )
    labels, variables = category_labels(index.table.events), index.table.space.variables
    heading = "Category" if index.table.space.of_items else f"Cell ({' | '.join(variables)})"
    rows = [
        {
            heading: labels[at],
            "Share of the misfit": percent(residual[at]),
            "Share of the sample": percent(observed[at]),
        }
        for at in np.argsort(-residual.round(9), kind="stable")[:_CELLS_SHOWN]
        if residual[at] >= 0.0005
    ]
    return Section(
        title, TextTable(rows, [heading], "The largest parts of the estimate's residual.")
    )


def describe_series(result: SeriesRecord, full: bool) -> Document:
    indices, ci_prob = list(result.indices.values()), result.settings["ci_prob"]
    is_bound, tolerance = indices[0].is_bound, result.settings["tolerance"]
    measure = "the bound on π*" if is_bound else "π*"
    rows, gains = [], []
    for at, (index, (_, row)) in enumerate(zip(indices, result.table.iterrows(), strict=True)):
        rows.append(
            {"Model": index.label, "df": number(row["df"], 0)}
            | _posterior(row, is_bound, ci_prob)
            | {"Estimate": misfit(row["estimate"], is_bound), "Optimum": _optimum(index)}
        )
        if at and pd.notna(row["gain_median"]):
            gains.append(
                f"From {indices[at - 1].label} to {index.label}, {measure} "
                f"falls by {percent(row['gain_median'])} of people ({span(row, 'gain_')})."
            )
    note = sentences(
        _estimate_note(result.table[["estimate", "median"]].to_numpy()),
        "All models share the same posterior draws.",
        _basis(indices),
    )
    notes = [*set_aside_notes(indices[0].set_aside), f"Seed: {result.settings['seed']}."]
    return Document(
        _series_headline(result, is_bound),
        Section("", _opposed(indices[0]), TextTable(rows, ["Model", "Optimum"], note)),
        Section("What each step gains", Bullets(gains)),
        Section("Is the misfit small enough?", _below(result, tolerance, is_bound)),
        Section("Notes", Bullets(notes)),
    )


def _series_headline(result: SeriesRecord, is_bound: bool) -> str:
    if not result.checks.reliable:
        return unreliable("π*", result.checks)
    shares = [
        f"{'' if is_bound else 'about '}{misfit(result.table['median'][name], is_bound)} for "
        f"{index.label}"
        for name, index in result.indices.items()
    ]
    return f"The share of people that the model cannot describe is {', '.join(shares)}."


def _below(result: SeriesRecord, tolerance: float | None, is_bound: bool) -> str | Bullets:
    if tolerance is None:
        return ""
    if is_bound:
        return cannot_show_small(tolerance)
    return Bullets(
        [
            _chance_below(index.label, result.table["p_below"][name], tolerance)
            for name, index in result.indices.items()
        ]
    )


def under_tolerance(index: PiStarRecord | BoundRecord, tolerance: float) -> str:
    """How probable it is that a π* with draws is too small to matter."""
    if index.is_bound:
        return cannot_show_small(tolerance)
    return _chance_below(index.label, index.probability_below(tolerance), tolerance)


def cannot_show_small(tolerance: float) -> str:
    return f"A lower bound cannot show that π* is under {level(tolerance)}."


def _chance_below(label: str, chance: float, tolerance: float) -> str:
    shown = number(chance) or f"{WITHHELD}, as the posterior is unreliable"
    if chance < 0.01 or chance > 0.99:
        shown = "under 0.01" if chance < 0.01 else "over 0.99"
    return f"For {label}, the probability that π* is under {level(tolerance)} is {shown}."

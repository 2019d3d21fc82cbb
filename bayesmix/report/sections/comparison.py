"""A comparison of two models: the verdict, the tests, λ and π*."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ...data.messages import listing
from ..document import Bullets, Document, Grid, Section
from ..words import (
    data_size,
    exact_p,
    joined,
    level,
    number,
    opening,
    opposed_in,
    p_value,
    reading_notes,
    sentences,
    set_aside_notes,
    unreliable,
    when,
)
from . import fit as fit_words
from . import pi_star, verdict

if TYPE_CHECKING:
    from ...api.compare_result import Comparison

_SIMULATED = (
    "A bootstrap judges each statistic against samples simulated from that model, so compare the "
    "p-values, not the statistics; ± is the error due to simulation."
)
_UNSETTLED = '"Just" marks a p-value that simulation left too near α to be sure of.'


def describe(result: "Comparison", full: bool) -> Document:
    fits = list(result.fits.values())
    estimates = [fit_words.estimates(fit, True, f"Estimates: {fit.label}") for fit in fits if full]
    return Document(
        verdict.headline(result),
        Section("", *leading_notes(result), f"Based on {data_size(fits[0].data)}."),
        verdict.why(result),
        Section("The tests", _tests(result)),
        Section("Where the data sit between the models (λ)", _lam(result)),
        _misfit(result),
        verdict.next_steps(result),
        Section("Notes", Bullets(notes(result, full))),
        *estimates,
    )


def leading_notes(result: "Comparison") -> list[str]:
    """What undermines the fits themselves, and so comes straight after the answer."""
    fits = _all_fits(result)
    told = verdict.doubts_in_headline(result)
    doubts = [
        f"{opening(fit.label)}: {doubt}"
        for fit in fits
        for doubt in fit.doubts
        if doubt not in told
    ]
    suspects = result.settings.get("suspects", ())
    suspicion = when(
        suspects,
        f"Check the key before you rely on this: {listing(suspects)} may run against the other "
        "items. These people are too few to be sure, but one such item is enough to reject Rasch.",
    )
    return [line for line in (opposed_in(fits[0].data), suspicion, *doubts) if line]


def _all_fits(result: "Comparison") -> list:
    return [*result.fits.values(), *([result.mixture] if result.mixture else [])]


def _label(result: "Comparison", name: str) -> str:
    return result.fits[name].label if name in result.fits else name


def _tests(result: "Comparison") -> Grid:
    tests = dict(zip(result.tests.index, result.tests.to_dict("records"), strict=True))
    rows = [
        {
            "Test": kind,
            "Model": _label(result, name),
            "Statistic": number(test["statistic"]),
            "df": ("" if "signed root" in test["method"] else number(test["df"], 0)) or "n/a",
            "p": p_value(test),
            "χ² p": exact_p(test.get("p_chi2")),
            "RMSEA": number(test.get("rmsea"), 3),
            "Outcome": _outcome(test, verdict.is_rejected(result, kind, name)),
        }
        for (kind, name), test in tests.items()
    ]
    methods = []
    for kind in ("relative", "absolute"):
        used = {_label(result, name): t["method"] for (k, name), t in tests.items() if k == kind}
        each = "; ".join(f"for {label}, {method}" for label, method in used.items())
        methods.append(
            f"{opening(kind)}: {each if len({*used.values()}) > 1 else used.popitem()[1]}."
        )
    note = sentences(
        f"A model passes if p is above α = {result.settings['alpha']:g}.",
        *methods,
        when("replicates" in result.tests, _SIMULATED),
        when(any(row["Outcome"].startswith("just") for row in rows), _UNSETTLED),
        when(len(rows) > 4, "The mixture's own test is no part of the verdict."),
    )
    return Grid(rows, ["Test", "Model", "Outcome"], note)


def _outcome(test: Any, is_rejected: bool) -> str:
    if pd.isna(test["p_value"]):
        return "not tested"
    if not test.get("settled", True):
        return "just rejected" if is_rejected else "just passes"
    return "rejected" if is_rejected else "passes"


def _lam(result: "Comparison") -> str:
    first, second = (fit.label for fit in result.fits.values())
    meaning = (
        f"λ is 0 at {first} and 1 at {second}, and can lie beyond either. It is a weight for "
        "prediction, not a share of people."
    )
    if pd.isna(result.lam):
        return "There is none for these data; the notes say why."
    if result.degenerate:
        return "It says nothing here, as the data lie at a limit that both models share."
    if result.mixture is not None:
        meaning += " This method fits it to the same people as the models."
    if result.diagnostics is None:
        return f"The estimate is {number(result.lam)}, with no interval drawn. {meaning}"
    if problem := result.diagnostics["problem"]["lam"]:
        return f"{unreliable('λ', problem)} {meaning}"
    lam = result.intervals().loc["lam"]
    ends = [label for end, label in enumerate((first, second)) if lam.lower <= end <= lam.upper]
    reading = ("neither model", f"{''.join(ends)} alone", "both models")[len(ends)]
    return (
        f"λ = {number(lam['median'])} ({level(result.settings['ci_prob'])} interval "
        f"{number(lam.lower)} to {number(lam.upper)}), which takes in {reading}. {meaning}"
    )


def _misfit(result: "Comparison") -> Section:
    title = "The share of people that each model cannot describe (π*)"
    if result.diagnostics is None and pd.notna(result.lam):
        return Section(
            title, "Not worked out. For π*, run again without posterior=False (--no-posterior)."
        )
    indices, ci_prob = list(result.pi_star.values()), result.settings["ci_prob"]
    if not indices:
        return Section(title, "There is none for these data; the notes say why.")
    meaning = sentences(*(pi_star.meaning(index, ci_prob) for index in indices))
    return Section(title, meaning, pi_star.index_grid(indices, ci_prob))


def notes(result: "Comparison", full: bool) -> list[str]:
    fits = _all_fits(result)
    read = reading_notes(fits[0].data_notes(), full)
    lines = [*set_aside_notes(result.set_aside), *read, *result.notes]
    for note in dict.fromkeys(note for fit in fits for note in fit.notes[len(fit.doubts) :]):
        lines.append(f"{opening(joined(fit.label for fit in fits if note in fit.notes))}: {note}")
    simulated = {
        _label(result, name): test for (_, name), test in result.tests.iterrows() if _failed(test)
    }
    if result.challenge and _failed(result.challenge):
        simulated[result.challenge["model"]] = result.challenge
    lines += [
        f"{test['failed']:.0f} of {test['failed'] + test['replicates']:,.0f} simulated samples "
        f"under {label} could not be refitted, and were left out."
        for label, test in simulated.items()
    ]
    starts = joined(f"{fit_words.starts(fit)} for {fit.label}" for fit in fits)
    lines.append(f"Starts that reached the best fit: {starts}. Seed: {result.settings['seed']}.")
    return lines


def _failed(test: Any) -> bool:
    return test.get("failed", 0) > 0

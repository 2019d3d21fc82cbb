"""A comparison of two models: the verdict, the tests, λ and π*."""

import pandas as pd

from ...results.comparison import ComparisonRecord
from ...results.findings import FitTest
from ...results.fit import FitRecord
from . import fit as fit_words
from . import pi_star, pi_star_bound, ranking, verdict
from . import shape as shape_words
from .audience import advice
from .document import Bullets, Document, Section, TextTable
from .notes import unreliable, worded
from .tests import is_near, method, outcome, p_clause, p_value
from .words import (
    data_size,
    exact_p,
    joined,
    level,
    number,
    opening,
    opposed_in,
    sentences,
    when,
)

_SIMULATED = (
    "A bootstrap judges each statistic against samples simulated from that model, so compare the "
    "p-values, not the statistics; ± is the error due to simulation."
)
_UNSETTLED = '"Just" marks a p-value that simulation left too near α to be sure of.'


def describe(result: ComparisonRecord, full: bool) -> Document:
    fits, shape, ranked = list(result.fits.values()), result.shape, result.ranking
    findings = (
        []
        if result.degenerate
        else [
            shape_words.evidence(shape) if shape else "",
            "" if ranked is None else ranking.best_model(ranked, shape.answer if shape else None),
            _lam_in_brief(result),
        ]
    )
    basis = f"Based on {data_size(fits[0].data)}. Seed: {result.settings['seed']}."
    return Document(
        verdict.headline(result),
        Section(
            "",
            *leading_notes(result),
            Bullets([*filter(None, findings), *_data_notes(result), basis]),
        ),
        Section("", _at_a_glance(result)),
        details=[
            shape_words.table(shape) if shape else Section(""),
            Section("") if ranked is None else ranking.table(ranked, fits[0].data),
            verdict.why(result),
            Section("The tests", _tests(result)),
            Section("Where the data sit between the models (λ)", _lam(result)),
            _misfit(result),
            verdict.next_steps(result),
            Section("Notes", Bullets(_fit_notes(result))),
            *(fit_words.estimates(fit, True, f"Estimates: {fit.label}") for fit in fits if full),
        ],
    )


def _at_a_glance(result: ComparisonRecord) -> TextTable:
    def tested(test: FitTest) -> str:
        return outcome(test, result.flow.alpha) + when(test.is_made, f", {p_clause(test, False)}")

    ci_prob = result.settings["ci_prob"]
    outside = {name: pi_star.in_brief(index, ci_prob) for name, index in result.indices.items()}
    outside |= {name: pi_star_bound.in_brief(own, ci_prob) for name, own in result.bounds.items()}
    rows = [
        {
            "Model": fit.label,
            "Against the other": tested(result.flow.relative[name]),
            "Against the data": tested(result.flow.absolute[name]),
            "People outside it (π*)": outside.get(name, ""),
        }
        for name, fit in result.fits.items()
    ]
    is_bound = result.bounds or any(index.is_bound for index in result.indices.values())
    note = when(is_bound, "Each π* is a lower limit. The true share may be far higher.")
    return TextTable(rows, list(rows[0]), note)


def _lam_in_brief(result: ComparisonRecord) -> str:
    first, second = (fit.label for fit in result.fits.values())
    if pd.isna(result.lam) or (result.lam_checks and not result.lam_checks.reliable):
        return when(pd.notna(result.lam), "λ is withheld, as its posterior failed its checks.")
    figure = number(result.lam)
    if result.lam_checks:
        lam = result.intervals().loc["lam"]
        limits = f"{number(lam.lower)} to {number(lam.upper)}"
        limits = f"{level(result.settings['ci_prob'])} interval {limits}"
        figure = f"{number(lam['median'])} ({limits})"
    return f"From {first} at 0 to {second} at 1, the data sit at λ = {figure}."


def leading_notes(result: ComparisonRecord) -> list[str]:
    """What undermines the fits themselves, and so comes straight after the answer."""
    fits = _all_fits(result)
    told = verdict.doubts_in_headline(result)
    doubts = [
        f"{opening(fit.label)}: {worded(doubt)}"
        for fit in fits
        for doubt in fit.unidentified
        if doubt not in told
    ]
    suspicions = (worded(note) for note in result.findings if note.kind == "suspect_items")
    return [line for line in (opposed_in(fits[0].data), *suspicions, *doubts) if line]


def _all_fits(result: ComparisonRecord) -> list[FitRecord]:
    return [*result.fits.values(), *([result.mixture] if result.mixture else [])]


def _label(result: ComparisonRecord, name: str) -> str:
    return result.fits[name].label if name in result.fits else name


def _tests(result: ComparisonRecord) -> TextTable:
    tests, alpha = result.flow.by_kind, result.flow.alpha
    rows = [
        {
            "Test": kind,
            "Model": _label(result, name),
            "Statistic": number(test.statistic),
            "df": when(test.name != "signed_root", number(test.df, 0)) or "n/a",
            "p": p_value(test),
            "χ² p": exact_p(test.p_chi2),
            "RMSEA": number(test.rmsea, 3),
            "Outcome": outcome(test, alpha),
        }
        for (kind, name), test in tests.items()
    ]
    methods = []
    for kind in ("relative", "absolute"):
        used = {_label(result, name): method(t) for (k, name), t in tests.items() if k == kind}
        each = "; ".join(f"for {label}, {how}" for label, how in used.items())
        methods.append(
            f"{opening(kind)}: {each if len({*used.values()}) > 1 else used.popitem()[1]}."
        )
    note = sentences(
        f"A model passes if p is above α = {alpha:g}.",
        *methods,
        when(result.flow.is_simulated, _SIMULATED),
        when(any(is_near(test, alpha) for test in tests.values()), _UNSETTLED),
        when(len(rows) > 4, "The mixture's own test is no part of the verdict."),
    )
    return TextTable(rows, ["Test", "Model", "Outcome"], note)


def _lam(result: ComparisonRecord) -> str:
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
    if result.lam_checks is None:
        return f"The estimate is {number(result.lam)}, with no interval drawn. {meaning}"
    if not result.lam_checks.reliable:
        return f"{unreliable('λ', result.lam_checks)} {meaning}"
    lam = result.intervals().loc["lam"]
    ends = [label for end, label in enumerate((first, second)) if lam.lower <= end <= lam.upper]
    reading = ("neither model", f"{''.join(ends)} alone", "both models")[len(ends)]
    return (
        f"λ = {number(lam['median'])} ({level(result.settings['ci_prob'])} interval "
        f"{number(lam.lower)} to {number(lam.upper)}), which takes in {reading}. {meaning}"
    )


def _misfit(result: ComparisonRecord) -> Section:
    title = "The share of people that each model cannot describe (π*)"
    if result.lam_checks is None and pd.notna(result.lam):
        again = advice(" For π*, leave out posterior=False.", " For π*, leave out --no-posterior.")
        return Section(title, f"Not worked out.{again}")
    indices, ci_prob = list(result.indices.values()), result.settings["ci_prob"]
    if bounds := list(result.bounds.values()):
        accounts = (pi_star_bound.account(bound, ci_prob) for bound in bounds)
        return Section(title, *accounts, pi_star_bound.basis(bounds[0]))
    if not indices:
        return Section(title, "There is none for these data; the notes say why.")
    meaning = sentences(*(pi_star.meaning(index, ci_prob) for index in indices))
    return Section(title, meaning, pi_star.index_table(indices, ci_prob))


def notes(result: ComparisonRecord) -> list[str]:
    return [*leading_notes(result), *_data_notes(result), *_fit_notes(result)]


def _data_notes(result: ComparisonRecord) -> list[str]:
    own = [worded(note) for note in result.findings if note.kind != "suspect_items"]
    return [*fit_words.data_notes(_all_fits(result)[0]), *own]


def _fit_notes(result: ComparisonRecord) -> list[str]:
    fits, lines = _all_fits(result), []
    cautions = {fit.label: list(map(worded, fit.cautions)) for fit in fits}
    for note in dict.fromkeys(sum(cautions.values(), [])):
        lines.append(f"{opening(joined(k for k in cautions if note in cautions[k]))}: {note}")
    tests = [(_label(result, name), test) for (_, name), test in result.flow.by_kind.items()]
    tests += [(result.challenger.label, result.challenger.test)] if result.challenger else []
    lines += [
        f"{test.failed} of {test.failed + test.replicates:,} simulated samples under {label} could "
        "not be refitted, and were left out."
        for label, test in {label: test for label, test in tests if test.failed}.items()
    ]
    starts = joined(f"{fit_words.starts(fit)} for {fit.label}" for fit in fits)
    lines.append(f"Starts that reached the best fit: {starts}.")
    return lines

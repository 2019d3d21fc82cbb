"""A simulation study: how often each verdict came, and how often tests and intervals were right."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...data.messages import counted
from ...results.study import StudyRecord
from .document import Bullets, Document, Section, TextTable
from .words import joined, level, people, percent, the_model, when

_TARGET = 0.8


def describe(study: StudyRecord, full: bool) -> Document:
    if study.replicates.empty:
        return Document("The study was stopped before any data set was finished.")
    settings, labels = study.settings, study.settings["labels"]
    tests = {
        f"{kind}_{name}": f"{labels[name]}, {kind}"
        for name in settings["models"]
        for kind in ("relative", "absolute")
    }
    intervals = {
        "lam_holds_truth": "λ holds the true end",
        "lam_excludes_other": "λ leaves out the other",
        **{
            f"pi_star_{name}_holds_truth": f"π* of {labels[name]} holds the truth"
            for name in labels
        },
    }
    errors = "± is the error due to simulation, which cannot be estimated for 0% or 100%."
    sizes = f"A true model should be rejected about {level(settings['alpha'])} of the time."
    return Document(
        _headline(study),
        Section("", _people_needed(study)),
        Section("Verdicts", _rates(study.verdicts(), labels, errors)),
        Section("How often each test rejects", _rates(study.rejections(), tests, sizes)),
        Section(f"{level(settings['ci_prob'])} intervals", _rates(study.coverage(), intervals)),
        Section("Notes", Bullets(_notes(study))),
    )


def _headline(study: StudyRecord) -> str:
    truth, labels = study.settings["truth"], study.settings["labels"]
    rates = study.verdicts()["rate"][method := study.replicates["method"].iloc[0]]
    size = rates.index.get_level_values("n_people").max()
    outcome = truth if truth in study.settings["models"] else rates[size].idxmax()
    found = "finds it" if outcome == truth else f'says "{labels.get(outcome, outcome)}"'
    return (
        f"When {the_model(labels[truth])} is true, the {method} method {found} in "
        f"{percent(rates[size][outcome], 0)} of samples of {people(size)}."
    )


def _people_needed(study: StudyRecord) -> str:
    if study.settings["truth"] not in study.settings["models"]:
        return _third_truth(study.settings)
    needed, goal = study.people_needed(_TARGET), f"the right verdict {level(_TARGET)} of the time"
    if needed is None:
        return f"No size tried gives {goal}."
    if needed <= study.replicates["n_people"].min():
        return f"The smallest size tried, {people(needed)}, already gives {goal}."
    return f"It takes about {people(needed)} to get {goal}."


def _third_truth(settings: Mapping[str, Any]) -> str:
    if wider := [the_model(settings["labels"][name]) for name in settings.get("contain_truth", ())]:
        return (
            f'The true model is a special case of {joined(wider)}, so "neither" is a wrong verdict.'
        )
    return (
        'The true model is not one of the two compared, so "neither" is the right verdict, unless '
        "one of them can match it exactly."
    )


def _rates(rates: pd.DataFrame, headings: Mapping[str, str], note: str = "") -> TextTable:
    has_several = rates.index.get_level_values("method").nunique() > 1
    rows: dict[tuple, dict[str, str]] = {}
    for (method, size, name), rate, error in zip(
        rates.index, rates["rate"], rates["mc_error"], strict=True
    ):
        row = rows.setdefault(
            (method, size), {"Method": when(has_several, method), "People": f"{size:,}"}
        )
        if name != "failed" or rate:
            row[headings.get(name, name)] = percent(rate) + when(error > 0, f" ± {100 * error:.1f}")
    return TextTable(list(rows.values()), ["Method"], note)


def _notes(study: StudyRecord) -> list[str]:
    done, notes = counted(len(study.replicates), "analysis", "analyses"), []
    if not study.is_complete:
        notes.append(f"The study was stopped after {done} of {study.settings['requested']:,}.")
    if study.n_failed:
        errors = study.replicates["error"]
        notes.append(f"{study.n_failed:,} failed, most often so: {errors[errors != ''].mode()[0]}")
    return [*notes, f"Based on {done}. Seed: {study.settings['seed']}."]

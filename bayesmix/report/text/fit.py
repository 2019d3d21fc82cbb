"""One fitted model: whether it fits, and its estimates."""

import numpy as np
import pandas as pd
import xarray as xr

from ...data.messages import counted
from ...results.findings import FitTest
from ...results.fit import FitRecord
from .document import Bullets, Document, Section, TextTable
from .notes import worded
from .tests import NAMES, REASONS, method, p_clause, p_value
from .words import (
    brief_table,
    data_size,
    exact_p,
    has_items,
    number,
    opening,
    opposed_in,
    percent,
    reading_notes,
    sentences,
    set_aside_notes,
    the_model,
    when,
)

TABLES = ("standard_errors", "fit_tests", "items")
_ALPHA = 0.05
_TEST_NAMES = {"LR": "Likelihood ratio"} | {str(name): words for name, words in NAMES.items()}


def describe(fit: FitRecord, full: bool) -> Document:
    basis = (
        f"Fitted to {data_size(fit.data)}. The log-likelihood is {number(fit.log_likelihood)}, "
        f"with {counted(fit.n_parameters, 'parameter')}: AIC {number(fit.aic, 1)}, BIC "
        f"{number(fit.bic, 1)}."
    )
    notes = [
        *data_notes(fit),
        *map(worded, fit.cautions),
        f"Starts that reached the best fit: {starts(fit)}.",
    ]
    if fit.tables.keys() >= set(filter(fit.offers, TABLES)):
        tests = fit.tables["fit_tests"]
        headline = _headline(fit, tests)
        evidence = [Section("Fit", _tests(tests)), estimates(fit, full, "Estimates")]
    else:
        headline = f"{opening(the_model(fit.label))} is fitted, and its fit is not yet tested."
        slow = "At this size the tables take a moment: call .summary(full=True)."
        evidence = [Section("Estimates", _parameters(fit, None, full), slow)]
    return Document(
        sentences(*map(worded, fit.unidentified), headline),
        Section("", opposed_in(fit.data), basis),
        *evidence,
        Section("Notes", Bullets(notes)),
    )


def starts(fit: FitRecord) -> str:
    return f"{fit.starts_at_best} of {len(fit.start_values)}"


def data_notes(fit: FitRecord) -> list[str]:
    read = reading_notes(fit.data.notes)
    return [*set_aside_notes(fit.set_aside), *read, *map(worded, fit.gaps)]


def _headline(fit: FitRecord, tests: dict[str, FitTest]) -> str:
    model = opening(the_model(fit.label))
    name = next((name for name, test in tests.items() if test.is_made), None)
    if name is None:
        return f"{model} is fitted, but its fit cannot be tested: {REASONS[tests['G2'].reason]}."
    finding = "does not fully describe" if tests[name].rejects(_ALPHA) else "fits"
    return f"{model} {finding} these data ({_TEST_NAMES[name]} test, {p_clause(tests[name])})."


def _tests(tests: dict[str, FitTest]) -> TextTable:
    rows = [
        {
            "Test": _TEST_NAMES[name],
            "Statistic": number(test.statistic),
            "df": number(test.df, 0),
            "p": p_value(test),
            "RMSEA": number(test.rmsea, 3),
        }
        for name, test in tests.items()
    ]
    reasons = dict.fromkeys(method(test) for test in tests.values() if not test.is_made)
    return TextTable(rows, ["Test"], sentences(*(f"{opening(reason)}." for reason in reasons)))


def estimates(fit: FitRecord, full: bool, title: str) -> Section:
    parameters = _parameters(fit, fit.tables["standard_errors"], full)
    if not has_items(fit.data):
        return Section(title, parameters)
    return Section(title, parameters, _items(fit.tables["items"], full))


def _parameters(fit: FitRecord, errors: xr.Dataset | None, full: bool) -> TextTable:
    """The parameters that the table of items does not hold."""
    by_item = [
        name
        for name, values in fit.estimates.items()
        if has_items(fit.data) and values.dims[-1:] == ("item",) and values.ndim <= 2
    ]
    return parameter_table(fit.estimates.drop_vars(by_item), errors, full, ".estimates")


def parameter_table(
    parameters: xr.Dataset, errors: xr.Dataset | None, full: bool, source: str
) -> TextTable:
    rows = []
    for name, values in parameters.items():
        for at in np.ndindex(values.shape):
            labels = (str(values[dim].values[i]) for dim, i in zip(values.dims, at, strict=True))
            row = {"Parameter": f"{name}[{', '.join(labels)}]" if at else str(name)}
            row["Estimate"] = number(values.values[at], 3)
            if errors is not None:
                row["Standard error"] = number(errors[name].values[at], 3) or "not identified"
            rows.append(row)
    return brief_table(rows, ["Parameter"], full, source)


def _items(table: pd.DataFrame, full: bool) -> TextTable:
    shown = [
        name
        for name in table.columns.drop(["n", "share_right"])
        if not name.endswith("_se") and not name.startswith("fit_")
    ]
    rows, has_fit = [], "fit_p" in table and table["fit_p"].notna().any()
    for item, values in table.iterrows():
        row = {"Item": str(item), "Right": percent(values["share_right"], 0)}
        for name in shown:
            row[name] = number(values[name]) or "undefined"
            if f"{name}_se" in values:
                row[name] += f" ({number(values[f'{name}_se']) or 'not identified'})"
        if has_fit:
            row["Fit p"] = exact_p(values["fit_p"]) or "undefined"
        rows.append(row)
    note = sentences(
        when(any(name.endswith("_se") for name in table), "Standard errors are in brackets."),
        when(has_fit, "A small fit p marks an item that the model predicts badly."),
    )
    return brief_table(rows, ["Item"], full, ".items()", note)

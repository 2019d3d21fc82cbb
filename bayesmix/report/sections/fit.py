"""One fitted model: whether it fits, and its estimates."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from ...data.messages import counted
from ..document import Bullets, Document, Grid, Section
from ..words import (
    brief_grid,
    data_size,
    exact_p,
    has_items,
    number,
    opening,
    opposed_in,
    p_clause,
    p_value,
    percent,
    reading_notes,
    sentences,
    set_aside_notes,
    the_model,
    when,
)

if TYPE_CHECKING:
    from ...api.fit_result import Fit

_ALPHA = 0.05
_QUICK_ITEMS, _QUICK_ANSWERS = 40, 1_000_000
_TEST_NAMES = {"G2": "G²", "X2": "Pearson X²", "CR": "Cressie-Read", "LR": "Likelihood ratio"}


def describe(fit: "Fit", full: bool) -> Document:
    basis = (
        f"Fitted to {data_size(fit.data)}. The log-likelihood is {number(fit.log_likelihood)}, "
        f"with {counted(fit.n_parameters, 'parameter')}."
    )
    notes = [
        *set_aside_notes(fit.set_aside),
        *reading_notes(fit.data_notes(), full),
        *fit.notes[len(fit.doubts) :],
        f"Starts that reached the best fit: {starts(fit)}.",
    ]
    if full or _is_quick(fit):
        tests = fit.goodness_of_fit()
        headline = _headline(fit, tests)
        evidence = [Section("Fit", _tests(tests)), estimates(fit, full, "Estimates")]
    else:
        headline = f"{opening(the_model(fit.label))} is fitted, and its fit is not yet tested."
        slow = "At this size the tables take a moment: call .goodness_of_fit() and .items()."
        evidence = [Section("Estimates", _parameters(fit, None, full), slow)]
    return Document(
        sentences(*fit.doubts, headline),
        Section("", opposed_in(fit.data), basis),
        *evidence,
        Section("Notes", Bullets(notes)),
    )


def starts(fit: "Fit") -> str:
    return f"{fit.starts_at_best} of {len(fit.start_values)}"


def _is_quick(fit: "Fit") -> bool:
    answers = getattr(fit.data, "answers", np.empty((0, 0)))
    return answers.shape[1] <= _QUICK_ITEMS and answers.size <= _QUICK_ANSWERS


def _headline(fit: "Fit", tests: pd.DataFrame) -> str:
    model, usable = opening(the_model(fit.label)), tests.dropna(subset="p_value")
    if usable.empty:
        reason = tests["method"].iloc[0].removeprefix("no p-value: ")
        return f"{model} is fitted, but its fit cannot be tested: {reason}."
    name, test = str(usable.index[0]), usable.iloc[0]
    finding = "fits" if test["p_value"] > _ALPHA else "does not fully describe"
    return f"{model} {finding} these data ({_TEST_NAMES.get(name, name)} test, {p_clause(test)})."


def _tests(tests: pd.DataFrame) -> Grid:
    rows = [
        {
            "Test": _TEST_NAMES.get(str(name), str(name)),
            "Statistic": number(test["statistic"]),
            "df": number(test["df"], 0),
            "p": p_value(test),
            "RMSEA": number(test.get("rmsea"), 3),
        }
        for name, test in tests.iterrows()
    ]
    reasons = tests["method"][tests["p_value"].isna()].unique()
    return Grid(rows, ["Test"], sentences(*(f"{opening(reason)}." for reason in reasons)))


def estimates(fit: "Fit", full: bool, title: str) -> Section:
    parameters = _parameters(fit, fit.standard_errors(), full)
    if not has_items(fit.data):
        return Section(title, parameters)
    return Section(title, parameters, _items(fit.items(), full))


def _parameters(fit: "Fit", errors: xr.Dataset | None, full: bool) -> Grid:
    """The parameters that the table of items does not hold."""
    by_item = [
        name
        for name, values in fit.estimates.items()
        if has_items(fit.data) and values.dims[-1:] == ("item",) and values.ndim <= 2
    ]
    return parameter_grid(fit.estimates.drop_vars(by_item), errors, full, ".estimates")


def parameter_grid(
    parameters: xr.Dataset, errors: xr.Dataset | None, full: bool, source: str
) -> Grid:
    rows = []
    for name, values in parameters.items():
        for at in np.ndindex(values.shape):
            labels = (str(values[dim].values[i]) for dim, i in zip(values.dims, at, strict=True))
            row = {"Parameter": f"{name}[{', '.join(labels)}]" if at else str(name)}
            row["Estimate"] = number(values.values[at], 3)
            if errors is not None:
                row["Standard error"] = number(errors[name].values[at], 3) or "not identified"
            rows.append(row)
    return brief_grid(rows, ["Parameter"], full, source)


def _items(table: pd.DataFrame, full: bool) -> Grid:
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
    return brief_grid(rows, ["Item"], full, ".items()", note)

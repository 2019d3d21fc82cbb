"""Tests of fit in words, and as the tables that users get."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...results.findings import FitTest, Reason, TestName
from ...results.flow import Challenge
from .words import exact_p, when

NAMES: dict[TestName | None, str] = {
    "G2": "G²",
    "X2": "Pearson X²",
    "CR": "Cressie-Read",
    "M2": "M2",
    "Q3": "Q3 of all pairs",
    "G2_on_scores": "G² on score categories",
    "held_out_G2": "held-out G²",
    "looser": "likelihood ratio against looser models",
    "signed_root": "signed root of difference χ²",
    "cox": "Cox's likelihood ratio",
    "vuong": "Vuong's test, corrected for size and overlap",
    "nested": "nested difference",
    "difference": "difference",
    "held_out_difference": "held-out difference",
}
REASONS: dict[Reason | None, str] = {
    "no_df": "the model has no degrees of freedom left",
    "too_sparse": "the table is too sparse for χ²",
    "selected": "the gaps go with the answers",
    "not_counts": "the table holds proportions or weights, not counts",
    "too_long": "the test has too many items for M2",
    "no_valid_test": "no test holds for this model on these data",
    "same_models": "on unrelated items the two models are the same",
    "imitation": "the other model can only imitate it here",
    "contains_rival": "it contains the other model",
    "reproduces_data": "it reproduces the data",
}


def method(test: FitTest, named: bool = True) -> str:
    if test.reason:
        return f"{'none needed' if test.is_made else 'no p-value'}: {REASONS[test.reason]}"
    reference = "bootstrap" if test.replicates else when(test.name != "vuong", "χ²")
    return ", ".join(
        filter(None, [when(named or test.name == "looser", NAMES[test.name]), reference])
    )


def p_value(test: FitTest, with_error: bool = True) -> str:
    """A test's p-value, with its Monte Carlo error if it was simulated."""
    if not test.replicates or test.p_value < 0.001:
        return exact_p(test.p_value) or "none"
    if _is_beyond_all(test):
        return f"at most {math.ceil(test.p_value * 1000) / 1000:.3f}"
    return f"{test.p_value:.3f}" + when(with_error, f" ± {test.mc_error:.3f}")


def p_clause(test: FitTest, with_error: bool = True) -> str:
    shown = p_value(test, with_error)
    return f"p = {shown}" if shown[0].isdigit() else f"p {shown}"


def outcome(test: FitTest, alpha: float) -> str:
    if not test.is_made:
        return "not tested"
    return when(is_near(test, alpha), "just ") + ("rejected" if test.rejects(alpha) else "passes")


def is_near(test: FitTest, alpha: float) -> bool:
    # A test that the flow did not reach is left unsettled, however far it is from α.
    return not (test.settled or _is_beyond_all(test)) and abs(test.p_value - alpha) < alpha / 2


def _is_beyond_all(test: FitTest) -> bool:
    """Whether no simulated sample was as extreme as the data."""
    return round(test.p_value * (test.replicates + 1)) <= 1


def tests_frame(tests: Mapping[Any, FitTest], named: bool = True) -> pd.DataFrame:
    table = pd.DataFrame([_row(test, named) for test in tests.values()], pd.Index(list(tests)))
    if "settled" in table:
        table["settled"] = [test.settled for test in tests.values()]
    return table.astype({"df": float})


def challenge_row(challenge: Challenge) -> dict[str, Any]:
    return _row(challenge.test) | {"model": challenge.label, "fits_as_well": challenge.fits_as_well}


def _row(test: FitTest, named: bool = True) -> dict[str, Any]:
    """The figures that this kind of test has."""
    row = {name: getattr(test, name) for name in ("statistic", "df", "p_value")}
    extras = ["mc_error", "replicates", "failed", "settled"] * bool(test.replicates)
    extras += ["p_chi2"] * bool(test.replicates and test.name in ("G2", "M2"))
    extras += ["rmsea"] * (not math.isnan(test.rmsea))
    return row | {"method": method(test, named)} | {name: getattr(test, name) for name in extras}

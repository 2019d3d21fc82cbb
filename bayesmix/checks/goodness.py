"""Absolute fit over the full table: G², Pearson's X² and Cressie and Read's statistic."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from ..data.categories import category_labels
from ..data.tally import Tally, gap_groups
from ..engine.identification import n_parameters
from ..engine.map_fit import MapFit
from ..results.findings import FitTest, Reason, TestName, withheld
from .loosening import loosening_test
from .m2 import PairMoments

PEOPLE_PER_CELL = 5
MAX_M2_ITEMS = 500
POWERS: dict[TestName, float] = {"G2": 0.0, "X2": 1.0, "CR": 2 / 3}


def _booklet_sizes(tally: Tally) -> np.ndarray:
    """For each event, the number of people who answered the same items."""
    if not tally.events.has_gaps:
        return tally.counts.sum(axis=-1, keepdims=True)
    group = gap_groups(tally)[1]
    return np.bincount(group, tally.counts)[group]


def expected_counts(fit: MapFit) -> pd.DataFrame:
    tally = fit.tally
    tally.require_unselected("Expected counts")
    expected = _booklet_sizes(tally) * np.exp(fit.log_prob(tally.events))
    cells = pd.Index(category_labels(tally.events), name="cell")
    return pd.DataFrame({"observed": tally.counts, "expected": expected}, cells)


def power_divergence(tally: Tally, log_prob: np.ndarray, power: float = 0.0) -> np.ndarray:
    """The statistic of each sample; empty cells add nothing. Gaps make a table for each booklet."""
    counts = tally.counts
    people = _booklet_sizes(tally)
    if power == 0:
        return 2 * (xlogy(counts, counts / people) - counts * log_prob).sum(axis=-1)
    with np.errstate(over="ignore", divide="ignore"):
        ratio = np.exp(power * (np.log(counts / people) - log_prob))
    return 2 / (power * (power + 1)) * (counts * (ratio - 1)).sum(axis=-1)


def free_cells(tally: Tally) -> float:
    """The number of probabilities that the data are free to set."""
    if not tally.events.has_gaps:
        return float(tally.space.n_cells - 1) if tally.space.n_cells < 2**1023 else np.inf
    with np.errstate(over="ignore"):
        return float(np.sum(2.0 ** gap_groups(tally)[0].sum(axis=1) - 1))


def is_dense(tally: Tally) -> bool:
    """Whether G² has a χ² distribution."""
    return tally.n_people >= PEOPLE_PER_CELL * (free_cells(tally) + 1)


def is_too_sparse(tally: Tally) -> bool:
    """Whether χ² is not even a rough guide to G²."""
    return tally.n_people < 2 * (free_cells(tally) + 1)


def suits_full_table(tally: Tally) -> bool:
    """Whether G², with a simulated p-value, is a better test than M2."""
    if tally.selection.is_found:  # Even slight selection shows in a table for each set of gaps.
        return False
    return not tally.space.of_items or tally.space.n_cells <= 32 or is_dense(tally)


def suits_asymptotic_g2(tally: Tally) -> bool:
    """The same without simulation. Gaps scatter people over tables whose df they cannot fill."""
    return suits_full_table(tally) and (is_dense(tally) or not tally.events.has_gaps)


def chi_squared_test(name: TestName, statistic: float, df: float) -> FitTest:
    test = FitTest(name, float(statistic), max(df, 0), float(chdtrc(df, max(statistic, 0))))
    return test if df >= 1 else withheld("no_df", test)


def full_table_test(fit: MapFit, name: TestName = "G2") -> FitTest:
    statistic = float(power_divergence(fit.tally, fit.log_prob(fit.tally.events), POWERS[name]))
    df = free_cells(fit.tally) - n_parameters(fit.engine, fit.tally, fit.x)
    return chi_squared_test(name, statistic, df)


def m2_test(fit: MapFit, moments: PairMoments) -> FitTest:
    test = chi_squared_test("M2", moments.statistic([fit.tally], fit.x[None])[0], moments.df)
    excess = max(test.statistic / moments.df - 1, 0) if moments.df > 0 else np.nan
    return replace(test, rmsea=float(np.sqrt(excess / (fit.tally.n_people - 1))))


def asymptotic_test(fit: MapFit) -> FitTest:
    """G² against χ², or M2 on a test too long or with too many gaps for that."""
    if suits_asymptotic_g2(fit.tally):
        return full_table_test(fit)
    if len(fit.tally.space.variables) > MAX_M2_ITEMS:
        return loosening_test(fit)
    return m2_test(fit, PairMoments(fit))


def goodness_of_fit(fit: MapFit) -> dict[str, FitTest]:
    tally = fit.tally
    tests: dict[str, FitTest] = {name: full_table_test(fit, name) for name in POWERS}
    obstacles: dict[Reason, bool] = {
        "not_counts": not tally.counts_people,
        "selected": tally.selection.is_found,
        "too_sparse": is_too_sparse(tally),
    }
    if reason := next((reason for reason, applies in obstacles.items() if applies), None):
        tests = {name: withheld(reason, test) for name, test in tests.items()}
    if not tally.space.of_items:
        return tests
    if tally.selection.distorts_tests or len(tally.space.variables) > MAX_M2_ITEMS:
        no_m2 = withheld("selected" if tally.selection.distorts_tests else "too_long")
        return tests | {"M2": no_m2, "LR": loosening_test(fit)}
    return tests | {"M2": m2_test(fit, PairMoments(fit))}

"""Absolute fit over the full table: G², Pearson's X² and Cressie and Read's statistic."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from ..data.categories import category_labels
from ..data.tally import Tally, gap_groups
from .identification import n_parameters
from .loosening import loosening_test
from .moments import PairMoments
from .point import PointFit

PEOPLE_PER_CELL = 5
MAX_M2_ITEMS = 500
POWERS = {"G2": 0.0, "X2": 1.0, "CR": 2 / 3}
TEST_COLUMNS = ["statistic", "df", "p_value", "method"]
SELECTED = "the gaps go with the answers"
TOO_SPARSE = "the table is too sparse for χ²"


def _booklet_sizes(tally: Tally) -> np.ndarray:
    """For each event, the number of people who answered the same items."""
    if not tally.events.has_gaps:
        return tally.counts.sum(axis=-1, keepdims=True)
    group = gap_groups(tally)[1]
    return np.bincount(group, tally.counts)[group]


def expected_counts(fit: PointFit) -> pd.DataFrame:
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


def chi_squared_row(statistic: float, df: float, method: str = "χ²") -> dict:
    if df < 1:
        return withheld_row(statistic, df, "the model has no degrees of freedom left")
    p_value = float(chdtrc(df, max(statistic, 0)))
    return {"statistic": float(statistic), "df": df, "p_value": p_value, "method": method}


def withheld_row(statistic: float, df: float, reason: str) -> dict:
    method = f"no p-value: {reason}"
    return {"statistic": float(statistic), "df": max(df, 0), "p_value": np.nan, "method": method}


def passed_row(reason: str) -> dict:
    return {"statistic": 0.0, "df": 0, "p_value": 1.0, "method": f"none needed: {reason}"}


def full_table_row(fit: PointFit, name: str = "G2") -> dict:
    statistic = float(power_divergence(fit.tally, fit.log_prob(fit.tally.events), POWERS[name]))
    df = free_cells(fit.tally) - n_parameters(fit.engine, fit.tally, fit.x)
    return chi_squared_row(statistic, df)


def pair_row(fit: PointFit, moments: PairMoments) -> dict:
    row = chi_squared_row(moments.statistic([fit.tally], fit.x[None])[0], moments.df)
    if moments.df > 0:
        excess = max(row["statistic"] / moments.df - 1, 0)
        row["rmsea"] = float(np.sqrt(excess / (fit.tally.n_people - 1)))
    return row


def loosening_row(fit: PointFit) -> dict:
    """The test of absolute fit that needs only likelihoods."""
    if (found := loosening_test(fit)) is None:
        return withheld_row(np.nan, 0, "no test holds for this model on these data")
    return found | {"method": "likelihood ratio against looser models, χ²"}


def asymptotic_test(fit: PointFit) -> dict:
    """G² against χ², or M2 on a test too long or with too many gaps for that."""
    if suits_asymptotic_g2(fit.tally):
        row, name = full_table_row(fit), "G²"
    elif len(fit.tally.space.variables) > MAX_M2_ITEMS:
        return loosening_row(fit)
    else:
        row, name = pair_row(fit, PairMoments(fit)), "M2"
    return row | {"method": f"{name}, {row['method']}"}


def goodness_of_fit(fit: PointFit) -> pd.DataFrame:
    tally = fit.tally
    rows = {name: full_table_row(fit, name) for name in POWERS}
    if not tally.counts_people:
        reason = "the table holds proportions or weights, not counts"
    elif tally.selection.is_found:
        reason = SELECTED
    elif is_too_sparse(tally):
        reason = TOO_SPARSE
    else:
        reason = ""
    if reason:
        rows = {
            name: withheld_row(row["statistic"], row["df"], reason) for name, row in rows.items()
        }
    if tally.selection.distorts_tests:
        rows |= {"M2": withheld_row(np.nan, 0, SELECTED), "LR": loosening_row(fit)}
    elif len(tally.space.variables) > MAX_M2_ITEMS and tally.space.of_items:
        too_long = withheld_row(np.nan, 0, f"M2 is limited to {MAX_M2_ITEMS} items")
        rows |= {"M2": too_long, "LR": loosening_row(fit)}
    elif tally.space.of_items:
        rows["M2"] = pair_row(fit, PairMoments(fit))
    return pd.DataFrame.from_dict(rows, orient="index")

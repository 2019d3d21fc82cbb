"""Absolute fit over the full table: G², Pearson's X² and Cressie and Read's statistic."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from ..data.categories import category_labels
from ..data.tally import Tally, gap_groups
from .engine import Engine, jacobian_rank
from .moments import PairMoments
from .point import PointFit

PEOPLE_PER_CELL = 5
POWERS = {"G2": 0.0, "X2": 1.0, "CR": 2 / 3}
TEST_COLUMNS = ["statistic", "df", "p_value", "method"]


def _booklet_sizes(tally: Tally) -> np.ndarray:
    """For each event, the number of people who answered the same items."""
    if not tally.events.has_gaps:
        return tally.counts.sum(axis=-1, keepdims=True)
    group = gap_groups(tally)[1]
    return np.bincount(group, tally.counts)[group]


def expected_counts(fit: PointFit) -> pd.DataFrame:
    tally = fit.tally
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
        return float(tally.space.n_cells - 1)
    return float(np.sum(2.0 ** gap_groups(tally)[0].sum(axis=1) - 1))


def is_dense(tally: Tally) -> bool:
    """Whether G² has a χ² distribution."""
    return tally.n_people >= PEOPLE_PER_CELL * (free_cells(tally) + 1)


def is_too_sparse(tally: Tally) -> bool:
    """Whether χ² is not even a rough guide to G²."""
    return tally.n_people < 2 * (free_cells(tally) + 1)


def suits_full_table(tally: Tally) -> bool:
    """Whether G², with a simulated p-value, is a better test than M2."""
    return not tally.space.of_items or tally.space.n_cells <= 32 or is_dense(tally)


def suits_asymptotic_g2(tally: Tally) -> bool:
    """The same without simulation. Gaps scatter people over tables whose df they cannot fill."""
    return is_dense(tally) if tally.events.has_gaps else suits_full_table(tally)


def n_parameters(engine: Engine, x: np.ndarray) -> int:
    """The number of parameters that the cells can identify."""
    if engine.model.is_identified or engine.space.n_cells > 2**12:
        return engine.size
    return jacobian_rank(engine.surface(engine.space.cells), x)


def chi_squared_row(statistic: float, df: float, method: str = "χ²") -> dict:
    if df < 1:
        return withheld_row(statistic, df, "the model has no degrees of freedom left")
    p_value = float(chdtrc(df, max(statistic, 0)))
    return {"statistic": float(statistic), "df": df, "p_value": p_value, "method": method}


def withheld_row(statistic: float, df: float, reason: str) -> dict:
    method = f"no p-value: {reason}"
    return {"statistic": float(statistic), "df": max(df, 0), "p_value": np.nan, "method": method}


def full_table_row(fit: PointFit, name: str = "G2") -> dict:
    statistic = float(power_divergence(fit.tally, fit.log_prob(fit.tally.events), POWERS[name]))
    return chi_squared_row(statistic, free_cells(fit.tally) - n_parameters(fit.engine, fit.x))


def pair_row(fit: PointFit, moments: PairMoments) -> dict:
    row = chi_squared_row(moments.statistic([fit.tally], fit.x[None])[0], moments.df)
    if moments.df > 0:
        excess = max(row["statistic"] / moments.df - 1, 0)
        row["rmsea"] = float(np.sqrt(excess / (fit.tally.n_people - 1)))
    return row


def asymptotic_test(fit: PointFit) -> dict:
    """G² against χ², or M2 on a test too long or with too many gaps for that."""
    if suits_asymptotic_g2(fit.tally):
        row, name = full_table_row(fit), "G²"
    else:
        row, name = pair_row(fit, PairMoments(fit)), "M2"
    return row | {"method": f"{name}, {row['method']}"}


def goodness_of_fit(fit: PointFit) -> pd.DataFrame:
    tally = fit.tally
    rows = {name: full_table_row(fit, name) for name in POWERS}
    if not tally.counts_people:
        reason = "the table holds proportions or weights, not counts"
    elif is_too_sparse(tally):
        reason = "the table is too sparse for χ²"
    else:
        reason = ""
    if reason:
        rows = {
            name: withheld_row(row["statistic"], row["df"], reason) for name, row in rows.items()
        }
    if tally.space.of_items:
        rows["M2"] = pair_row(fit, PairMoments(fit))
    return pd.DataFrame.from_dict(rows, orient="index")

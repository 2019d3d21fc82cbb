"""Summaries of posterior draws that every result shares."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from ..inference.diagnostics import Diagnostics

PI_STAR_DRAWS = 300


def interval(draws: np.ndarray, ci_prob: float, reliable: bool = True) -> dict[str, float]:
    """The median and equal-tailed limits, withheld as NaN if the draws failed their checks."""
    limits = np.quantile(draws, [0.5, (1 - ci_prob) / 2, (1 + ci_prob) / 2])
    names = "median", "lower", "upper"
    return {name: float(v) if reliable else np.nan for name, v in zip(names, limits, strict=True)}


def diagnostics_table(checks: Mapping[str, Diagnostics]) -> pd.DataFrame:
    rows = {name: asdict(check) | {"reliable": check.reliable} for name, check in checks.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("quantity")

"""Summaries of posterior draws that every result shares."""

import numpy as np

# π* is never negative, so a lower limit a little above 0 is no evidence of misfit.
CLEAR_OF_ZERO = 0.005


def interval(draws: np.ndarray, ci_prob: float, reliable: bool = True) -> dict[str, float]:
    """The median and equal-tailed limits, withheld as NaN if the draws failed their checks."""
    limits = np.quantile(draws, [0.5, (1 - ci_prob) / 2, (1 + ci_prob) / 2])
    names = "median", "lower", "upper"
    return {name: float(v) if reliable else np.nan for name, v in zip(names, limits, strict=True)}

"""A lower bound on π*, for a test with far more answer patterns than people."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..data.tally import Data
from ..errors import DataError
from ..limits import check_share


def lower_limits(trials: pd.DataFrame, n_people: float, ci_prob: float) -> pd.Series:
    """For each trial, the least π that lets 1 - π of its `expected` share be there.

    These are Clopper and Pearson's limits, widened since the best of several shares will be taken.
    """
    level = 1 - (1 - ci_prob) / trials["expected"].nunique()
    counts = trials["found"] * n_people
    return 1 - betaincinv(counts + 1, n_people - counts + 1e-9, level) / trials["expected"]


def deciding_trial(trials: pd.DataFrame, n_people: float, ci_prob: float = 0.95) -> pd.Series:
    """The most telling trial of the candidate that comes off best, with its ``at_least``."""
    limits = lower_limits(trials, n_people, ci_prob)
    worst = limits.groupby(trials["candidate"]).idxmax()
    at = limits[worst].idxmin()
    return pd.Series({**trials.loc[at], "at_least": max(limits[at], 0.0)})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BoundRecord:
    """Each trial sets a model's `expected` share of some patterns against the share `found`."""

    kind: ClassVar[str] = "pi_star_bound"
    is_bound: ClassVar[bool] = True
    idata: ClassVar[None] = None

    name: str
    label: str
    trials: pd.DataFrame
    #: Fewer than the people, to allow for the error of simulating the expected shares.
    effective_people: float
    n_people: float
    n_items: int
    witnesses: tuple[str, ...]
    items: pd.DataFrame
    patterns: pd.DataFrame
    data: Data
    tables: dict[str, Any] = field(default_factory=dict)

    @property
    def at_least(self) -> float:
        """The 95% lower limit of π*."""
        return float(self.seen()["at_least"])

    @property
    def estimate(self) -> float:
        """The bound with the sample taken at face value."""
        short = 1 - self.trials["found"] / self.trials["expected"]
        return max(float(short.groupby(self.trials["candidate"]).max().min()), 0.0)

    @property
    def set_aside(self) -> dict[str, str]:
        return getattr(self.data, "set_aside", {})

    def offers(self, table: str) -> bool:
        return False

    def seen(self, *, ci_prob: float = 0.95) -> pd.Series:
        """The ``expected`` and ``found`` shares of people behind the figure ``at_least``."""
        check_share("ci_prob", ci_prob)
        return deciding_trial(self.trials, self.effective_people, ci_prob).drop("candidate")

    def interval(self, *, ci_prob: float = 0.95) -> pd.Series:
        """From the lower limit up to 1, as a bound sets no ceiling. There is no median."""
        lower = self.seen(ci_prob=ci_prob)["at_least"]
        return pd.Series({"median": np.nan, "lower": lower, "upper": 1.0})

    def probability_below(self, tolerance: float) -> NoReturn:
        raise DataError(
            "This π* is only a lower bound, so it cannot show that the misfit is small."
        )


@dataclass(frozen=True, eq=False, repr=False)
class BoundsRecord:
    """The bounds of several models."""

    kind: ClassVar[str] = "pi_star_bounds"
    idata: ClassVar[None] = None

    table: pd.DataFrame
    bounds: Mapping[str, BoundRecord]
    settings: dict[str, Any]

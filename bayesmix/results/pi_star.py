"""The mixture index of fit of one model, and of a series."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from ..data.tally import Tally
from ..errors import DataError
from ..limits import check_share
from .draws import interval
from .findings import Diagnostics

_DEGENERATE_SLOPE = 15.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PiStarRecord:
    """What the search for π* found. `tables` holds the classical limits, and any draws."""

    kind: ClassVar[str] = "pi_star"

    name: str
    label: str
    estimate: float
    is_proved: bool
    is_bound: bool
    df: int
    categories: str
    people: str
    observed: xr.DataArray
    fitted: xr.DataArray
    residual: xr.DataArray
    parameters: xr.Dataset
    set_aside: dict[str, str]
    table: Tally
    optima: np.ndarray
    opposed: tuple[str, ...] = ()
    tables: dict[str, Any] = field(default_factory=dict)

    @property
    def n_people(self) -> float:
        return self.table.n_people

    @property
    def idata(self) -> xr.DataTree | None:
        """The posterior draws, if there are any."""
        return self.tables.get("idata")

    @property
    def checks(self) -> Diagnostics | None:
        return self.tables.get("checks")

    @property
    def is_reliable(self) -> bool:
        """Whether there are draws, and they passed their checks."""
        return self.checks is not None and self.checks.reliable

    @property
    def at_least(self) -> float:
        """The lower end of the posterior's 95% interval."""
        return float(self.interval()["lower"])

    @property
    def degenerate_slope(self) -> float | None:
        """The steepest slope of Q, if ability then all but fixes the answers."""
        steepest = float(np.max(np.abs(self.parameters.get("discrimination", 0.0))))
        return steepest if steepest > _DEGENERATE_SLOPE else None

    def offers(self, table: str) -> bool:
        return table in ("profile", "lower_limit", "jackknife") and self.table.counts_people

    def interval(self, *, ci_prob: float = 0.95) -> pd.Series:
        """The posterior median and interval; NaN if the draws failed their checks."""
        check_share("ci_prob", ci_prob)
        return pd.Series(interval(self._draws("pi_star"), ci_prob, self.is_reliable))

    def probability_below(self, tolerance: float) -> float:
        """The posterior probability that π* is under a share too small to matter."""
        check_share("tolerance", tolerance)
        if self.is_bound:
            raise DataError(
                f"π* on {self.categories} is only a lower bound, so it cannot show that the "
                "misfit is small."
            )
        below = float((self._draws("pi_star") < tolerance).mean())
        return below if self.is_reliable else np.nan

    def cells(self, *, ci_prob: float = 0.95) -> pd.DataFrame:
        """P, Q and R by cell and, if there are draws, the posterior median and interval of R."""
        check_share("ci_prob", ci_prob)
        parts = "observed", "fitted", "residual"
        table = pd.DataFrame({name: getattr(self, name).to_series() for name in parts})
        table = table.iloc[np.delete(np.arange(len(table)), list(self.table.space.impossible))]
        if self.idata is None:
            return table
        by_cell = self.idata["residual_posterior"]["residual"].data.T
        rows = [interval(draws, ci_prob, self.is_reliable) for draws in by_cell]
        return table.assign(**pd.DataFrame(rows, index=table.index).add_prefix("residual_"))

    def _draws(self, name: str) -> np.ndarray:
        if self.idata is None:
            raise ValueError("No posterior was drawn. Call sample() first.")
        return self.idata["posterior"][name].data


@dataclass(frozen=True, eq=False, repr=False)
class SeriesRecord:
    """π* of several models on shared draws."""

    kind: ClassVar[str] = "pi_star_comparison"

    table: pd.DataFrame
    indices: Mapping[str, PiStarRecord]
    idata: xr.DataTree
    settings: dict[str, Any]
    checks: Diagnostics

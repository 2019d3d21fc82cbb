"""The comparison of two models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
import xarray as xr

from ..limits import check_share
from .draws import interval
from .findings import Diagnostics, Note
from .fit import FitRecord
from .flow import Challenge, FlowTests
from .pi_star import PiStarRecord
from .pi_star_bound import BoundRecord
from .shape import ShapeRecord

type Limit = Literal["unrelated", "all_or_none"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonRecord:
    """What a comparison found. The verdict is read from the tests, so the two cannot disagree."""

    kind: ClassVar[str] = "comparison"

    flow: FlowTests
    degenerate: Limit | None
    challenger: Challenge | None
    lam: float
    lam_curve: pd.DataFrame | None
    fits: Mapping[str, FitRecord]
    mixture: FitRecord | None
    parsimony: pd.DataFrame
    vuong: dict[str, float]
    findings: tuple[Note, ...]
    settings: dict[str, Any]
    indices: Mapping[str, PiStarRecord] = field(default_factory=dict)
    #: In place of `indices`, on a long test.
    bounds: Mapping[str, BoundRecord] = field(default_factory=dict)
    idata: xr.DataTree | None = None
    #: None if no posterior was asked for.
    lam_checks: Diagnostics | None = None
    shape: ShapeRecord | None = None
    ranking: pd.DataFrame | None = None

    @property
    def verdict(self) -> str:
        return self.flow.decision.verdict

    @property
    def path(self) -> tuple[str, ...]:
        return self.flow.decision.path

    @property
    def borderline(self) -> bool:
        return self.flow.is_borderline

    @property
    def set_aside(self) -> dict[str, str]:
        """Items left out, each with the reason."""
        return next(iter(self.fits.values())).set_aside

    @property
    def checks(self) -> dict[str, Diagnostics]:
        """The diagnostics of each posterior."""
        each = {f"pi_star[{name}]": index.checks for name, index in self.indices.items()}
        return {name: own for name, own in {"lam": self.lam_checks, **each}.items() if own}

    def intervals(self, *, ci_prob: float | None = None) -> pd.DataFrame:
        """The estimate, posterior median and interval of λ and of each π*.

        A posterior that failed its checks has NaN for its figures, and ``reliable`` false. The π*
        of a long test has no median, and runs from its lower limit to 1.
        """
        if self.lam_checks is None:
            raise ValueError("No posterior was drawn. Run compare again without posterior=False.")
        ci_prob = self.settings["ci_prob"] if ci_prob is None else ci_prob
        check_share("ci_prob", ci_prob)
        draws = np.nan if self.idata is None else self.idata["posterior"]["lam"].data
        lam = interval(np.asarray(draws), ci_prob, self.lam_checks.reliable)
        rows = {"lam": {"estimate": self.lam, **lam, "is_bound": False}}
        each: dict[str, PiStarRecord | BoundRecord] = {**self.indices, **self.bounds}
        for name, index in each.items():
            figures = {"estimate": index.estimate, **index.interval(ci_prob=ci_prob)}
            rows[f"pi_star[{name}]"] = figures | {"is_bound": index.is_bound}
        table = pd.DataFrame.from_dict(rows, "index").rename_axis("quantity")
        checks = self.checks
        return table.assign(reliable=[name not in checks or checks[name].reliable for name in rows])

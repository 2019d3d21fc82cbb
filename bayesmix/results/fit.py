"""A fitted model."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import xarray as xr

from ..data.responses import Responses
from ..data.tally import Data
from .findings import Note

_SAME_VALUE = 1e-3


def count_at_best(start_values: np.ndarray) -> int:
    return int(np.sum(start_values > np.nanmax(start_values) - _SAME_VALUE))


def information_criteria(log_likelihood: float, size: float, n_people: float) -> dict[str, float]:
    deviance = -2 * log_likelihood
    return {"aic": deviance + 2 * size, "bic": deviance + float(np.log(n_people)) * size}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FitRecord:
    """What a fit found. `tables` holds, by name, those that have been worked out."""

    kind: ClassVar[str] = "fit"

    name: str
    label: str
    latent: Literal["ability", "class"] | None
    priors: Literal["flat", "own", "default"]
    #: The name of the model that must lose before this one's story is believed.
    challenger: str | None
    data: Data
    estimates: xr.Dataset
    log_likelihood: float
    n_parameters: int
    start_values: np.ndarray
    x: np.ndarray
    unidentified: tuple[Note, ...]
    cautions: tuple[Note, ...]
    gaps: tuple[Note, ...]
    tables: dict[str, Any] = field(default_factory=dict)

    @property
    def n_people(self) -> float:
        return self.data.n_people

    @property
    def aic(self) -> float:
        """Akaike's criterion, from the log-likelihood at the estimates. Lower is better."""
        return information_criteria(self.log_likelihood, self.n_parameters, self.n_people)["aic"]

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, likewise."""
        return information_criteria(self.log_likelihood, self.n_parameters, self.n_people)["bic"]

    @property
    def starts_at_best(self) -> int:
        """How many starts reached the best value."""
        return count_at_best(self.start_values)

    @property
    def set_aside(self) -> dict[str, str]:
        """Items left out, each with the reason."""
        return getattr(self.data, "set_aside", {})

    def offers(self, table: str) -> bool:
        """Whether this model and these data have such a table."""
        has_items = isinstance(self.data, Responses)
        has_scale = has_items and self.latent is not None
        has_counts = all(gap.kind != "tables_withheld" for gap in self.gaps)
        return {
            **dict.fromkeys(["standard_errors", "fit_tests"], True),
            **dict.fromkeys(["persons", "item_curves", "reliability"], has_scale),
            "items": has_items,
            "item_locations": has_scale and self.latent == "ability",
            "score_distribution": has_scale and has_counts,
            "expected_counts": has_counts,
        }.get(table, False)

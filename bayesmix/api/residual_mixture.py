"""The PyMC model behind the posterior of π*."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import pymc as pm
import xarray as xr

from ..data.categories import Categories
from ..errors import DataError
from ..misfit.index_posterior import PRIORS
from ..models.component import Component
from .pi_star import pi_star
from .pi_star_bound import NEEDS_TABLE
from .pi_star_result import PiStar


@dataclass(frozen=True)
class ResidualMixture:
    """(1 - π) Q + π R, where Q follows `model`, R is a sparse residual, and π is ``pi_weight``.

    Parameters
    ----------
    prior
        ``"sceptical"`` is slow to see misfit, and ``"open"`` is quick to. Neither keeps its
        coverage alone, so `PiStar.sample` pools the draws of both.
    categories
        The table, as in `pi_star`. A long test needs one named.

    Examples
    --------
    >>> import bayesmix as bm
    >>> model = bm.ResidualMixture(bm.Independence()).build([[208, 162], [252, 378]])
    >>> model.observed_RVs, "pi_weight" in model.named_vars
    ([counts], True)
    """

    model: Component
    _: KW_ONLY
    prior: str = "sceptical"
    categories: Categories = "auto"

    def __post_init__(self) -> None:
        if self.prior not in PRIORS:
            raise ValueError(f"prior must be one of {', '.join(PRIORS)}, not {self.prior!r}.")

    def build(self, data: Any) -> pm.Model:
        """The PyMC model, in plain PyTensor, with the table's ``counts`` observed."""
        return self._estimate(data).pymc_models()[self.prior]

    def pi_star(self, data: Any, *traces: xr.DataTree) -> PiStar:
        """π* with the posterior of these draws from ``pm.sample``, pooled equally."""
        return self._estimate(data).with_draws(*traces)

    def _estimate(self, data: Any) -> PiStar:
        index = pi_star(data, self.model, categories=self.categories, progressbar=False)
        if not isinstance(index, PiStar):
            raise DataError(NEEDS_TABLE)
        return index

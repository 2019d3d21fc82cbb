"""A PyMC distribution as a model of a one-way table, whose outer bins are open."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from ..component import Component
from ..grid import Tensor, Tensors
from ..priors import sized

_LOG_FLOOR = -1e6
_TAIL_TERMS = 200
_SMALL_TAIL = 1e-6


@dataclass(frozen=True, kw_only=True, repr=False)
class Binned(Component):
    """Bin i holds the values above ``cuts[i - 1]``, up to and including ``cuts[i]``.

    `priors` names the free parameters and `fixed` the others. `scales` gives each free one's
    starting value and its natural unit, so that the search does not depend on the data's units.
    """

    distribution: Any
    cuts: tuple[float, ...]
    is_discrete: bool
    fixed: tuple[tuple[str, float], ...] = ()
    scales: tuple[tuple[str, float, float], ...] = ()

    reads = "table"

    def default_name(self) -> str:
        return self.distribution.__name__

    def parameters(self) -> Tensors:
        model = pm.modelcontext(None)
        scales = self.scales or [(name, None, 1.0) for name in self.own_priors]
        return {
            name: model.register_rv(
                sized(name, self.own_priors[name], {}, []),
                name,
                initval=start,
                transform=_InUnits(unit),
            )
            for name, start, unit in scales
        }

    def log_weight(self, params: Tensors, cells: Tensor) -> Tensor:
        variable = self.distribution.dist(**dict(self.fixed), **params)
        bins = self._summed(variable) if self.is_discrete else self._integrated(variable)
        return bins[cells[:, 0]]

    def _integrated(self, variable: Tensor) -> Tensor:
        below = pt.maximum(pm.logcdf(variable, np.array(self.cuts)), _LOG_FLOOR)
        upper = pt.concatenate([below[1:], [0.0]])
        rest = upper + pt.log1mexp(pt.minimum(below - upper, -1e-300))
        return pt.concatenate([below[:1], rest])

    def _summed(self, variable: Tensor) -> Tensor:
        values = np.arange(int(self.cuts[-1]) + 1 + _TAIL_TERMS)
        each = pt.maximum(pm.logp(variable, values), _LOG_FLOOR)
        inside = np.searchsorted(self.cuts, values) == np.arange(len(self.cuts) + 1)[:, None]
        terms = each + np.where(inside, 0, 2 * _LOG_FLOOR)
        top = terms.max(axis=1)
        bins = top + pt.log(pt.exp(terms - top[:, None]).sum(axis=1))
        # The open tail is what the others leave, until rounding would swamp that difference.
        left = 1 - pt.exp(bins[:-1]).sum()
        tail = pt.switch(left > _SMALL_TAIL, pt.log(pt.maximum(left, _SMALL_TAIL)), bins[-1])
        return pt.concatenate([bins[:-1], tail[None]])


class _InUnits(Transform):
    name = "units"
    ndim_supp = 0

    def __init__(self, unit: float) -> None:
        self.unit = np.float64(unit)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value / self.unit

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value * self.unit

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.full_like(value, np.log(self.unit))

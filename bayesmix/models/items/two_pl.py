"""The two-parameter logistic model: a continuum on which each item has its own slope."""

from dataclasses import dataclass

import pymc as pm

from ...data.tally import Space
from ..component import Component, Nesting
from ..grid import Tensor
from .logistic import LogisticModel
from .rasch import Rasch


@dataclass(frozen=True, kw_only=True, repr=False)
class TwoPL(LogisticModel):
    """P(right | θ) = logistic(a_j (θ - b_j)), with θ ~ Normal(0, 1).

    Parameters
    ----------
    priors
        Defaults are ``discrimination`` ~ Normal(1, 2), which lets an item that is keyed the wrong
        way round have a negative slope, and ``intercept`` (-a b) ~ Normal(0, 3). A prior on
        ``difficulty`` replaces the one on the intercept.
    """

    title = "2PL"

    def default_name(self) -> str:
        return "two_pl"

    def slope(self) -> Tensor:
        return self.prior("discrimination", pm.Normal.dist(1, 2), ["item"])

    def contains(self, other: Component, space: Space) -> Nesting:
        return "inside" if isinstance(other, Rasch) else None

"""2PL items with one guess and one slip, over an ability that has one hump or two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ...data.tally import Tally
from ..grid import Arrays
from .linear import (
    AT_DEEP,
    AT_SHALLOW,
    LinearGridModel,
    Plan,
    logistic_starts,
    normal_nodes,
)
from .valley import SMALLEST_CLASS

type Side = Literal[
    "continuum", "classes", "large_classes", "flat", "small_group", "points", "either"
]

_INTERCEPT, _SLOPE, _SCALE_SD = (0.0, 2.0), (1.2, 0.9), 0.2
_GUESS, _SLIP = (-2.0, 1.0), (-3.5, 1.0)
_POSITIONS = {
    "continuum": (0.0, AT_SHALLOW),
    "flat": (0.0, 0.0),
    "points": (1.0, 1.0),
    "either": (0.0, 1.0),
}
_LEAST_SHARES = {
    "classes": SMALLEST_CLASS,
    "either": SMALLEST_CLASS,
    "large_classes": 2 * SMALLEST_CLASS,
}
_NEARLY_UNIFORM = 1.7


@dataclass(frozen=True, kw_only=True, repr=False)
class Humps(LinearGridModel):
    """Ability is two normals of one spread, standardised. The ends are the 2PL and the LSM.

    `side` holds the valley shallow, or deep with or without a limit on the shares, or leaves no
    spread at all. ``"flat"`` is a uniform ability, and ``"either"`` gives a shallow and a deep
    valley equal prior odds.
    """

    side: Side

    title = "shape"

    @cached_property
    def plan(self) -> Plan:
        nodes = np.tile(normal_nodes(self.n_answers), 2)
        is_flat = self.side == "flat"
        return Plan(
            np.repeat([0, 1], len(nodes) // 2),
            0 * nodes if is_flat else -(nodes**2) / 2,
            nodes / nodes.std() if is_flat else nodes,
            {"intercept": (np.ones(len(nodes)), _INTERCEPT), "slope": (None, _SLOPE)},
            common_asymptotes=(_GUESS, _SLIP),
            positions=_POSITIONS.get(self.side, (AT_DEEP, 1.0)),
            position_sd=_NEARLY_UNIFORM if self.side == "either" else 3.0,
            scale_sd=_SCALE_SD,
            least_share=_LEAST_SHARES.get(self.side, 0.0),
        )

    def first_values(self, tally: Tally, rng: np.random.Generator) -> Arrays:
        upper = np.array([0.5, 0.12, 0.88])
        return {
            "coefficient": logistic_starts(tally, [1.2] * 3),
            "share": np.column_stack([1 - upper, upper]),
            "position": np.full(3, 0.7 if self.side == "continuum" else 0.3),
        }

"""The Rasch model: a continuum on which all items discriminate alike."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.tally import Events, Space, Tally
from ..component import Component, Nesting
from ..grid import Arrays, Tensor
from .logistic import LogisticModel


@dataclass(frozen=True, kw_only=True, repr=False)
class Rasch(LogisticModel):
    """P(right | θ) = logistic(a (θ - b)), with θ ~ Normal(0, 1): eq. 8 of Alvord and Macready.

    The least-solved item has the largest ``difficulty`` b. mirt's ``d`` is -a b.

    Parameters
    ----------
    discrimination
        Fix the common slope a, instead of estimating it.
    priors
        Defaults are ``discrimination`` ~ LogNormal(0, 1) and ``intercept`` (-a b) ~ Normal(0, 3).
        A prior on ``difficulty`` replaces the one on the intercept.

    Examples
    --------
    >>> import bayesmix as bm
    >>> fit = bm.fit(bm.datasets.load("lsat6"), bm.Rasch(priors="flat"))
    >>> round(float(fit.estimates["discrimination"]), 3)
    0.755
    """

    discrimination: float | None = None

    title = "Rasch"
    needs_one_direction = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.discrimination is not None and not self.discrimination > 0:
            raise ValueError(f"discrimination must be above 0, not {self.discrimination}.")

    def slope(self) -> Tensor:
        if self.discrimination is None:
            return self.prior("discrimination", pm.LogNormal.dist(0, 1))
        return pm.Deterministic("discrimination", pt.as_tensor(np.float64(self.discrimination)))

    def free_values(self, values: Arrays) -> Arrays:
        if self.discrimination is not None:
            fixed = np.full(len(values["difficulty"]), self.discrimination)
            values = {**values, "discrimination": fixed}
        return super().free_values(values)

    def contains(self, other: Component, space: Space) -> Nesting:
        fixes_slope = isinstance(other, Rasch) and other.discrimination is not None
        return "inside" if fixes_slope and self.discrimination is None else None

    def compress(self, tally: Tally) -> Tally:
        """Keep only the score counts and item totals, which are all that the likelihood reads.

        Everyone with a score is given one pattern of that score. Patterns with a single right
        answer then restore the item totals; their counts are signed and add up to zero.
        """
        rows = tally.events.rows
        n_items = rows.shape[1]
        # A batch holds replicates, whose few evaluations repay the work less often.
        if not tally.events.are_cells or len(rows) <= (8 if tally.counts.ndim > 1 else 3) * n_items:
            return tally
        counts = np.atleast_2d(tally.counts)
        scores = rows.sum(axis=1, dtype=np.int16)
        by_score = np.array([np.bincount(scores, sample, n_items + 1) for sample in counts])
        steps = np.tri(n_items + 1, n_items, -1, dtype=np.int8)
        surplus = np.einsum("bn,nm->bm", counts, rows) - by_score @ steps
        events = Events(tally.space, np.vstack([steps, np.eye(n_items, dtype=np.int8)]))
        return Tally(events, np.hstack([by_score, surplus]).reshape(*tally.counts.shape[:-1], -1))

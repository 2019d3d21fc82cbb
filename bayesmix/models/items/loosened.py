"""A latent model with its distribution of people loosened, to test that distribution against."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.tally import Space
from ..grid import Tensor, Tensors
from ..grid_model import GridModel
from ..numerics import numerics

_DEVIATES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_GAP_SD = 1.0
_FREQUENCY = 2.0  # A wave this long can lean a normal ability to one side, or dent its middle.


@dataclass(frozen=True, repr=False)
class Loosened(GridModel):
    """Classes get a normal spread of ability within them; an ability may be skewed or two-humped.

    The extra parameters come last, and at 0 give back `model`.
    """

    model: GridModel

    @property
    def latent(self) -> str | None:  # type: ignore[override]
        return self.model.latent

    @property
    def size_free(self) -> bool:  # type: ignore[override]
        return self.model.serves_any_size

    @property
    def label(self) -> str:
        return f"{self.model.label}, loosened"

    @property
    def has_own_priors(self) -> bool:
        return self.model.has_own_priors

    def graph_key(self) -> Hashable:
        return Loosened, self.model.graph_key()

    def coords(self, space: Space) -> dict[str, Sequence]:
        return self.model.coords(space)

    def parameters(self) -> Tensors:
        params = self.model.with_proper_priors().parameters()
        if self.latent == "class":
            # An adaptive test seldom gives a class the items meant for another. Left free, those
            # logits run backward and cancel a spread, so each item's gaps lean toward the mean.
            logits = self.model.latent_grid(params)[1]
            gaps = logits - logits.mean(axis=0)
            uneven = gaps - gaps.mean(axis=1, keepdims=True)
            pm.Potential("like_gaps", -(uneven**2).sum() / _GAP_SD**2)
        names = ["spread"] if self.latent == "class" else ["skew", "dent"]
        return params | {f"loose_{name}": pm.Normal(f"loose_{name}", 0, 5) for name in names}

    def latent_grid(self, params: Tensors) -> tuple[Tensor, ...]:
        grid = self.model.grid(params, {})
        if self.latent == "class":
            log_weights, logits = grid.binary
            spread = logits[:, None] + params["loose_spread"] * _DEVIATES[:, None]
            shares = log_weights[:, None] + np.log(_WEIGHTS)
            return shares.ravel(), spread.reshape((-1, logits.shape[1]))
        grid = numerics().respaced(grid, lambda own: 2 * own + 400)
        (log_weights, logits), wave = grid.binary, _FREQUENCY * grid.positions
        tilt = params["loose_skew"] * pt.sin(wave) + params["loose_dent"] * pt.cos(wave)
        return log_weights + tilt, logits, grid.positions

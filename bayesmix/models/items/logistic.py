"""What the Rasch model and the 2PL share: logistic curves over a normal ability."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import logit

from ...data.tally import Space, Tally
from ...results.findings import Note, note
from ..grid import Arrays, Tensor, Tensors
from ..grid_model import GridModel, weak_logit

_STEP_LIKE_SLOPE = 7.0


@dataclass(frozen=True, kw_only=True, repr=False)
class LogisticModel(GridModel):
    """P(right | θ) = logistic(discrimination * (θ - difficulty)), with θ ~ Normal(0, 1)."""

    reported: ClassVar[tuple[str, ...]] = ("discrimination", "difficulty")
    prior_names: ClassVar[tuple[str, ...]] = ("discrimination", "difficulty", "intercept")
    size_free = is_identified = True

    def slope(self) -> Tensor:
        raise NotImplementedError

    def parameters(self) -> Tensors:
        slope = self.slope()
        if "difficulty" in self.own_priors:
            intercept = -slope * self.prior("difficulty", None, ["item"])
        else:
            intercept = self.prior("intercept", weak_logit(), ["item"])
            pm.Deterministic("difficulty", -intercept / slope, dims="item")
        return {"discrimination": slope, "intercept": intercept}

    def latent_grid(self, params: Tensors) -> tuple[Tensor, Tensor]:
        slope, intercept = params["discrimination"], params["intercept"]
        ability, log_weights = self.abilities(slope * pt.ones(self.n_items))
        return log_weights, ability[:, None] * slope + intercept

    @property
    def n_starts(self) -> int:
        return 3

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        slope = np.exp(rng.normal(0.2, 0.5, (n_starts, 1)))
        slope[0] = 1.2
        # Averaging over ability flattens the curve by about this factor.
        intercept = logit(tally.item_means) * np.sqrt(1 + 0.35 * slope**2)
        offsets = tally.start_offsets(n_starts)
        slope[offsets.any(axis=1)] = 1.5
        return {"discrimination": slope, "difficulty": offsets - intercept / slope}

    def free_values(self, values: Arrays) -> Arrays:
        slope = values["discrimination"].reshape(len(values["difficulty"]), -1)
        return {**values, "intercept": -slope * values["difficulty"]}

    def cautions(self, estimates: Arrays, space: Space, n_people: float) -> list[Note]:
        steepest = float(np.max(np.abs(estimates["discrimination"])))
        return [note("steep_slope", slope=steepest)] if steepest >= _STEP_LIKE_SLOPE else []

"""The three-parameter logistic model: the 2PL, with a chance of guessing each item."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.tally import Space, Tally
from ..component import Component, Nesting
from ..grid import Arrays, Tensor, Tensors, with_asymptotes
from .classes import finite_logit
from .two_pl import TwoPL

GUESS_PRIOR = -1.4, 1.0


@dataclass(frozen=True, kw_only=True, repr=False)
class ThreePL(TwoPL):
    """P(right | θ) = g_j + (1 - g_j) logistic(a_j (θ - b_j)), with θ ~ Normal(0, 1).

    Parameters
    ----------
    priors
        Those of `TwoPL`, and ``logit_guess`` ~ Normal(-1.4, 1), around one in five. Answers say
        little about the guessing of an easy item, so with flat priors a fit often diverges.
    """

    title = "3PL"
    reported = (*TwoPL.reported, "guess")
    prior_names = (*TwoPL.prior_names, "logit_guess")
    is_identified = False

    def default_name(self) -> str:
        return "three_pl"

    def parameters(self) -> Tensors:
        params = super().parameters()
        logit = self.prior("logit_guess", pm.Normal.dist(*GUESS_PRIOR), ["item"])
        return params | {"guess": pm.Deterministic("guess", pt.sigmoid(logit), dims="item")}

    def latent_grid(self, params: Tensors) -> tuple[Tensor, Tensor]:
        log_weights, logits = super().latent_grid(params)
        return log_weights, with_asymptotes(logits, params["guess"], 0.0)

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        values = super().starts(tally, n_starts, rng)
        return values | {"guess": np.full_like(values["difficulty"], 0.15)}

    def free_values(self, values: Arrays) -> Arrays:
        return super().free_values(values) | {"logit_guess": finite_logit(values["guess"])}

    def contains(self, other: Component, space: Space) -> Nesting:
        is_plainer = isinstance(other, TwoPL) and not isinstance(other, ThreePL)
        return "boundary" if is_plainer or super().contains(other, space) else None

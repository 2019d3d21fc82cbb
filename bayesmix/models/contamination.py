"""A model plus a sparse residual, with π as the latent mixing weight.

Cell i of n has count y ~ Poisson(μ + r), where μ = ν (1 - w) Q_i(θ). The residual r is 0 with
probability 1 - s, and otherwise exponential with mean c = ν w / (n s). It is summed out.
"""

from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ..data.tally import Tally
from .component import LIKELIHOOD, Arrays, Component, as_data
from .contaminated_counts import ContaminatedCounts


@dataclass(frozen=True)
class Stance:
    """A prior's readiness to see misfit.

    `anchor` holds pseudo-counts that keep Q near the ordinary fit. Without them, a model with many
    parameters for its cells would let the residual swallow the table. The weight w has the prior
    Beta(`weight_shape`, 1).
    """

    anchor: np.ndarray
    weight_shape: float


def contamination_inputs(model: Component, table: Tally, stance: Stance) -> Arrays:
    prior = {"anchor": stance.anchor, "weight_shape": np.array([stance.weight_shape], dtype=float)}
    return {**model.inputs(table.events), "counts": table.counts, **prior}


def build_contamination(model: Component, table: Tally, stance: Stance) -> pm.Model:
    """The PyMC model of a table that lists all its categories."""
    with pm.Model(coords=model.coords(table.space)) as built:
        params = model.parameters()
        inputs = as_data(contamination_inputs(model, table, stance))
        weight = pm.Uniform("residual_weight")
        # `pm.Beta` would compile gamma functions, for a constant.
        pm.Potential("weight_prior", (inputs["weight_shape"][0] - 1) * pt.log(weight))
        share = pm.Uniform("contaminated_share")
        scale = pm.Normal("total_scale", 0, 5)
        counts, log_q = inputs["counts"], model.log_prob(params, inputs)
        log_total = pt.log(counts.sum()) + scale / pt.sqrt(counts.sum())
        log_mean = log_total + pt.log1p(-weight) + log_q
        size = pt.exp(log_total) * weight / (counts.shape[0] * share)
        pm.Deterministic("residual_size", size)
        pm.Deterministic("model_total", pt.exp(log_total) * (1 - weight))
        total, *_, chance = ContaminatedCounts()(counts, log_mean, share, size)
        pm.Deterministic("contaminated_chance", chance)
        pm.Potential(LIKELIHOOD, total + (inputs["anchor"] * log_q).sum())
    return built

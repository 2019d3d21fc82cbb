"""A model plus a sparse residual, with π as the latent mixing weight.

Cell i of n has count y ~ Poisson(μ + r), where μ = ν (1 - π) Q_i(θ). The residual r is 0 with
probability 1 - s, and otherwise exponential with mean c = ν π / (n s). Summing it out gives

    P(y) = Poisson(y; μ) (1 - s + s S / (1 + c)),   S = sum over j of y! / ((y - j)! x^j),

with x = μ (1 + 1 / c).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.categories import category_labels
from ...data.tally import Tally
from ..component import Component, as_data
from ..grid import Arrays, Tensor, Tensors


@dataclass(frozen=True)
class ResidualPrior:
    """A prior's readiness to see misfit.

    `anchor` holds pseudo-counts that keep Q near the ordinary fit. Without them, a model with many
    parameters for its cells would let the residual swallow the table. π has the prior
    Beta(`weight_shape`, 1).
    """

    anchor: np.ndarray
    weight_shape: float


def residual_inputs(model: Component, table: Tally, prior: ResidualPrior) -> Arrays:
    own = {"anchor": prior.anchor, "weight_shape": np.array([prior.weight_shape], dtype=float)}
    return {**model.inputs(table.events), "observed_counts": table.counts, **own}


def residual_parameters(model: Component, inputs: Tensors) -> tuple[Tensor, Tensor, Tensor]:
    """Create the priors, the model's first, and return log μ, s and c."""
    params = model.parameters()
    weight = pm.Uniform("pi_weight")
    # `pm.Beta` would compile gamma functions, for a constant.
    pm.Potential("weight_prior", (inputs["weight_shape"][0] - 1) * pt.log(weight))
    share = pm.Uniform("contaminated_share")
    scale = pm.Normal("total_scale", 0, 5)
    counts, log_q = inputs["observed_counts"], model.log_prob(params, inputs)
    pm.Potential("anchor_prior", (inputs["anchor"] * log_q).sum())
    log_total = pt.log(counts.sum()) + scale / pt.sqrt(counts.sum())
    size = pm.Deterministic("residual_size", pt.exp(log_total) * weight / (counts.shape[0] * share))
    pm.Deterministic("model_total", pt.exp(log_total) * (1 - weight))
    return log_total + pt.log1p(-weight) + log_q, share, size


def build_residual(model: Component, table: Tally, prior: ResidualPrior) -> pm.Model:
    """The PyMC model of a table that lists all its categories, with ``counts`` observed."""
    arrays = residual_inputs(model, table, prior)
    arrays["observed_counts"] = table.whole_counts("A PyMC model")
    coords = {**model.coords(table.space), "cell": category_labels(table.events)}
    with pm.Model(coords=coords) as built:
        inputs = as_data(arrays)
        pm.CustomDist(
            "counts",
            *residual_parameters(model, inputs),
            logp=contaminated_log_prob,
            random=_draw_counts,
            dtype="int64",
            observed=inputs["observed_counts"],
            dims="cell",
        )
    return built


def contaminated_log_prob(counts: Tensor, log_mean: Tensor, share: Tensor, size: Tensor) -> Tensor:
    y, mean = counts.astype("float64"), pt.exp(log_mean)
    x, far = mean * (1 + 1 / size), y + 25 * pt.sqrt(y) + 250
    # S is an incomplete gamma function and, where that would underflow, all but a geometric series.
    near, ratio = pt.minimum(x, far), y / pt.maximum(x, far)
    log_series = pt.switch(
        x < far,
        pt.log(pt.gammaincc(y + 1, near)) + near + pt.gammaln(y + 1) - y * pt.log(near),
        pt.log1p(-ratio / x / (1 - ratio) ** 2) - pt.log1p(-ratio),
    )
    mixed = pt.logaddexp(pt.log1p(-share), pt.log(share) + log_series - pt.log1p(size))
    return y * log_mean - mean - pt.gammaln(y + 1) + mixed


def _draw_counts(log_mean: Any, share: Any, mean_size: Any, rng: Any, size: Any) -> np.ndarray:
    residuals = (rng.random(size) < share) * rng.exponential(mean_size, size)
    return rng.poisson(np.exp(log_mean) + residuals)

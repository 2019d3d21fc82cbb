"""The unrestricted latent class model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.tally import Space, Tally
from ...limits import MAX_CLASSES, check_count
from ..grid import Arrays, Tensor, Tensors
from ..grid_model import weak_logit
from .classes import ClassModel, finite_logit, random_profiles

_MOST_STARTS = 250


@dataclass(frozen=True, repr=False)
class LatentClass(ClassModel):
    """`k` classes, numbered from the lowest mean success to the highest.

    Estimates are ``share[class]`` and ``p_right[class, item]``.

    Parameters
    ----------
    k
        The number of classes, from 2 to 20.
    priors
        Defaults are ``share`` ~ Dirichlet(2) and ``logit_right`` ~ Normal(0, 3).
    """

    k: int

    reported = ("share", "p_right")
    prior_names = ("share", "logit_right")

    def __post_init__(self) -> None:
        check_count("The number of classes", self.k, 2, MAX_CLASSES)
        super().__post_init__()
        if "share" in self.own_priors and getattr(self.own_priors["share"], "ndim", 0) != 1:
            raise ValueError(
                f"The prior on share is on all classes: pm.Dirichlet.dist({[2] * self.k})."
            )

    def default_name(self) -> str:
        return f"{self.k}_class"

    @property
    def label(self) -> str:
        return self.name.replace("_class", "-class")

    @property
    def n_classes(self) -> int:
        return self.k

    @property
    def n_starts(self) -> int:
        return min(10 * (self.k - 1) ** 2, _MOST_STARTS)

    def coords(self, space: Space) -> dict[str, Sequence]:
        return {**super().coords(space), "class": range(1, self.k + 1)}

    def parameters(self) -> Tensors:
        even = pm.Dirichlet.dist(np.full(self.k, 2.0))
        share = self.prior("share_raw", even, ["class"], key="share")
        logits = self.prior("logit_right_raw", weak_logit(), ["class", "item"], key="logit_right")
        success = pt.sigmoid(logits)
        rank = pt.argsort(success.sum(axis=1))
        # A permutation matrix, unlike an index, stays fast on a batch of draws.
        sorting = pt.eq(rank[:, None], np.arange(self.k)).astype("float64")
        pm.Deterministic("share", sorting @ share, dims=self.own_dim("class"))
        pm.Deterministic("p_right", sorting @ success, dims=(self.own_dim("class"), "item"))
        return {"share": share, "logits": logits}

    def latent_grid(self, params: Tensors) -> tuple[Tensor, Tensor]:
        return pt.log(params["share"]), params["logits"]

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        return dict(zip(self.reported, random_profiles(self.k, tally, n_starts, rng), strict=True))

    def free_values(self, values: Arrays) -> Arrays:
        return {"share_raw": values["share"], "logit_right_raw": finite_logit(values["p_right"])}

    def profiles(self, estimates: Arrays) -> tuple[np.ndarray, np.ndarray]:
        return estimates["share"], estimates["p_right"]

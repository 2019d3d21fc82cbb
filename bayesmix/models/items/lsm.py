"""The Latent State Mastery model: each person is a master or is not."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.tally import Tally
from ..component import Component
from ..grid import Arrays, Tensor, Tensors
from ..grid_model import weak_logit
from .classes import ClassModel, finite_logit, random_profiles
from .two_pl import TwoPL


@dataclass(frozen=True, kw_only=True, repr=False)
class LSM(ClassModel):
    """Masters and nonmasters, each with a chance of success on each item: eq. 10 of the paper.

    The masters are the class with the higher mean success. That only names the classes: no item is
    forced to favour masters. Free variables, whose names end in ``_raw``, are not relabelled.

    Parameters
    ----------
    priors
        By default the logits of ``p_master`` and ``p_nonmaster`` are Normal(0, 3) and that of
        ``master_share`` is Normal(0, 1.5). Your own priors are on the probabilities themselves,
        as in ``{"p_nonmaster": pm.Beta.dist(2, 8)}``.
    """

    title = "LSM"
    is_identified = True
    reported = prior_names = ("master_share", "p_master", "p_nonmaster")

    @property
    def n_classes(self) -> int:
        return 2

    def parameters(self) -> Tensors:
        share = self._logit_of("master_share", pm.Normal.dist(0, 1.5), [])
        master = self._logit_of("p_master", weak_logit(), ["item"])
        nonmaster = self._logit_of("p_nonmaster", weak_logit(), ["item"])
        high, low = pt.sigmoid(master), pt.sigmoid(nonmaster)
        in_order = (high - low).sum() >= 0
        pm.Deterministic("master_share", pt.sigmoid(pt.switch(in_order, share, -share)))
        pm.Deterministic("p_master", pt.switch(in_order, high, low), dims="item")
        pm.Deterministic("p_nonmaster", pt.switch(in_order, low, high), dims="item")
        return {"share": share, "master": master, "nonmaster": nonmaster}

    def _logit_of(self, name: str, default: Tensor, dims: list[str]) -> Tensor:
        if name in self.own_priors:
            return pm.math.logit(self.prior(f"{name}_raw", None, dims, key=name))
        return self.prior(f"logit_{name}_raw", default, dims)

    def latent_grid(self, params: Tensors) -> tuple[Tensor, Tensor]:
        # Unlike `pt.stack`, whose gradient takes seconds to compile, this is plain arithmetic.
        is_master = np.array([[0.0], [1.0]])
        logits = (1 - is_master) * params["nonmaster"] + is_master * params["master"]
        return params["share"] * is_master[:, 0], logits

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        shares, success = random_profiles(2, tally, n_starts, rng)
        return {
            "master_share": shares[:, 1],
            "p_master": success[:, 1],
            "p_nonmaster": success[:, 0],
        }

    def free_values(self, values: Arrays) -> Arrays:
        logits = {f"logit_{name}_raw": finite_logit(values[name]) for name in self.reported}
        return logits | {f"{name}_raw": values[name] for name in self.reported}

    def challenger(self) -> Component:
        # Unlike Rasch, the LSM frees each item's slope, and may win for that alone.
        return TwoPL(priors="flat" if self.is_flat else None)

    def class_names(self, n_classes: int) -> list[str]:
        return ["nonmaster", "master"]

    def item_extras(self, estimates: Arrays) -> Arrays:
        return {"guess": estimates["p_nonmaster"], "slip": 1 - estimates["p_master"]}

    def profiles(self, estimates: Arrays) -> tuple[np.ndarray, np.ndarray]:
        share = estimates["master_share"]
        success = np.stack([estimates["p_nonmaster"], estimates["p_master"]])
        return np.array([1 - share, share]), success

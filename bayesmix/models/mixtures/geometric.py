"""The geometric mixture of two models: eq. 6 of Alvord and Macready."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...data.tally import Space
from ...errors import DataError
from ...threads import exclusively
from ..component import Component
from ..grid import Arrays, Tensor, Tensors
from ..items.lsm import LSM
from ..items.rasch import Rasch
from ..priors import in_double_precision, sized

MAX_CELLS = 2**12
_LAM_PRIOR = in_double_precision(pm.Normal.dist(0.5, 1))


def mix(first: Any, second: Any, lam: Any) -> Any:
    """The mixture's unnormalised log weight, from the two models' log probabilities."""
    return (1 - lam) * first + lam * second


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fixed(Component):
    """A fitted model as a component with no free parameters."""

    space: Space
    cell_log_prob: np.ndarray

    @property
    def reads(self) -> str:  # type: ignore[override]
        return "items" if self.space.of_items else "table"

    def graph_key(self) -> Hashable:
        return Fixed

    def check(self, space: Space) -> None:
        if space != self.space:
            raise DataError(f"The fit of {self.name} is to other items or categories than these.")

    def parameters(self) -> Tensors:
        return {}

    def cell_inputs(self, space: Space) -> Arrays:
        return {"log_prob": self.cell_log_prob}

    def cell_log_weight(self, params: Tensors, inputs: Tensors) -> Tensor:
        return inputs["log_prob"]


@dataclass(frozen=True, repr=False)
class GeometricMixture(Component):
    """P(u) ∝ P_first(u)^(1 - λ) * P_second(u)^λ, for any real λ (``lam``).

    Parameters
    ----------
    first, second
        Models, whose parameters are then free and named like ``rasch::difficulty``, or results of
        `fit`, which stay fixed.
    priors
        The default is ``lam`` ~ Normal(0.5, 1).
    """

    first: Any = field(default_factory=Rasch)
    second: Any = field(default_factory=LSM)

    title = "the mixture"
    prior_names = ("lam",)

    def __post_init__(self) -> None:
        super().__post_init__()
        for role in ("first", "second"):
            if not isinstance(part := getattr(self, role), Component):
                object.__setattr__(self, role, part.as_component())
        if self.first.name == self.second.name:
            raise ValueError(f"Both models are named {self.first.name!r}. Give one a name=.")

    @property
    def parts(self) -> tuple[Component, Component]:
        return self.first, self.second

    @property
    def reads(self) -> str:  # type: ignore[override]
        return "table" if all(part.reads == "table" for part in self.parts) else "items"

    @property
    def needs_one_direction(self) -> bool:  # type: ignore[override]
        return any(part.needs_one_direction for part in self.parts)

    @property
    def has_own_priors(self) -> bool:
        return bool(self.own_priors) or any(part.has_own_priors for part in self.parts)

    def default_name(self) -> str:
        return "mixture"

    def graph_key(self) -> Hashable:
        parts = tuple((part.name, part.graph_key()) for part in self.parts)
        return GeometricMixture, self.prior_key, parts

    def check(self, space: Space) -> None:
        if space.n_cells > MAX_CELLS:
            raise DataError(
                f"A mixture that lists its cells is limited to {MAX_CELLS:,} of them (12 items). "
                'On longer tests use compare with method="bootstrap" or "two-stage".'
            )
        for part in self.parts:
            part.check(space)

    def coords(self, space: Space) -> dict[str, Sequence]:
        first, second = (part.coords(space) for part in self.parts)
        clashing = [dim for dim in first if dim in second and first[dim] != second[dim]]
        return {
            f"{part.name}::{dim}" if dim in clashing else dim: labels
            for part, coords in zip(self.parts, (first, second), strict=True)
            for dim, labels in coords.items()
        }

    def lam_prior(self) -> Tensor:
        return sized("lam", self.own_priors["lam"], {}, []) if self.own_priors else _LAM_PRIOR

    def parameters(self) -> Tensors:
        params = {"lam": self.prior("lam", self.lam_prior())}
        for part in self.parts:
            with pm.Model(name=part.name):
                params[part.name] = part.parameters()
        return params

    def cell_inputs(self, space: Space) -> Arrays:
        return {
            f"{part.name}.{key}": value
            for part in self.parts
            for key, value in part.inputs(space.cells).items()
        }

    def cell_log_weight(self, params: Tensors, inputs: Tensors) -> Tensor:
        first, second = (
            part.log_prob(params[part.name], _without_prefix(inputs, f"{part.name}."))
            for part in self.parts
        )
        return mix(first, second, params["lam"])

    @exclusively()
    def build_held_out(self, lams: np.ndarray, log_likelihood: np.ndarray) -> pm.Model:
        """The model of λ alone, given its held-out log-likelihood on a fine grid."""
        with pm.Model() as model:
            lam = self.prior("lam", self.lam_prior())
            pm.Potential("held_out", pt.interp(lam, lams, log_likelihood, -np.inf, -np.inf))
            model.set_initval(lam, lams[len(lams) // 2])
        return model


def _without_prefix(values: Tensors, prefix: str) -> Tensors:
    return {key.removeprefix(prefix): v for key, v in values.items() if key.startswith(prefix)}

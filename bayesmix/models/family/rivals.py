"""The richer models that a ranking sets beside Rasch and the LSM."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.tally import Tally
from ..grid import Arrays
from ..items.classes import finite_logit, random_profiles
from ..items.three_pl import GUESS_PRIOR
from .linear import INTERCEPT, SLOPE, LinearGridModel, Plan, logistic_starts, normal_nodes

_SECOND_SLOPE = 0.0, 1.0


@dataclass(frozen=True, kw_only=True, repr=False)
class Logistic(LinearGridModel):
    """`TwoPL` or `ThreePL` with their default priors, on fixed nodes."""

    has_guessing: bool = False

    def default_name(self) -> str:
        return "three_pl" if self.has_guessing else "two_pl"

    @property
    def label(self) -> str:
        return "3PL" if self.has_guessing else "2PL"

    @property
    def n_starts(self) -> int:
        return 1

    @cached_property
    def plan(self) -> Plan:
        nodes = normal_nodes(self.n_answers, 0.6)
        terms = {"intercept": (np.ones(len(nodes)), INTERCEPT), "slope": (None, SLOPE)}
        guess = GUESS_PRIOR if self.has_guessing else None
        return Plan(np.zeros(len(nodes), int), -(nodes**2) / 2, nodes, terms, own_guess=guess)

    def first_values(self, tally: Tally, rng: np.random.Generator) -> Arrays:
        return {"coefficient": logistic_starts(tally, [1.2])}


@dataclass(frozen=True, kw_only=True, repr=False)
class TwoDimensions(LinearGridModel):
    """A 2PL on two independent abilities. The priors turn the first toward the general one."""

    title = "two dimensions"

    def default_name(self) -> str:
        return "two_dimensions"

    @property
    def n_starts(self) -> int:
        return 3

    def n_parameters(self, n_items: int) -> int:
        return super().n_parameters(n_items) - 1  # Turning the abilities changes nothing.

    @cached_property
    def plan(self) -> Plan:
        axes = normal_nodes(self.n_answers), normal_nodes(self.n_answers // 3, 1.3)
        first, second = (part.ravel() for part in np.meshgrid(*axes))
        first, second = (part[first**2 + second**2 < 4.2**2] for part in (first, second))
        terms = {
            "intercept": (np.ones(len(first)), INTERCEPT),
            "slope": (None, SLOPE),
            "second_slope": (second, _SECOND_SLOPE),
        }
        return Plan(np.zeros(len(first), int), -(first**2 + second**2) / 2, first, terms)

    def first_values(self, tally: Tally, rng: np.random.Generator) -> Arrays:
        second = rng.normal(0, 0.3, (self.n_starts, 1, len(tally.item_means)))
        return {"coefficient": np.hstack([logistic_starts(tally, [1.2] * self.n_starts), second])}


@dataclass(frozen=True, kw_only=True, repr=False)
class ContinuumAndClass(LinearGridModel):
    """A 2PL, and beside it one class with a chance of its own on each item."""

    title = "continuum and class"

    def default_name(self) -> str:
        return "continuum_and_class"

    @property
    def n_starts(self) -> int:
        return 5

    @cached_property
    def plan(self) -> Plan:
        nodes = np.append(normal_nodes(self.n_answers, 0.8), 0.0)
        is_apart = np.arange(len(nodes)) == len(nodes) - 1
        terms = {
            "intercept": (1.0 - is_apart, INTERCEPT),
            "slope": (None, SLOPE),
            "class": (1.0 * is_apart, INTERCEPT),
        }
        return Plan(is_apart.astype(int), -(nodes**2) / 2, nodes, terms)

    def first_values(self, tally: Tally, rng: np.random.Generator) -> Arrays:
        logistic = logistic_starts(tally, [1.2] * self.n_starts)
        usual = logistic[0, 0]
        # Those who know it all, know nothing, guess, or are just different.
        apart = [usual + 2.5, usual - 2.5, 0 * usual, *rng.normal(usual, 1.5, (2, len(usual)))]
        coefficient = np.hstack([logistic, np.array(apart)[:, None]])
        return {"coefficient": coefficient, "share": np.tile([0.85, 0.15], (self.n_starts, 1))}


@dataclass(frozen=True, kw_only=True, repr=False)
class Classes(LinearGridModel):
    """`LatentClass`, but for a normal prior on the shares' logits."""

    k: int

    latent = "class"

    def default_name(self) -> str:
        return f"{self.k}_class"

    @property
    def label(self) -> str:
        return f"{self.k}-class"

    @property
    def n_starts(self) -> int:
        return 2 * self.k + 2

    @cached_property
    def plan(self) -> Plan:
        terms = {f"class_{at}": (column, INTERCEPT) for at, column in enumerate(np.eye(self.k))}
        return Plan(np.arange(self.k), np.zeros(self.k), np.zeros(self.k), terms)

    def first_values(self, tally: Tally, rng: np.random.Generator) -> Arrays:
        shares, success = random_profiles(self.k, tally, self.n_starts, rng)
        return {"coefficient": finite_logit(success), "share": shares}

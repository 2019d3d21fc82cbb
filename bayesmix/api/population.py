"""A known truth to simulate from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..data.limits import check_people_limit
from ..data.responses import MISSING, Responses
from ..data.tally import Data, Space, as_table
from ..engine.engine import Engine
from ..limits import check_share
from ..models.component import Component
from ..readers.reading import read_tally
from ..threads import exclusively
from .inputs import Seed


@dataclass(frozen=True, eq=False)
class Population:
    """A model with given parameters.

    Parameters
    ----------
    model
        Any model.
    params
        A value for each of its estimates, by name.
    like
        Data whose items or categories to use. Item models can do without.
    missing
        The chance that an answer is left blank, whatever the person's ability.

    Examples
    --------
    >>> import bayesmix as bm
    >>> truth = bm.Population(bm.Rasch(), {"discrimination": 1.5, "difficulty": [-1, 0, 0, 1]})
    >>> truth.simulate(500, random_seed=1).n_people
    500
    """

    model: Component
    params: Mapping[str, Any]
    like: Any = None
    missing: float = 0.0
    known_x: np.ndarray | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if self.missing:
            check_share("missing", self.missing)
        with exclusively():
            self.x  # noqa: B018  Refuse bad parameters now, not inside a study.

    @cached_property
    def space(self) -> Space:
        if self.like is not None:
            if isinstance(self.like, Space):
                return self.like
            return read_tally(self.like, self.model.reads == "table").space
        lengths = [np.shape(value)[-1] for value in self.params.values() if np.ndim(value)]
        if self.model.reads == "table" or not lengths:
            raise ValueError("Say what to simulate: give like=, a table or answers of that shape.")
        widest = max(self.params.values(), key=lambda value: (np.ndim(value), np.size(value)))
        return Space.from_items([f"item{at + 1}" for at in range(np.shape(widest)[-1])])

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.model, self.space)

    @cached_property
    def x(self) -> np.ndarray:
        if self.known_x is not None:
            return self.known_x
        names = ", ".join(self.engine.dims)
        values = {name: np.asarray(value, dtype=float)[None] for name, value in self.params.items()}
        try:
            x = self.engine.to_x(values)[0]
        except (KeyError, ValueError, StopIteration) as error:
            raise ValueError(f"params needs {names}, of matching lengths. ({error})") from error
        if set(values) - set(self.engine.dims) or not np.isfinite(x).all():
            raise ValueError(f"params needs a value in its allowed range for each of: {names}.")
        return x

    @exclusively()
    def cell_shares(self) -> np.ndarray:
        """The probability of every pattern or cell, the last variable changing fastest."""
        return softmax(self.engine.log_prob(self.x, self.space.cells))

    @exclusively()
    def simulate(self, n_people: int, *, random_seed: Seed = None) -> Data:
        """Answers with a row for each person, or a count table."""
        if n_people < 1 or n_people != int(n_people):
            raise ValueError(f"n_people must be a whole number above 0, not {n_people!r}.")
        rng, n_people = np.random.default_rng(random_seed), int(n_people)
        if not self.space.of_items:
            return as_table(self.space, rng.multinomial(n_people, self.cell_shares()))
        check_people_limit(n_people, len(self.space.variables))
        answers = self.engine.draw(self.x, n_people, rng)
        if self.missing:
            answers[rng.random(answers.shape, dtype=np.float32) < self.missing] = MISSING
        ids = pd.RangeIndex(n_people)
        counts = np.ones(n_people, np.int64)
        return Responses(answers, self.space.variables, counts, ids, pd.DataFrame(index=ids))


def simulate(
    model: Component,
    n_people: int,
    *,
    params: Mapping[str, Sequence | float],
    like: Any = None,
    missing: float = 0.0,
    random_seed: Seed = None,
) -> Data:
    """Simulate from given parameters; see `Population`. To simulate from a fit, use its method."""
    return Population(model, params, like, missing).simulate(n_people, random_seed=random_seed)


def as_population(truth: Any, missing: float = 0.0) -> Population:
    """A population from itself, or from a fit."""
    population = truth if isinstance(truth, Population) else truth.population()
    return replace(population, missing=missing) if missing else population

"""What a model must say about itself, and everything that follows from that."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import joblib
import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ..data.tally import Events, Space, Tally
from ..errors import DataError
from ..readers.reading import read_tally
from ..results.findings import Note
from ..threads import exclusively
from .grid import CERTAIN_LOGIT, Arrays, Grid, Tensor, Tensors
from .numerics import numerics
from .observed import observe_answers
from .priors import check_prior, fingerprint, sized

type Nesting = Literal["inside", "boundary"] | None

LIKELIHOOD = "log_likelihood"


@dataclass(frozen=True, kw_only=True, repr=False)
class Component:
    """A probability model for the cells of a table, or for patterns of answers.

    To bring your own, subclass this and write `parameters` and `log_weight`. Every cell is then
    listed, which suits tables and up to about 12 items; for longer tests see `GridModel`.

    Parameters
    ----------
    priors
        None for the weak defaults, or a mapping from parameter names to unnamed PyMC
        distributions, such as ``{"discrimination": pm.HalfNormal.dist(2)}``. An item parameter
        also takes a vector, or a mapping by item name. ``"flat"`` makes the fit maximum
        likelihood; posterior draws need proper priors, and then use the defaults.
    name
        What results call this model. Two models in one comparison need different names.
    """

    priors: Mapping[str, Any] | Literal["flat"] | None = field(default=None, hash=False)
    name: str = ""

    title: ClassVar[str] = ""
    #: What a DataFrame or a file is read as.
    reads: ClassVar[Literal["items", "table"]] = "items"
    #: What people differ in: a standard normal ability, their class, or nothing.
    latent: ClassVar[Literal["ability", "class"] | None] = None
    #: The variables to report; empty for all of them.
    reported: ClassVar[tuple[str, ...]] = ()
    #: The keys that `priors` may have; empty for no check.
    prior_names: ClassVar[tuple[str, ...]] = ()
    #: Whether one compiled graph serves data of any size.
    size_free: ClassVar[bool] = False
    #: Whether MAP fits are so many that the density should be compiled for them.
    repays_compiling: ClassVar[bool] = True
    #: Whether every parameter is known to be identified, given enough cells.
    is_identified: ClassVar[bool] = False
    #: Whether an item that runs against the rest would spoil the fit, and is set aside.
    needs_one_direction: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not self.name:
            object.__setattr__(self, "name", self.default_name())
        if not (self.priors in (None, "flat") or isinstance(self.priors, Mapping)):
            raise ValueError(f'priors must be None, "flat" or a mapping, not {self.priors!r}.')
        unknown = set(self.own_priors) - set(self.prior_names or self.own_priors)
        if unknown:
            raise ValueError(
                f"{type(self).__name__} takes no prior on {', '.join(sorted(unknown))}. "
                f"Choose from: {', '.join(self.prior_names)}."
            )
        for name, prior in self.own_priors.items():
            check_prior(name, prior)

    def __repr__(self) -> str:
        plain = {"priors": getattr(type(self), "priors", None), "name": self.default_name()}
        shown = (f"{key}={v!r}" for key, v in vars(self).items() if v != plain.get(key))
        return f"{type(self).__name__}({', '.join(shown)})"

    def parameters(self) -> Tensors:
        """Create the priors, inside a PyMC model, and return what `log_weight` needs by name.

        Item data provide the dimension ``"item"``; a table provides one for each variable.
        """
        raise NotImplementedError

    def log_weight(self, params: Tensors, cells: Tensor) -> Tensor:
        """The unnormalised log probability of each row of `cells`, a matrix of category numbers."""
        raise NotImplementedError

    @exclusively()
    def build(self, data: Any, *, weighted: bool = False) -> pm.Model:
        """The PyMC model of `data`, in plain PyTensor.

        Item data become the observed variable ``answers``, with a row for each person, and a table
        becomes ``counts``, so that predictive sampling and LOO work. ``pm.set_data`` can change
        them, as ``observed_answers`` or ``observed_counts``. With `weighted`, the likelihood is a
        potential on distinct patterns instead, at a cost free of their counts.
        """
        tally = read_tally(data, self.reads == "table")
        self.check(tally.space)
        with pm.Model(coords=self.coords(tally.space)) as model:
            params = self.parameters()
            if self.is_flat:
                pm.Potential("flat_prior", -sum(pm.logp(rv, rv).sum() for rv in model.free_RVs))
            if weighted:
                counts = pm.Data("counts", tally.counts)
                inputs = as_data(self.inputs(tally.events))
                pm.Potential(LIKELIHOOD, self.log_likelihood(params, inputs, counts))
            elif tally.space.of_items:
                rows = tally.events.rows[tally.person_rows()]
                model.add_coord("person", np.arange(len(rows)))
                observe_answers(self.grid(params, as_data(self.grid_inputs(tally.space))), rows)
            else:
                counts = tally.on_all_cells().whole_counts("A PyMC model")
                log_prob = self.log_prob(params, as_data(self.inputs(tally.space.cells)))
                model.add_coord("cell", np.arange(len(counts)))
                seen = pm.Data("observed_counts", counts, dims="cell")
                pm.Multinomial("counts", seen.sum(), pt.exp(log_prob), observed=seen, dims="cell")
        return model

    def prior(self, name: str, default: Tensor, dims: Sequence[str] = (), key: str = "") -> Tensor:
        """Add the variable `name`, with the user's prior (listed under `key`) or the default."""
        model = pm.modelcontext(None)
        dims = [self.own_dim(dim) for dim in dims]
        labels, lengths = {dim: model.coords[dim] for dim in dims}, [*map(numerics().length, dims)]
        variable = sized(key or name, self.own_priors.get(key or name, default), labels, lengths)
        return model.register_rv(variable, name, dims=tuple(dims) or None)

    def own_dim(self, dim: str) -> str:
        """In a mixture, a dimension on which the two models disagree carries the model's name."""
        prefixed = f"{self.name}::{dim}"
        return prefixed if prefixed in pm.modelcontext(None).coords else dim

    @property
    def label(self) -> str:
        """The name to use in a sentence."""
        return self.title if self.title and self.name == self.default_name() else self.name

    @property
    def is_flat(self) -> bool:
        return self.priors == "flat"

    @property
    def own_priors(self) -> Mapping[str, Any]:
        return self.priors if isinstance(self.priors, Mapping) else {}

    @property
    def has_own_priors(self) -> bool:
        """Whether any prior is the user's, as all those of their own model are."""
        return bool(self.own_priors or not self.prior_names)

    def with_proper_priors(self) -> Self:
        return replace(self, priors=None) if self.is_flat else self

    def graph_key(self) -> Hashable:
        """Models with equal keys share compiled code."""
        options = {key: v for key, v in vars(self).items() if key not in ("priors", "name")}
        frozen = (v if isinstance(v, Hashable) else joblib.hash(v) for v in options.values())
        key: Any = type(self), self.prior_key, tuple(frozen)
        return key

    @property
    def prior_key(self) -> tuple[tuple[str, str], ...]:
        """The user's priors by value, so that equal ones share compiled code."""
        return tuple((name, fingerprint(prior)) for name, prior in self.own_priors.items())

    @property
    def serves_any_size(self) -> bool:
        """Whether one graph serves all data, which priors written for each item rule out."""
        priors = self.own_priors.values()
        return self.size_free and not any(isinstance(p, Mapping) or p.ndim for p in priors)

    # The rest has defaults, which a model overrides to be faster or to say more.

    def default_name(self) -> str:
        return type(self).__name__.lower()

    @property
    def n_starts(self) -> int:
        return 10

    @property
    def holds_for_subsets(self) -> bool:
        """Whether some of the items, on their own, follow this same model."""
        return False

    def check(self, space: Space) -> None:
        """Raise a DataError if the model cannot describe such data."""

    def coords(self, space: Space) -> dict[str, Sequence]:
        if space.of_items:
            return {"item": space.variables}
        return dict(zip(space.variables, space.labels, strict=True))

    def cell_inputs(self, space: Space) -> Arrays:
        return {"cells": space.cells.rows.astype(np.int64)}

    def cell_log_weight(self, params: Tensors, inputs: Tensors) -> Tensor:
        return self.log_weight(params, inputs["cells"])

    def grid_inputs(self, space: Space) -> Arrays:
        if not space.is_binary:
            raise DataError("This needs right/wrong answers, and the data are a general table.")
        logits = np.where(space.cells.rows == 1, CERTAIN_LOGIT, -CERTAIN_LOGIT)
        return {**self.cell_inputs(space), "cell_logits": logits}

    def grid(self, params: Tensors, inputs: Tensors) -> Grid:
        """Any item model is a grid with a node for each pattern, where that pattern is certain."""
        return Grid.of_binary(self.cell_log_weight(params, inputs), inputs["cell_logits"])

    def inputs(self, events: Events) -> Arrays:
        """The data that `log_prob` needs for these events."""
        if events.are_cells:
            return {**self.cell_inputs(events.space), "index": events.space.locate(events.rows)}
        return {**self.grid_inputs(events.space), **numerics().inputs(events)}

    def log_prob(self, params: Tensors, inputs: Tensors) -> Tensor:
        if "index" in inputs:
            weights = self.cell_log_weight(params, inputs)
            return pt.special.log_softmax(weights, axis=-1)[inputs["index"]]
        return numerics().log_prob(self.grid(params, inputs), inputs)

    def log_likelihood(self, params: Tensors, inputs: Tensors, counts: Tensor) -> Tensor:
        return (counts * self.log_prob(params, inputs)).sum()

    def compress(self, tally: Tally) -> Tally:
        """Smaller data with the same likelihood."""
        return tally

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        """Starting values by parameter, the best guess first. Others start at random."""
        return {}

    def free_values(self, values: Arrays) -> Arrays:
        """Add the values of the free variables to those of the reported parameters."""
        return values

    def design(self, space: Space) -> np.ndarray | None:
        """The matrix X, if log weights are X @ parameters."""
        return None

    def contains(self, other: Component, space: Space) -> Nesting:
        """Where `other` lies among this model's parameters, if it is a special case of it."""
        return None

    def challenger(self) -> Component | None:
        """A model of another kind that must be ruled out before this one's story is believed."""
        return None

    def class_names(self, n_classes: int) -> list[str]:
        """What to call the classes, from the lowest mean success to the highest."""
        return [f"class_{at + 1}" for at in range(n_classes)]

    def item_extras(self, estimates: Arrays) -> Arrays:
        """Further columns for the table of items."""
        return {}

    def cautions(self, estimates: Arrays, space: Space, n_people: float) -> list[Note]:
        """Notes on estimates that lie on a boundary."""
        return []


def as_data(arrays: Arrays) -> Tensors:
    return {name: pm.Data(name, array) for name, array in arrays.items()}

"""A model bound to a space: the numerical face of a component."""

import threading
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from scipy.special import log_softmax

from ..data.tally import Events, Space, Tally
from ..errors import DataError
from ..limits import MAX_PARAMETERS
from ..models.component import LIKELIHOOD, Component
from ..models.grid import Arrays, Grid, Tensor, Tensors
from ..models.observed import draw_answers
from .fast.graph import Graph, Objective
from .fast.kernel_numerics import KERNEL, node_demand

_STEP = 1e-6
_BATCH_ENTRIES = 2_000_000
MAX_GRAPHS = 128

_graphs: dict[Hashable, Graph] = {}  # The one used last comes last.
_CACHE_TURN = threading.RLock()


def shared_graph(
    model: Component,
    space: Space,
    purpose: str,
    inputs: Arrays,
    build: Callable[[Tensors], Tensors],
) -> Graph:
    """The process's one graph for this kind of model and purpose."""
    sizes = None if model.serves_any_size else space
    key = model.graph_key(), purpose, *inputs, space.of_items, sizes
    with _CACHE_TURN:
        _graphs[key] = graph = _graphs.pop(key, None) or Graph(model.coords(space), inputs, build)
        if len(_graphs) > MAX_GRAPHS:
            del _graphs[next(iter(_graphs))]
    return graph


class Engine:
    """Evaluates a model at rows of x, its free parameters on an unconstrained scale."""

    def __init__(self, model: Component, space: Space) -> None:
        model.check(space)
        self.model, self.space = model, space
        self.coords = model.coords(space)
        self.graph = self._template("parameters", {})
        self.layout = self.graph.layout(self.coords)
        self.size = len(self.layout.initial)
        if self.size > MAX_PARAMETERS:
            raise DataError(
                f"{model.label} has {self.size:,} parameters on these data, and the limit is "
                f"{MAX_PARAMETERS:,}. Choose fewer items or a smaller model."
            )

    def __reduce__(self) -> tuple:
        return Engine, (self.model, self.space)

    def objectives(
        self, tally: Tally, *, for_sampling: bool = False, prior_weight: float = 1.0
    ) -> list[Objective]:
        """The log posterior of each sample in `tally`. MAP leaves out the Jacobian."""
        tally = self.model.compress(tally)
        samples = np.ascontiguousarray(np.atleast_2d(tally.counts), dtype=float)
        inputs = {"counts": samples[0], **self._inputs(tally.events)}
        graph = shared_graph(self.model, self.space, "density", inputs, self._with_likelihood)
        with_prior = for_sampling or not self.model.is_flat
        with_jacobian = for_sampling or (with_prior and self.prior_is_unbounded)
        weights = prior_weight * np.array([with_prior, with_jacobian], dtype=float)
        _, *data = graph.data(inputs)
        is_compiled = for_sampling or self.model.repays_compiling
        function, sizes = (
            graph.density if is_compiled else graph.interpreted_density,
            self.layout.sizes,
        )
        return [Objective(function, (sizes, weights, counts, *data)) for counts in samples]

    @cached_property
    def prior_is_unbounded(self) -> bool:
        """Whether the prior's density is infinite at an edge, as that of Beta(0.5, 0.5) is.

        No posterior mode exists then, except on the unconstrained scale.
        """
        if not self.model.has_own_priors:
            return False
        for at in range(0, self.size, 100):
            ways = np.eye(100, self.size, at)
            near, far = (
                self.log_prior(self.layout.initial + reach * np.vstack([ways, -ways]))
                for reach in (15, 25)
            )
            if np.any((far > near + 0.01) & (near > self.log_prior(self.layout.initial[None]))):
                return True
        return False

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> np.ndarray:
        noise = rng.normal(size=(n_starts, self.size)) * np.linspace(0.1, 1.5, n_starts)[:, None]
        values = self.model.starts(tally, n_starts, rng)
        x = self.to_x(values) if values else np.full_like(noise, np.nan)
        return np.where(np.isfinite(x), x, self.layout.initial + noise)

    def to_x(self, values: Arrays) -> np.ndarray:
        """Rows of x from batches of reported parameters."""
        n_rows = len(next(iter(values.values())))
        return self.graph.unconstrain(self.model.free_values(values), self.layout, n_rows)

    @cached_property
    def dims(self) -> dict[str, tuple[str, ...]]:
        """The reported parameters, with the names of their dimensions."""
        built = self.graph.model
        names = self.model.reported or [v.name for v in (*built.free_RVs, *built.deterministics)]
        return {
            name: tuple(built.named_vars_to_dims.get(name, ()))
            or tuple(f"{name}_dim_{axis}" for axis in range(built[name].ndim))
            for name in names
            if not name.endswith("_raw")
        }

    def values(self, x: np.ndarray) -> Arrays:
        """The reported parameters at each row of `x`."""
        variables = [self.graph.model[name] for name in self.dims]
        arrays = self.graph.evaluate("values", lambda: variables, x, self.layout)
        return dict(zip(self.dims, arrays, strict=True))

    def labelled(self, values: Arrays, leading: tuple[str, ...] = ()) -> xr.Dataset:
        """Reported parameters with their dimensions named and labelled."""
        used = {dim for dims in self.dims.values() for dim in dims}
        coords = {dim: np.array(labels) for dim, labels in self.coords.items() if dim in used}
        return xr.Dataset({n: ((*leading, *self.dims[n]), v) for n, v in values.items()}, coords)

    def log_prior(self, x: np.ndarray) -> np.ndarray:
        return self.graph.evaluate("prior", lambda: [self.graph.log_prior()], x, self.layout)[0]

    def expressions(
        self, name: str, build: Callable[[Tensors, Tensors], list[Tensor]], x: np.ndarray
    ) -> list[np.ndarray]:
        """At each row of `x`, what `build` makes of the parameters and the grid's inputs."""
        with KERNEL.in_use():
            inputs = self.model.grid_inputs(self.space)
        graph = self._template("grid", inputs)
        return graph.evaluate(
            name, lambda: build(graph.params, graph.inputs), x, self.layout, inputs
        )

    def grid(self, x: np.ndarray) -> Grid:
        """The grid at each row of `x`, with normalised weights. The rows share their positions."""

        def outputs(params: Tensors, inputs: Tensors) -> list[Tensor]:
            parts = vars(self.model.grid(params, inputs)).values()
            return [part for part in parts if part is not None]

        log_weights, logits, *found = self.expressions("grid", outputs, x)
        # Nodes that were crossed with others no longer match the grid.
        positions = [own[0] for own in found if own.shape[1] == logits.shape[1]]
        return Grid(log_softmax(log_weights, axis=-1), logits, *positions)

    def grid_at(self, x: np.ndarray) -> Grid:
        batch = self.grid(x[None])
        return Grid(batch.log_weights[0], batch.logits[0], batch.positions)

    def log_prob_function(self, events: Events) -> Callable[[np.ndarray], np.ndarray]:
        """The function from rows of x to the log probability of each event."""
        inputs = self._inputs(events)
        graph = self._template("log_prob", inputs)
        # A grid of some 50 nodes is the largest thing held for each row.
        batch = max(1, _BATCH_ENTRIES // (len(events) + 50 * len(self.space.variables)))

        def outputs() -> list:
            return [self.model.log_prob(graph.params, graph.inputs)]

        def steepness() -> list:
            return [pt.as_tensor(node_demand(outputs()[0]))]

        def log_prob(x: np.ndarray) -> np.ndarray:
            result, tiers = np.empty((len(x), len(events))), np.zeros(len(x))
            if len(x) > 100 and self.model.latent == "ability":
                # A batch shares the grid of its steepest member, so batch like with like.
                demand = graph.evaluate("steepness", steepness, x, self.layout, inputs)[0]
                tiers = np.log2(4 + np.clip(np.nan_to_num(demand), 0, 1e4)).astype(int)
            for tier in np.unique(tiers):
                members = np.flatnonzero(tiers == tier)
                for rows in np.array_split(members, -(-len(members) // batch)):
                    result[rows] = graph.evaluate("p", outputs, x[rows], self.layout, inputs)[0]
            return result

        return log_prob

    def log_prob(self, x: np.ndarray, events: Events) -> np.ndarray:
        """The log probability of each event at one x."""
        return self.log_prob_function(events)(x[None])[0]

    def draw(self, x: np.ndarray, n_people: int, rng: np.random.Generator) -> np.ndarray:
        """Complete rows of answers at one x."""
        return draw_answers(*self.grid_at(x).binary, n_people, rng)

    def _inputs(self, events: Events) -> Arrays:
        with KERNEL.in_use():
            return self.model.inputs(events)

    def _template(self, purpose: str, inputs: Arrays) -> Graph:
        """A graph of the priors and these inputs, without a likelihood."""
        return shared_graph(self.model, self.space, purpose, inputs, self._priors)

    def _priors(self, inputs: Tensors) -> Tensors:
        return self.model.with_proper_priors().parameters()

    def _with_likelihood(self, inputs: Tensors) -> Tensors:
        params = self._priors(inputs)
        pm.Potential(LIKELIHOOD, self.model.log_likelihood(params, inputs, inputs["counts"]))
        return params


def with_jacobian(
    function: Callable[[np.ndarray], np.ndarray], x: np.ndarray, step: float = _STEP
) -> tuple[np.ndarray, np.ndarray]:
    """A batched function's values (row, output) and jacobian (row, parameter, output) at `x`."""
    n_rows, size = x.shape
    shifted = x[:, None] + step * np.eye(size + 1, size, -1)
    values = function(shifted.reshape(-1, size)).reshape(n_rows, size + 1, -1)
    return values[:, 0], (values[:, 1:] - values[:, :1]) / step

"""Functions of a PyMC model that take the data and all sizes as arguments.

Being free of both, they are compiled once a process, and PyTensor's disk cache survives a new file.
Only the density goes through numba. The rest runs on batches, where NumPy is as fast.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_expression
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.mode import Mode, get_mode
from pytensor.compile.ops import ViewOp
from pytensor.graph.replace import graph_replace, vectorize_graph
from pytensor.graph.rewriting.db import RewriteDatabaseQuery
from pytensor.graph.traversal import ancestors, graph_inputs

from ...models.component import LIKELIHOOD, as_data
from ...models.grid import Arrays, Tensor, Tensors
from ...progress import compiling
from .interpreter import Interpreted
from .kernel_numerics import KERNEL

# The density returns one array: these two values, then the gradient of the first.
VALUE, LOG_LIKELIHOOD, GRADIENT = 0, 1, slice(2, None)

_BOUNDS_TO_MINUS_INFINITY = "local_check_parameter_to_ninf_switch"
NUMPY = Mode(
    "py", RewriteDatabaseQuery(include=["fast_compile", "py_only", _BOUNDS_TO_MINUS_INFINITY])
)


class Objective(NamedTuple):
    """A compiled log density, called as `density(x, *data)`."""

    density: Callable[..., np.ndarray]
    data: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each free variable lies in the flat vector x, for data of one size."""

    lengths: tuple[int, ...]
    shapes: tuple[tuple[int, ...], ...]
    natural_shapes: tuple[tuple[int, ...], ...]
    edges: np.ndarray
    initial: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        flat_shapes = [length for shape in self.shapes for length in shape]
        return np.array([*self.edges, *self.lengths, *flat_shapes], dtype=np.int64)

    def split(self, x: np.ndarray) -> list[np.ndarray]:
        spans = zip(self.edges[:-1], self.edges[1:], self.shapes, strict=True)
        return [x[:, low:high].reshape(len(x), *shape) for low, high, shape in spans]


class Graph:
    """One PyMC model, as a template for all data that give the same graph."""

    def __init__(
        self, coords: Mapping[str, Sequence], inputs: Arrays, build: Callable[[Tensors], Tensors]
    ) -> None:
        """`build` fills in the model, given its data, and returns the tensors to keep."""
        with KERNEL.in_use(), pm.Model(coords=coords) as model:
            self.inputs = as_data(inputs)
            self.params = build(self.inputs)
        self.model = model
        self.free = [variable.name for variable in model.free_RVs]
        self._dims = list(coords)
        self._values = [model.rvs_to_values[variable] for variable in model.free_RVs]
        self._lengths = [model.dim_lengths[dim] for dim in coords]
        self._data = list(self.inputs.values())
        self._layouts: dict[tuple[int, ...], Layout] = {}
        self._batched: dict[str, Callable] = {}

    def layout(self, coords: Mapping[str, Sequence]) -> Layout:
        lengths = tuple(len(coords[dim]) for dim in self._dims)
        if lengths not in self._layouts:
            outputs = self._initial_point(*map(np.array, lengths))
            free, natural = outputs[: len(self.free)], outputs[len(self.free) :]
            self._layouts[lengths] = Layout(
                lengths,
                tuple(value.shape for value in free),
                tuple(value.shape for value in natural),
                np.cumsum([0, *(value.size for value in free)]),
                np.concatenate([value.ravel() for value in free]),
            )
        return self._layouts[lengths]

    def data(self, inputs: Arrays) -> list[np.ndarray]:
        """The inputs in the order, types and layout that the density was compiled for."""
        return [np.ascontiguousarray(inputs[data.name], data.dtype) for data in self._data]

    @cached_property
    def interpreted_density(self) -> Callable[..., Any]:
        """As `density`, with nothing to compile, and some 0.5 ms slower a call."""
        return Interpreted(*self._density_graph(), ("canonicalize", _BOUNDS_TO_MINUS_INFINITY))

    def _density_graph(self) -> tuple[list[Tensor], Tensor]:
        x, sizes, weights = pt.dvector("x"), pt.lvector("sizes"), pt.dvector("weights")
        (likelihood,) = self.model.replace_rvs_by_values([self.model[LIKELIHOOD]])
        total = likelihood + weights[0] * self.log_prior() + weights[1] * self._log_jacobian()
        total, likelihood = rewrite_pregrad([total, likelihood])
        gradients = pt.grad(total, self._values, disconnected_inputs="ignore")
        output = pt.concatenate([total[None], likelihood[None], *(g.ravel() for g in gradients)])

        size = (sizes[at] for at in range(10_000))
        edges = [next(size) for _ in range(len(self._values) + 1)]
        replacements = {length: next(size) for length in self._lengths}
        for value, low, high in zip(self._values, edges[:-1], edges[1:], strict=True):
            shape = [next(size) for _ in range(value.ndim)]
            part = x[low] if not shape else x[low:high]
            part = part.reshape(shape) if value.ndim > 1 else part
            replacements[value] = pt.specify_shape(part, value.type.shape) if shape else part
        data = [variable.type() for variable in self._data]
        # Any data that a user's own priors hold are fixed.
        replacements |= {
            held: held.type.filter_variable(held.get_value()) for held in self.model.data_vars
        }
        replacements |= dict(zip(self._data, data, strict=True))
        return [x, sizes, weights, *data], graph_replace(output, replacements, strict=False)

    @cached_property
    def density(self) -> Callable[..., Any]:
        """(x, sizes, weights of prior and Jacobian, *data) -> [value, likelihood, gradient]."""
        inputs, output = self._density_graph()
        # With fastmath, one seed gives different draws from a cold and a warm cache.
        # Without a folder, PyTensor leaves dozens of temporary files behind in every process.
        sources = pytensor.config.generated_src_dir or str(pytensor.config.base_compiledir / "src")
        flags = pytensor.config.change_flags(numba__fastmath=False, generated_src_dir=sources)
        with compiling(), flags:
            mode = get_mode("NUMBA").including(_BOUNDS_TO_MINUS_INFINITY)
            function = _function(inputs, [output], mode).vm.jit_fn
            function.targetoptions["nogil"] = True
            layout = self.layout({dim: self.model.coords[dim] for dim in self._dims})
            example = self.data({variable.name: variable.get_value() for variable in self._data})
            function(layout.initial, layout.sizes, np.ones(2), *example)
        return function

    def log_prior(self) -> Tensor:
        priors = [p for p in self.model.potentials if p.name != LIKELIHOOD]
        return self.model.logp([*self.model.free_RVs, *priors], jacobian=False)

    def evaluate(
        self,
        name: str,
        outputs: Callable[[], list[Tensor]],
        x: np.ndarray,
        layout: Layout,
        inputs: Arrays | None = None,
    ) -> list[np.ndarray]:
        """Evaluate expressions of the model's variables at each row of `x`.

        They are built and compiled on the first call with this `name`.
        """
        if name not in self._batched:
            with KERNEL.in_use(), self.model:
                expressions = self.model.replace_rvs_by_values(outputs())
            self._batched[name] = self._vectorise(expressions, self._values, self._data)
        return self._batched[name](layout.split(x), layout, self.data(inputs or {}))

    def unconstrain(self, values: Arrays, layout: Layout, n_rows: int) -> np.ndarray:
        """Rows of x from batches of the free variables' values; NaN where none are given."""
        if "unconstrain" not in self._batched:
            natural = [variable.type() for variable in self.model.free_RVs]
            forward = [
                transform.forward(value, *variable.owner.inputs) if transform else value
                for variable, value in zip(self.model.free_RVs, natural, strict=True)
                for transform in [self.model.rvs_to_transforms[variable]]
            ]
            swap = dict(zip(self.model.free_RVs, natural, strict=True))
            forward = graph_replace(forward, swap, strict=False)
            self._batched["unconstrain"] = self._vectorise(forward, natural, [])
        batches = []
        for name, shape in zip(self.free, layout.natural_shapes, strict=True):
            value = np.asarray(values.get(name, np.full(n_rows, np.nan)), dtype=float)
            padded = value.reshape(n_rows, *(value.shape[1:] or (1,) * len(shape))[: len(shape)])
            batches.append(np.broadcast_to(padded, (n_rows, *shape)))
        parts = self._batched["unconstrain"](batches, layout, [])
        return np.hstack([part.reshape(n_rows, -1) for part in parts])

    def _vectorise(self, outputs: list[Tensor], core: list[Tensor], data: list[Tensor]) -> Callable:
        ndims = [output.ndim for output in outputs]
        batches = [pt.tensor(dtype=value.dtype, shape=(None, *value.type.shape)) for value in core]
        shared = [*self._lengths, *data]
        plain = [variable.type() for variable in shared]
        swap = dict(zip([*core, *shared], [*batches, *plain], strict=True))
        function = numpy_function([*batches, *plain], vectorize_graph(_unnamed(outputs), swap))

        def call(values: list[np.ndarray], layout: Layout, arrays: list[np.ndarray]) -> list:
            with np.errstate(all="ignore"):
                results = function(*values, *map(np.array, layout.lengths), *arrays)
            return [
                np.broadcast_to(result, (len(values[0]), *result.shape[result.ndim - ndim :]))
                for result, ndim in zip(map(np.asarray, results), ndims, strict=True)
            ]

        return call

    def _log_jacobian(self) -> Tensor:
        terms = [
            transform.log_jac_det(value, *variable.owner.inputs).sum()
            for variable, value in zip(self.model.free_RVs, self._values, strict=True)
            if (transform := self.model.rvs_to_transforms[variable])
        ]
        return self.model.replace_rvs_by_values([pt.as_tensor(sum(terms, 0.0))])[0]

    @cached_property
    def _initial_point(self) -> Callable:
        points = [
            point
            for transformed in (True, False)
            for point in make_initial_point_expression(
                free_rvs=self.model.free_RVs,
                rvs_to_transforms=self.model.rvs_to_transforms,
                initval_strategies=self.model.rvs_to_initial_values,
                return_transformed=transformed,
            )
        ]
        lengths = [length.type() for length in self._lengths]
        # PyMC returns a copy of the graph, so find the copies of the lengths by name.
        by_name = dict(zip(self._dims, lengths, strict=True))
        swap = {v: by_name[v.name] for v in graph_inputs(points) if v.name in by_name}
        return numpy_function(lengths, graph_replace(points, swap))


def _unnamed(outputs: list[Tensor]) -> list[Tensor]:
    """Without the views that name a `pm.Deterministic`, over which a batch would loop in Python."""
    while views := [v for v in ancestors(outputs) if v.owner and isinstance(v.owner.op, ViewOp)]:
        outputs = graph_replace(outputs, {views[0]: views[0].owner.inputs[0]})
    return outputs


def numpy_function(inputs: list[Tensor], outputs: list[Tensor]) -> Callable:
    """A function that runs on NumPy, with nothing to compile."""
    return _function(inputs, outputs, NUMPY)


def _function(inputs: list[Tensor], outputs: list[Tensor], mode: Any) -> Any:
    return pytensor.function(inputs, outputs, mode=mode, on_unused_input="ignore", trust_input=True)

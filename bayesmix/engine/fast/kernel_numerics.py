"""The grid kernel in the place of a model's plain sums, on graphs that are free of sizes."""

from collections.abc import Callable, Sequence

import numpy as np
import pymc as pm
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

from ...data.tally import Events
from ...models.grid import Arrays, Grid, Tensor, Tensors
from ...models.numerics import Numerics
from .ops import AbilityNodes, GridLogLikelihood, GridLogProb
from .packing import pack


class KernelNumerics(Numerics):
    """Its nodes follow the slopes, so a short or flat test gets few."""

    def length(self, dim: str) -> Tensor:
        return pm.modelcontext(None).dim_lengths[dim]

    def ability_nodes(self, sum_of_squared_slopes: Tensor) -> Tensor:
        return AbilityNodes()(sum_of_squared_slopes)

    def respaced(self, grid: Grid, demand: Callable[[Tensor], Tensor]) -> Grid:
        parts = [part for part in vars(grid).values() if part is not None]
        nodes = {v: self.ability_nodes(demand(v.owner.inputs[0])) for v in _nodes_behind(parts)}
        return Grid(*graph_replace(parts, nodes)) if nodes else grid

    def inputs(self, events: Events) -> Arrays:
        share = events.most_answers / len(events.space.variables)
        return {**pack(events), "answered_share": np.array([share])}

    def log_prob(self, grid: Grid, inputs: Tensors) -> Tensor:
        return GridLogProb()(*self._arguments(grid, inputs))

    def log_likelihood(self, grid: Grid, inputs: Tensors, counts: Tensor) -> Tensor:
        return GridLogLikelihood()(*self._arguments(grid, inputs), counts)[0]

    def _arguments(self, grid: Grid, inputs: Tensors) -> list[Tensor]:
        # Fewer answers say less about an ability, so fewer nodes will do.
        coarser = self.respaced(grid, lambda full: inputs["answered_share"][0] * full)
        return [*coarser.binary, inputs["plan"], inputs["codes"]]


KERNEL = KernelNumerics()


def node_demand(output: Tensor) -> Tensor:
    """What sets the number of ability nodes behind `output`; 0 if it has none."""
    return next((nodes.owner.inputs[0] for nodes in _nodes_behind([output])), 0.0)


def _nodes_behind(outputs: Sequence[Tensor]) -> list[Tensor]:
    return [v for v in ancestors(outputs) if v.owner and isinstance(v.owner.op, AbilityNodes)]

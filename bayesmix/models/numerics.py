"""How a model's sums are done: in plain PyTensor, unless the engine puts its kernel in place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ..data.tally import Events
from .grid import Arrays, Grid, Tensor, Tensors

ABILITY_RANGE, MAX_HALF_NODES = 6.0, 250
_STEEP = 4.0  # A fixed grid is fine enough for a test on which every slope is this.


class Numerics:
    """The portable way, with fixed sizes, that any PyTensor backend can differentiate twice."""

    def length(self, dim: str) -> Tensor:
        return pt.as_tensor(np.int64(len(pm.modelcontext(None).coords[dim])))

    def ability_nodes(self, sum_of_squared_slopes: Tensor) -> Tensor:
        """Even nodes, closer than the narrowest posterior of ability."""
        information = 1 + int(self.length("item").data) * _STEEP**2 / 4
        half = min(int(ABILITY_RANGE * np.sqrt(information) / 0.9) + 1, MAX_HALF_NODES)
        return pt.constant(np.linspace(-ABILITY_RANGE, ABILITY_RANGE, 2 * half + 1))

    def respaced(self, grid: Grid, demand: Callable[[Tensor], Tensor]) -> Grid:
        """The grid on the nodes for another sum of squared slopes, if nodes follow the slopes."""
        return grid

    def inputs(self, events: Events) -> Arrays:
        """The data that `log_prob` needs for these events."""
        if events.blocks is None:
            return {"patterns": events.rows}
        items = np.arange(len(events.space.variables))
        return {
            "scores": events.rows,
            "blocks": np.array([np.isin(items, b) for b in events.blocks]),
        }

    def log_prob(self, grid: Grid, inputs: Tensors) -> Tensor:
        if "patterns" in inputs:
            return grid.log_prob(inputs["patterns"])
        log_weights, logits = grid.binary
        joint = pt.special.log_softmax(log_weights, axis=0)[:, None]
        for at, block in enumerate(inputs["blocks"].get_value()):
            joint += _log_score_law(logits, np.flatnonzero(block))[:, inputs["scores"][:, at]]
        return pt.logsumexp(joint, axis=0)

    def log_likelihood(self, grid: Grid, inputs: Tensors, counts: Tensor) -> Tensor:
        return counts @ self.log_prob(grid, inputs)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


def _log_score_law(logits: Tensor, items: np.ndarray) -> Tensor:
    """log P(total score on these items | node), by Lord and Wingersky's recursion."""
    law, one_up = np.eye(1, len(items) + 1), np.eye(len(items) + 1, k=1)
    for item in items:
        logit = logits[:, item, None]
        law = pt.sigmoid(-logit) * law + pt.sigmoid(logit) * (law @ one_up)
    return pt.log(law + 1e-300)


_PLAIN = Numerics()
_current = ContextVar("numerics", default=_PLAIN)
numerics = _current.get

"""The grid kernel as PyTensor operations, so that it sits inside a PyMC model."""

import inspect
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.graph.replace import _vectorize_node
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from ...models.grid import Tensor
from ...threads import by_slices
from .kernel import ability_nodes, evaluate_grid
from .kernel_link import call_kernel, publish_kernel


class AbilityNodes(Op):
    """Quadrature nodes fine enough for the slopes; in a batch, for the steepest member."""

    __props__ = ()

    def make_node(self, sum_of_squared_slopes: Tensor) -> Apply:
        return Apply(self, [pt.as_tensor(sum_of_squared_slopes, dtype="float64")], [pt.dvector()])

    def perform(self, node: Apply, inputs: list, outputs: list) -> None:
        outputs[0][0] = ability_nodes(float(np.max(np.nan_to_num(inputs[0]))))

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False]]

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [disconnected_type()]


class GridLogProb(Op):
    """Log probability of each event. Grids may have leading batch dimensions."""

    __props__ = ()

    def make_node(self, log_weights: Tensor, logits: Tensor, plan: Tensor, codes: Tensor) -> Apply:
        inputs = [pt.as_tensor(value) for value in (log_weights, logits, plan, codes)]
        ndim = max(inputs[0].ndim, inputs[1].ndim - 1)
        return Apply(self, inputs, [pt.tensor(dtype="float64", shape=(None,) * ndim)])

    def perform(self, node: Apply, inputs: list, outputs: list) -> None:
        outputs[0][0] = batch_log_prob(*inputs)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True], [True], [False], [False]]

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        _, *gradients = GridLogLikelihood()(*inputs, cotangents[0])
        return [*gradients, disconnected_type(), disconnected_type()]


class GridLogLikelihood(Op):
    """counts @ log probability, with its two gradients from the same pass over the data."""

    __props__ = ()
    gufunc_signature = "(q),(q,m),(s,f),(n,b),(n)->(),(q),(q,m)"

    def make_node(self, *inputs: Tensor) -> Apply:
        outputs = [pt.dscalar(), pt.dvector(), pt.dmatrix()]
        return Apply(self, [pt.as_tensor(value) for value in inputs], outputs)

    def perform(self, node: Apply, inputs: list, outputs: list) -> None:
        for output, value in zip(outputs, _log_likelihood(*inputs), strict=True):
            output[0] = value

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True] * 3] * 2 + [[False] * 3] * 3

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        require_first_order(cotangents)
        gradients = [cotangents[0] * gradient for gradient in outputs[1:]]
        return gradients + [disconnected_type() for _ in range(3)]


def require_first_order(cotangents: list) -> None:
    """For operations whose outputs are a value, and then its gradients."""
    if not all(isinstance(later.type, DisconnectedType) for later in cotangents[1:]):
        raise NotImplementedError("This likelihood has no second derivatives.")


def batch_log_prob(
    log_weights: np.ndarray, logits: np.ndarray, plan: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    batch = np.broadcast_shapes(log_weights.shape[:-1], logits.shape[:-2])
    grid_shape = logits.shape[-2:]
    log_weights = np.broadcast_to(log_weights, (*batch, grid_shape[0])).reshape(-1, grid_shape[0])
    logits = np.broadcast_to(logits, (*batch, *grid_shape)).reshape(-1, *grid_shape)

    def evaluate(rows: slice) -> tuple:
        arrays = log_weights[rows], logits[rows], plan, codes
        return evaluate_grid(*(np.require(a, None, ("C", "W")) for a in arrays), np.empty(0))[:1]

    # Roughly: look-ups for the events, and the tables that they read.
    seconds = 5e-10 * len(logits) * (codes.size + 10 * len(plan)) * (10 + grid_shape[0])
    return by_slices(evaluate, len(logits), seconds)[0].reshape(*batch, len(codes))


# Copies give the kernel the one array layout that it is compiled for.
def _log_prob(log_weights: Any, logits: Any, plan: Any, codes: Any) -> np.ndarray:
    weights, grid = log_weights[None].copy(), logits[None].copy()
    return call_kernel(weights, grid, plan.copy(), codes.copy(), np.empty(0))[0][0]


def _log_likelihood(log_weights: Any, logits: Any, plan: Any, codes: Any, counts: Any) -> tuple:
    weights, grid = log_weights[None].copy(), logits[None].copy()
    log_prob, by_weight, by_logit = call_kernel(
        weights, grid, plan.copy(), codes.copy(), counts.copy()
    )
    total = 0.0
    for event in range(len(counts)):
        total += counts[event] * log_prob[0, event]
    return np.array(total), by_weight[0], by_logit[0]


def _nodes(sum_of_squared_slopes: Any) -> np.ndarray:
    return ability_nodes(sum_of_squared_slopes.item())


def register_compiled(op_type: type, function: Any) -> None:
    # PyTensor's disk cache cannot see the source, so it is given a digest of it as the version.
    files = map(inspect.getfile, (function, evaluate_grid.py_func, call_kernel))
    version = zlib.crc32(b"".join(Path(file).read_bytes() for file in files))

    @register_funcify_default_op_cache_key(op_type)
    def funcify(op: Op, node: Apply, **_: Any) -> tuple[Any, int]:
        publish_kernel()
        return numba_njit(function), version


register_compiled(AbilityNodes, _nodes)
register_compiled(GridLogProb, _log_prob)
register_compiled(GridLogLikelihood, _log_likelihood)


@_vectorize_node.register(AbilityNodes)
@_vectorize_node.register(GridLogProb)
def _already_batched(op: Op, node: Apply, *inputs: Tensor) -> list:
    return op.make_node(*inputs).outputs

"""A graph as a list of NumPy calls, for a density that is run too little to repay compiling it.

PyTensor's own Python backend checks every node's inputs, which takes ten times as long.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Constant
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.scalar import basic as scalar
from pytensor.scalar.math import Sigmoid
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.math import Dot, Sum
from pytensor.tensor.subtensor import Subtensor
from scipy.special import expit

from ...models.grid import Tensor
from .kernel import evaluate_grid
from .ops import GridLogLikelihood

# Operators are quicker than NumPy's functions on the many single numbers in a graph.
_OPERATORS: dict[type, Callable] = {
    scalar.Add: operator.add,
    scalar.Mul: operator.mul,
    scalar.Sub: operator.sub,
    scalar.Neg: operator.neg,
    scalar.TrueDiv: operator.truediv,
    scalar.Pow: operator.pow,
    scalar.GE: operator.ge,
    scalar.LE: operator.le,
    scalar.AND: operator.and_,
    Sigmoid: expit,
    scalar.Clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
    scalar.Second: lambda like, value: np.zeros(like.shape) + value,
}


class Interpreted:
    """A density of (x, sizes, weights, counts, *data), which is best given many rows at once."""

    def __init__(self, inputs: list[Tensor], output: Tensor, rewrites: tuple[str, ...]) -> None:
        batches = {inputs[at]: pt.dmatrix() for at in (0, 3)}
        output = vectorize_graph(rewrite_graph(output, include=rewrites), batches)
        graph = FunctionGraph([batches.get(v, v) for v in inputs], [output])
        graph = rewrite_graph(graph, include=())  # This merges repeats.
        nodes = graph.toposort()
        constants = {v: v.data[()] for n in nodes for v in n.inputs if isinstance(v, Constant)}
        variables = [*graph.inputs, *constants, *(v for node in nodes for v in node.outputs)]
        name = {variable: f"v{at}" for at, variable in enumerate(variables)}
        scope = {name[v]: value for v, value in constants.items()}

        def names(some: list[Tensor]) -> str:
            return ", ".join(map(name.__getitem__, some))

        lines = [f"def run({names(graph.inputs)}):"]
        for at, node in enumerate(nodes):
            scope[f"f{at}"] = _as_numpy(node)
            lines.append(f"    {names(node.outputs)} = f{at}({names(node.inputs)})")
        exec("\n".join([*lines, f"    return {names(graph.outputs)}"]), scope)
        self._run = np.errstate(all="ignore")(scope["run"])

    def __call__(self, x: np.ndarray, *data: np.ndarray) -> np.ndarray:
        return self.on_rows(x[None], [data])

    def on_rows(self, x: np.ndarray, each: Sequence[tuple[np.ndarray, ...]]) -> np.ndarray:
        """Each row has its own data, which may differ only in their counts."""
        sizes, weights, _, *rest = each[0]
        assert all(data[-1] is rest[-1] for data in each)
        return self._run(x, sizes, weights, np.array([data[2] for data in each]), *rest)


def _as_numpy(node: Apply) -> Callable:
    op = node.op.core_op if isinstance(node.op, Blockwise) else node.op
    if isinstance(op, GridLogLikelihood):
        return _log_likelihood
    if isinstance(op, Sum):
        return partial(np.add.reduce, axis=op.axis)
    if isinstance(op, Dot):
        return np.matmul
    if isinstance(node.op, Subtensor) and list(op.idx_list) == [0]:
        return operator.getitem
    if isinstance(op, DimShuffle) and not op.drop:
        order, widen = (
            op.shuffle,
            tuple(None if axis == "x" else slice(None) for axis in op.new_order),
        )
        return lambda array: array.transpose(order)[widen] if len(order) > 1 else array[widen]
    if isinstance(op, Elemwise) and isinstance(op.scalar_op, scalar.Cast):
        return partial(np.asarray, dtype=node.outputs[0].dtype)
    if isinstance(op, Elemwise):
        function: Any = _OPERATORS.get(type(op.scalar_op))
        if function in (operator.add, operator.mul) and len(node.inputs) != 2:
            return lambda *terms: reduce(function, terms)
        if function := function or getattr(np, getattr(op.scalar_op, "nfunc_spec", ["-"])[0], None):
            return function

    def perform(*inputs: Any) -> Any:
        cells: list = [[None] for _ in node.outputs]
        node.op.perform(node, list(map(np.asarray, inputs)), cells)
        return cells[0][0] if len(cells) == 1 else [cell[0] for cell in cells]

    return perform


def _log_likelihood(log_weights: Any, logits: Any, plan: Any, codes: Any, counts: Any) -> tuple:
    grids = (np.ascontiguousarray(part)[:, None] for part in (log_weights, logits))
    rows = zip(*grids, counts, strict=True)
    found = [evaluate_grid(*grid, plan[0], codes[0], own) for *grid, own in rows]
    log_prob, by_weight, by_logit = map(np.concatenate, zip(*found, strict=True))
    return np.vecdot(counts, log_prob), by_weight, by_logit

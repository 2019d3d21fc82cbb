"""Lets compiled graphs call the grid kernel by name.

Called directly, numba would compile the kernel again into every graph, at seconds a time.
"""

from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, overload
from numba.types import CompileResultWAP, Tuple, float64, int32

from .kernel import evaluate_grid

_SYMBOL = "bayesmix_evaluate_grid"
_MATRIX, _STACK, _INTEGERS = float64[:, ::1], float64[:, :, ::1], int32[:, ::1]
_SIGNATURE = Tuple([_MATRIX, _MATRIX, _STACK])(_MATRIX, _STACK, _INTEGERS, _INTEGERS, float64[::1])


@cache
def publish_kernel() -> None:
    """Give the name its address in this process, before any graph that uses it is loaded."""
    evaluate_grid.compile(_SIGNATURE.args)
    binding.add_symbol(_SYMBOL, CompileResultWAP(evaluate_grid.overloads[_SIGNATURE.args]).address)


def call_kernel(weights: Any, logits: Any, plan: Any, codes: Any, counts: Any) -> Any:
    """`evaluate_grid`: called directly from Python, and by name from compiled code."""
    return evaluate_grid(weights, logits, plan, codes, counts)


@overload(call_kernel)
def _in_compiled_code(weights: Any, logits: Any, plan: Any, codes: Any, counts: Any) -> Any:
    def by_name(weights: Any, logits: Any, plan: Any, codes: Any, counts: Any) -> Any:
        return _call(weights, logits, plan, codes, counts)

    return by_name


@intrinsic
def _call(typing: Any, weights: Any, logits: Any, plan: Any, codes: Any, counts: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, *arguments = map(context.get_value_type, (signature.return_type, *signature.args))
        function_type = ir.FunctionType(result, arguments)
        return builder.call(get_or_insert_function(builder.module, function_type, _SYMBOL), values)

    return _SIGNATURE, generate

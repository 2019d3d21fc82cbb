"""The residual mixture's density of a count, with its gradient, compiled.

`models.mixtures.residual` has the formula, and a plain version that is far slower to compile.
"""

import math
from typing import Any

import numpy as np
import pytensor.tensor as pt
from llvmlite import binding
from numba import njit
from numba.extending import get_cython_function_address
from numba.types import ExternalFunction, float64, intc
from pytensor.gradient import disconnected_type
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op

from ...models.grid import Tensor
from .ops import register_compiled, require_first_order

_SHORT_SERIES = 300

binding.add_symbol(
    "bayesmix_gammaincc", get_cython_function_address("scipy.special.cython_special", "gammaincc")
)
_gammaincc = ExternalFunction("bayesmix_gammaincc", float64(float64, float64, intc))


@njit(inline="always", error_model="numpy")
def _log_series(count: float, x: float) -> tuple[float, float]:
    """log S, and its derivative with respect to log x."""
    if count < _SHORT_SERIES or x > count + 20 * math.sqrt(count):
        rest, term, left, inverse = 0.0, 1.0, count, 1 / x
        while left > 0 and term > 1e-17 * rest:
            term *= left * inverse
            rest += term
            left -= 1
        if rest < 1e300:
            return math.log1p(rest), x * (rest / (1 + rest)) - count
    # The sum is an incomplete gamma function, which would underflow only where the series is short.
    log_tail = math.log(_gammaincc(count + 1, x, 0))
    log_sum = log_tail + x + math.lgamma(count + 1) - count * math.log(x)
    return log_sum, -x * math.expm1(-log_sum) - count


@njit(cache=True, error_model="numpy")
def contaminated_counts(
    counts: np.ndarray, log_mean: np.ndarray, share: float, size: float
) -> tuple[float, np.ndarray, float, float, np.ndarray]:
    """The sum of log(P(y) y!), its derivatives by the last three, and each cell's P(r > 0 | y)."""
    by_log_mean, chance = np.empty(len(counts)), np.empty(len(counts))
    total, n_contaminated, by_size = len(counts) * math.log1p(-share), 0.0, 0.0
    prior_log_odds = math.log(share) - math.log1p(-share) - math.log1p(size)
    for cell in range(len(counts)):
        count, mean = counts[cell], math.exp(log_mean[cell])
        log_sum, slope = _log_series(count, mean * (1 + 1 / size))
        log_odds = prior_log_odds + log_sum
        lesser = math.exp(-abs(log_odds))
        chance[cell] = (1.0 if log_odds > 0 else lesser) / (1 + lesser)
        total += count * log_mean[cell] - mean + max(log_odds, 0.0) + math.log1p(lesser)
        by_log_mean[cell] = count - mean + chance[cell] * slope
        by_size -= chance[cell] * (slope / size + 1) / (1 + size)
        n_contaminated += chance[cell]
    by_share = (n_contaminated - len(counts) * share) / (share * (1 - share))
    return total, by_log_mean, by_share, by_size, chance


class ContaminatedCounts(Op):
    """`contaminated_counts`, of which only the first output has a gradient."""

    __props__ = ()
    gufunc_signature = "(n),(n),(),()->(),(n),(),(),(n)"

    def make_node(self, *inputs: Tensor) -> Apply:
        outputs = [pt.dscalar(), pt.dvector(), pt.dscalar(), pt.dscalar(), pt.dvector()]
        return Apply(self, [pt.as_tensor(value) for value in inputs], outputs)

    def perform(self, node: Apply, inputs: list, outputs: list) -> None:
        for output, value in zip(outputs, _as_arrays(*inputs), strict=True):
            output[0] = value

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False] * 5] + [[True] * 5] * 3

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        require_first_order(cotangents)
        return [disconnected_type(), *(cotangents[0] * gradient for gradient in outputs[1:4])]


def _as_arrays(counts: Any, log_mean: Any, share: Any, size: Any) -> tuple:
    total, by_log_mean, by_share, by_size, chance = contaminated_counts(
        counts.copy(), log_mean.copy(), share.item(), size.item()
    )
    return np.array(total), by_log_mean, np.array(by_share), np.array(by_size), chance


register_compiled(ContaminatedCounts, _as_arrays)

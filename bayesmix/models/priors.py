"""Priors as users write them: checked, sized for the data, and told apart by value."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import change_dist_size
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RandomVariable

from ..data.messages import listing
from ..errors import DataError
from .grid import Tensor

_RANDOM = RandomVariable, SymbolicRandomVariable
_BY_NAME = 'by item name, as in {"q1": pm.Normal.dist(-1, 0.5), "q2": pm.Normal.dist(0, 0.5)}'


def check_prior(name: str, prior: Any) -> None:
    """Refuse all but an unnamed, continuous PyMC distribution, or one for each item's name."""
    if isinstance(prior, Mapping) and prior:
        for item, own in prior.items():
            _check_distribution(f"{name} of {item!r}", own)
        ops = {type(own.owner.op) for own in prior.values()}
        is_plain = issubclass(next(iter(ops)), RandomVariable)
        if len(ops) > 1 or not is_plain or any(own.ndim for own in prior.values()):
            raise ValueError(
                f"Priors on {name} by item name must each be on one number, and all of one plain "
                "family, such as pm.Normal or pm.Beta."
            )
    else:
        _check_distribution(name, prior)


def _check_distribution(name: str, prior: Any) -> None:
    op = getattr(getattr(prior, "owner", None), "op", None)
    if not isinstance(op, _RANDOM):
        is_number = isinstance(prior, int | float | np.number)
        example = f"pm.Normal.dist({prior:g}, 0.001) to hold it there" if is_number else ""
        raise ValueError(
            f"The prior on {name} must be a PyMC distribution made with .dist(), not {prior!r}. "
            f"Write, for example, {example or 'pm.Normal.dist(0, 1)'}."
        )
    # Symbolic distributions, such as a mixture, are rightly built on others.
    inputs = ancestors(prior.owner.inputs) if isinstance(op, RandomVariable) else ()
    if any(v.owner and isinstance(v.owner.op, _RANDOM) for v in inputs):
        raise ValueError(
            f"The prior on {name} has a prior of its own inside it. Give its parameters as "
            "numbers, or write a hierarchical model as a subclass of bm.GridModel."
        )
    if not prior.dtype.startswith("float"):
        raise ValueError(f"The prior on {name} must be a continuous distribution.")


def sized(name: str, prior: Any, dims: Mapping[str, Sequence], lengths: Sequence[Tensor]) -> Tensor:
    """A new variable with this prior, over `dims` with these labels and symbolic lengths."""
    if isinstance(prior, Mapping):
        prior = _stacked(name, prior, dims)
    n_joint = getattr(prior.owner.op, "ndim_supp", 0)
    shape, needed = _shape_of(prior), tuple(map(len, dims.values()))
    if shape != needed[max(len(needed) - len(shape), 0) :] and not (set(shape) == {1} and needed):
        wanted = " by ".join(f"{len(labels)} for {dim}" for dim, labels in dims.items()) or "one"
        hint = f" Items that are set aside do not count; to be safe, give priors {_BY_NAME}."
        raise DataError(
            f"The prior on {name} has {' by '.join(map(str, shape))} values, and needs {wanted}."
            f"{hint if 'item' in dims else ''}"
        )
    return change_dist_size(in_double_precision(prior), tuple(lengths[: len(lengths) - n_joint]))


def in_double_precision(prior: Tensor) -> Tensor:
    """The same prior, if it was made under ``floatX=float32``, in which no fit would converge."""
    if prior.dtype == "float64":
        return prior
    op = prior.owner.op
    if not isinstance(op, RandomVariable):
        raise ValueError(
            "This prior is in single precision. Make it inside "
            '`with pytensor.config.change_flags(floatX="float64"):`.'
        )
    params = (pt.cast(param, "float64") for param in op.dist_params(prior.owner))
    return op(*params, size=op.size_param(prior.owner), dtype="float64", return_next_rng=True)[1]


def fingerprint(prior: Any) -> str:
    """The same text for priors of the same operations and numbers. A repr gives only the family."""
    if isinstance(prior, Mapping):
        return repr([(str(item), fingerprint(own)) for item, own in prior.items()])
    return _digest(prior)


@lru_cache(maxsize=4096)
def _digest(prior: Tensor) -> str:
    # The print cuts arrays short.
    values = (v.get_value() if hasattr(v, "get_value") else v.data for v in _numbers_in(prior))
    recipe = (
        pytensor.dprint(prior, file="str"),
        prior.dtype,
        [np.asarray(v).tolist() for v in values],
    )
    return hashlib.sha256(repr(recipe).encode()).hexdigest()


def _numbers_in(prior: Tensor) -> list[Tensor]:
    leaves = pt.TensorConstant, pt.sharedvar.TensorSharedVariable
    return [variable for variable in ancestors([prior]) if isinstance(variable, leaves)]


def _shape_of(prior: Tensor) -> tuple[int, ...]:
    if None not in prior.type.shape:
        return prior.type.shape
    return tuple(prior.shape.eval(mode="FAST_COMPILE").tolist())


def _stacked(name: str, by_item: Mapping, dims: Mapping[str, Sequence]) -> Tensor:
    if list(dims)[-1:] != ["item"]:
        raise DataError(f"{name} is not a parameter of each item, so give it one prior.")
    by_item = {str(item): prior for item, prior in by_item.items()}
    if absent := [item for item in dims["item"] if item not in by_item]:
        raise DataError(f"The priors on {name} name no prior for {listing(absent)}. Give each one.")
    nodes = [by_item[item].owner for item in dims["item"]]
    columns = zip(*(node.op.dist_params(node) for node in nodes), strict=True)
    params = (np.array([_value_of(param) for param in column]) for column in columns)
    return nodes[0].op(*params, dtype="float64", return_next_rng=True)[1]


def _value_of(param: Tensor) -> float:
    return float(param.data if hasattr(param, "data") else param.eval(mode="FAST_COMPILE"))

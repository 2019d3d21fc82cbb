"""Models by name. They are built only after the data are read, since that imports PyMC."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import bayesmix

from ..errors import DataError

if TYPE_CHECKING:
    from ..models.component import Component


@dataclass(frozen=True)
class NamedModel:
    public_name: str
    reads_table: bool = False
    arguments: tuple[Any, ...] = ()

    def build(self) -> "Component":
        return getattr(bayesmix, self.public_name)(*self.arguments)


_LOG_LINEAR = NamedModel("LogLinear", reads_table=True)
_MODELS = {
    "rasch": NamedModel("Rasch"),
    "lsm": NamedModel("LSM"),
    "2pl": NamedModel("TwoPL"),
    "independence": NamedModel("Independence", reads_table=True),
    "quasi-independence": NamedModel("QuasiIndependence", reads_table=True),
    "uniform-association": NamedModel("UniformAssociation", reads_table=True),
    "quasi-uniform-association": NamedModel("QuasiUniformAssociation", reads_table=True),
    "log-linear": _LOG_LINEAR,
}
NAMES = f"{', '.join(_MODELS)}, 3-class (or any number of classes from 2)"


def model_named(text: str) -> NamedModel:
    """The model of this name or class name, in any case, with or without - and _."""
    typed = _bare(text)
    for name, model in _MODELS.items():
        if typed in (_bare(name), _bare(model.public_name)):
            return model
    if (classes := re.fullmatch(r"(\d+)class", typed)) and int(classes[1]) >= 2:
        return NamedModel("LatentClass", arguments=(int(classes[1]),))
    raise argparse.ArgumentTypeError(f"there is no model {text!r}. Choose from {NAMES}.")


def with_margins(
    models: Sequence[NamedModel], margins: Sequence[list[list[str]]]
) -> list[NamedModel]:
    """Give each log-linear model its own ``--margins``, in order."""
    if models.count(_LOG_LINEAR) != len(margins):
        raise DataError(
            "Each log-linear model needs one --margins, and no other model takes any. For A and B "
            "independent given C, name the model log-linear and add --margins A,C B,C."
        )
    left = iter(margins)
    complete = [replace(m, arguments=(next(left),)) if m == _LOG_LINEAR else m for m in models]
    if any(complete.count(model) > 1 for model in complete):
        raise DataError("The same model is named twice. Name different models.")
    return complete


def _bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())

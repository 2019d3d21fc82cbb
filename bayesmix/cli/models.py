"""Models by name. They are built only after the data are read, since that imports PyMC."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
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

    def build(self) -> Component:
        return getattr(bayesmix, self.public_name)(*self.arguments)


def _built_in() -> dict[str, NamedModel]:
    """The models that the package's list of public names takes from its folders of models."""
    stub = Path(bayesmix.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
    found = re.findall(r"from \.models\.(items|tables)\.\w+ import (\w+)", stub)
    models = (NamedModel(name, folder == "tables") for folder, name in found)
    return {_typed_name(m.public_name): m for m in models if m.public_name != "LatentClass"}


def _typed_name(public_name: str) -> str:
    numbered = public_name.replace("TwoPL", "2pl").replace("ThreePL", "3pl")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", numbered).lower()


_MODELS = _built_in()
_LOG_LINEAR = _MODELS["log-linear"]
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

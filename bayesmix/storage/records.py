"""Results as files. Any dataclass of this package is saved as its name and its fields."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..models.component import Component
from .decoding import Decoder
from .encoding import Encoder
from .format_1 import migrations
from .netcdf import Writer, reading


def save(result: Any, path: Path) -> Path:
    writer = Writer()
    writer.write(path, result.kind, Encoder(writer, _describe).encode(result))
    return path


def load(path: Path, types: Iterable[type], models: Sequence[Component]) -> Any:
    """Only `types` can be built. `models` are the user's own, which a file cannot hold."""
    builders: dict[str, Callable[..., Any]] = {cls.__name__: cls for cls in types}
    builders["GeometricMixture"] = partial(_mixture, builders["GeometricMixture"])
    builders["own_model"] = partial(_own_model, models)
    with reading(path) as reader:
        builders |= migrations(builders) if reader.format == 1 else {}
        try:
            return Decoder(reader, builders).decode(reader.manifest())
        except DataError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise DataError(
                f"{path} holds something that this bayesmix cannot rebuild ({error!r}). Load it "
                "with the version that saved it."
            ) from error


def _describe(value: Any) -> tuple[str, dict[str, Any]] | None:
    is_ours = type(value).__module__.startswith("bayesmix.")
    if isinstance(value, Component) and (value.own_priors or not is_ours):
        return "own_model", {"name": value.name, "class_name": type(value).__name__}
    if not (is_ours and dataclasses.is_dataclass(value)):
        return None
    fields = (field for field in dataclasses.fields(value) if not field.metadata.get("is_code"))
    return type(value).__name__, {field.name: getattr(value, field.name) for field in fields}


def _mixture(build: Callable[..., Component], **fields: Any) -> Component | None:
    return None if fields["first"] is None or fields["second"] is None else build(**fields)


def _own_model(models: Sequence[Component], name: str, class_name: str) -> Component | None:
    model = next((model for model in models if model.name == name), None)
    if model is not None and type(model).__name__ != class_name:
        raise DataError(
            f"The saved model {name!r} was a {class_name}, and the one given is a "
            f"{type(model).__name__}. Give the model that was fitted."
        )
    return model

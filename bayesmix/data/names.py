"""Finding an item or a column by the name that a user typed."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..errors import DataError
from .cell_text import as_text, plain
from .messages import listing, option


def column_name(label: object) -> str:
    """A DataFrame's column label as text; pandas' stand-in for a blank name is blank again."""
    if isinstance(label, tuple):
        return " ".join(filter(None, map(column_name, label)))
    text = as_text(label)
    return "" if text.startswith("Unnamed: ") else text


def position_of(name: object, names: Sequence[str], option_name: str) -> int:
    """Find a name exactly or, failing that, in another letter case."""
    text = column_name(name)
    found = [i for i, other in enumerate(names) if other == text]
    found = found or [i for i, other in enumerate(names) if plain(other) == plain(text)]
    if len(found) == 1:
        return found[0]
    problem = "occurs more than once" if found else "is not there"
    raise DataError(
        f"{option(option_name, ...)} names {text!r}, which {problem}. "
        f"The names are {listing(names, 20)}."
    )


def as_list(value: Any) -> list[Any]:
    """An option that takes one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]

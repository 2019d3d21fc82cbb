"""The largest inputs that bayesmix takes."""

import math
from collections.abc import Sequence

from ..errors import DataError
from .messages import option

MAX_ITEMS = 2000
MAX_ANSWERS = 200_000_000
MAX_CELLS = 100_000
# Above the limit on answers, to leave room for columns that are not items.
MAX_FILE_FIELDS = 250_000_000


def check_answer_limits(n_rows: int, n_items: int) -> None:
    """Refuse too many items or answers."""
    if n_items > MAX_ITEMS:
        raise DataError(
            f"There are {n_items:,} items and the limit is {MAX_ITEMS:,}. If people are in the "
            f"columns, transpose the data; otherwise choose items with {option('items', ...)}."
        )
    if n_rows * n_items > MAX_ANSWERS:
        raise DataError(
            f"{n_rows:,} rows of {n_items:,} items are over the limit of {MAX_ANSWERS:,} answers. "
            "Use a sample of the people, or one row a pattern with a count column."
        )


def check_people_limit(n_people: float, n_items: int) -> None:
    """Refuse work that needs a row for each of too many people, who were given as counts."""
    if n_people * n_items > MAX_ANSWERS:
        raise DataError(
            f"This needs a row for each person, and {n_people:,.0f} people of {n_items:,} items "
            f"are over the limit of {MAX_ANSWERS:,} answers. Use fewer people."
        )


def check_cell_limit(shape: Sequence[int]) -> None:
    """Refuse a table with too many cells."""
    if math.prod(shape) > MAX_CELLS:
        raise DataError(
            f"A table of {' x '.join(map(str, shape))} has {math.prod(shape):,} cells and the "
            f"limit is {MAX_CELLS:,}. Merge categories, or choose fewer variables with "
            f"{option('variables', ...)}."
        )


def check_file_limit(n_fields: float) -> None:
    """Refuse a file that is too large to be worth reading to its end."""
    if n_fields > MAX_FILE_FIELDS:
        raise DataError(
            f"The file has about {n_fields / 1e6:,.0f} million fields, too many for the limit of "
            f"{MAX_ANSWERS:,} answers. Use a sample of the people, or patterns with counts."
        )

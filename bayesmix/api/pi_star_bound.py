"""π* of a long test, which can only be bounded."""

from dataclasses import dataclass
from typing import Any, NoReturn

from ..errors import DataError
from ..results.pi_star_bound import BoundRecord, BoundsRecord
from .result import ModelResult, Result

NEEDS_TABLE = (
    "This test has too many answer patterns for a table, so π* has only a lower bound: "
    "at_least, from pi_star. For draws, cells or limits on part of it, name items with categories=."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PiStarBound(BoundRecord, ModelResult):
    """How many people a model cannot describe, at the least, on a test too long for a table.

    Attributes
    ----------
    at_least
        The 95% lower limit of π*. A small one does not show that the model fits.
    patterns
        The commonest of the patterns that the ordinary fit over-predicts, with a dot for a gap,
        and how many times more often it expects each than the witnesses do.
    items
        Each item's ``part`` in that over-prediction, the largest first. Then, for ``low`` and
        ``high`` scorers, the share right among the ``missing`` and among ``all`` that it expects.
    witnesses
        The models that chose the patterns to count.
    """

    def _needs_table(self, **options: Any) -> NoReturn:
        raise DataError(NEEDS_TABLE)

    sample = cells = lower_limit = jackknife = profile = _needs_table


class PiStarBounds(Result, BoundsRecord):
    """Each model's `PiStarBound`, in ``bounds``, and a ``table`` of their intervals."""

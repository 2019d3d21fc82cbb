"""A result in plain words, as text and as HTML."""

from collections.abc import Callable
from typing import Any, Self

from .text import comparison, dif, fit, pi_star, pi_star_bound, shape, study
from .text.document import Document

_DESCRIBERS: dict[str, Callable[[Any, bool], Document]] = {
    "comparison": comparison.describe,
    "fit": fit.describe,
    "pi_star": pi_star.describe,
    "pi_star_comparison": pi_star.describe_series,
    "pi_star_bound": pi_star_bound.describe,
    "pi_star_bounds": pi_star_bound.describe_several,
    "shape": shape.describe,
    "study": study.describe,
    "dif": dif.describe,
}
#: Those that a summary shows, if they have been worked out.
TABLES = (*fit.TABLES, *pi_star.TABLES)


def tables_of(result: Any) -> tuple[str, ...]:
    """Those that the full account shows."""
    return TABLES if result.kind in ("fit", "pi_star") else ("standard_errors", "items")


class Summary(str):
    """Text that prints as it is, and shows as a page in a notebook."""

    _document: Document
    _is_full: bool

    @classmethod
    def of(cls, record: Any, full: bool = False) -> Self:
        document = describe(record, full=full)
        summary = cls(document.text(full))
        summary._document, summary._is_full = document, full
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._document.html(self._is_full)


def describe(result: Any, *, full: bool = False) -> Document:
    """What a record says. With `full`, no table is cut short."""
    return _DESCRIBERS[result.kind](result, full)

"""A result in plain words, as text and as HTML."""

from collections.abc import Callable
from typing import Any, Self

from .text import comparison, dif, fit, pi_star, study
from .text.document import Document

_DESCRIBERS: dict[str, Callable[[Any, bool], Document]] = {
    "comparison": comparison.describe,
    "fit": fit.describe,
    "pi_star": pi_star.describe,
    "pi_star_comparison": pi_star.describe_series,
    "study": study.describe,
    "dif": dif.describe,
}
#: Those that a summary shows, if they have been worked out.
TABLES = (*fit.TABLES, *pi_star.TABLES)


class Summary(str):
    """Text that prints as it is, and shows as a page in a notebook."""

    _document: Document

    @classmethod
    def of(cls, document: Document) -> Self:
        summary = cls(document.text())
        summary._document = document
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._document.html()


def describe(result: Any, *, full: bool = False) -> Document:
    """What a record says. With `full`, no table is cut short, and no person is named."""
    return _DESCRIBERS[result.kind](result, full)

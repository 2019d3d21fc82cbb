"""A result in plain words, as text and as HTML."""

from collections.abc import Callable
from typing import Any, Self

from .document import Document
from .sections import comparison, dif, fit, pi_star, study

_DESCRIBERS: dict[str, Callable[[Any, bool], Document]] = {
    "comparison": comparison.describe,
    "fit": fit.describe,
    "pi_star": pi_star.describe,
    "pi_star_comparison": pi_star.describe_series,
    "study": study.describe,
    "dif": dif.describe,
}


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
    """What `result` says. With `full`, no table is cut short or left out for being slow."""
    return _DESCRIBERS[result.kind](result, full)


def summarise(result: Any) -> Summary:
    """The answer in a sentence, then the evidence. It never samples."""
    return Summary.of(describe(result))

"""What a result says, apart from how it is shown, and the two ways to show it."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import jinja2
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from .audience import advice

_WIDTH = 88
_LABEL_WIDTH = 36
_RULE_UNDER_HEADER = rich.box.Box("    \n    \n -  \n" + "    \n" * 5, ascii=True)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class TextTable:
    """A table of finished text. Columns named in `words` align left, and figures align right."""

    rows: Sequence[Mapping[str, str]]
    words: Sequence[str] = ()
    note: str = ""

    form: ClassVar[str] = "grid"

    @property
    def columns(self) -> list[str]:
        """The columns that hold anything."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if any(row.get(name) for row in self.rows)]


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]

    form: ClassVar[str] = "bullets"


type Block = str | TextTable | Bullets


class Section:
    """Paragraphs, tables and lists under a title. Empty ones are dropped."""

    def __init__(self, title: str, *blocks: Block) -> None:
        self.title = title
        self.blocks = [block for block in blocks if _has_content(block)]


class Document:
    """The answer in a sentence, the evidence, and `details` on request. Empty parts are dropped."""

    def __init__(self, headline: str, *sections: Section, details: Sequence[Section] = ()) -> None:
        self.headline = headline
        self.sections = [section for section in sections if section.blocks]
        self.details = [section for section in details if section.blocks]

    def text(self, full: bool = False) -> str:
        parts = [_wrapped(self.headline)]
        for section in self.sections + self.details * full:
            blocks = [_as_text(block) for block in section.blocks]
            if section.title:
                title = _printable(section.title)
                blocks[0] = f"{title}\n{'=' * min(len(title), _WIDTH)}\n{blocks[0]}"
            parts += blocks
        if self.details and not full:
            parts.append(
                f"For the tests and tables, {advice('see .summary(full=True)', 'add --details')}."
            )
        return "\n\n".join(parts)

    def html(self, full: bool = False) -> str:
        return render("summary.html", document=self, full=full)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("bayesmix.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _has_content(block: Block) -> bool:
    if isinstance(block, str):
        return bool(block)
    return bool(block.rows if isinstance(block, TextTable) else block.lines)


def _as_text(block: Block) -> str:
    if isinstance(block, str):
        return _wrapped(block)
    if isinstance(block, Bullets):
        return "\n".join(_wrapped(line, "- ") for line in block.lines)
    return _aligned(block) + (f"\n\n{_wrapped(block.note)}" if block.note else "")


def _aligned(grid: TextTable) -> str:
    table = rich.table.Table(box=_RULE_UNDER_HEADER, show_edge=False, padding=(0, 1, 0, 0))
    table.pad_edge, columns = False, grid.columns
    for name in columns:
        side: Any = "left" if name in grid.words else "right"
        table.add_column(
            Text(_printable(name)), justify=side, max_width=_LABEL_WIDTH, overflow="fold"
        )
    for row in grid.rows:
        table.add_row(*(Text(_printable(row.get(name, ""))) for name in columns))
    # Wide enough that no figure is ever cut to fit.
    width, out = (_LABEL_WIDTH + 2) * len(columns), io.StringIO()
    Console(file=out, width=width, color_system=None, force_jupyter=False).print(table, crop=False)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def _wrapped(text: str, marker: str = "") -> str:
    return textwrap.fill(
        _printable(text),
        _WIDTH,
        initial_indent=marker,
        subsequent_indent=" " * len(marker),
        break_on_hyphens=False,
    )


def _printable(text: str) -> str:
    """An item's name must not be able to move a terminal's cursor."""
    return _CONTROL_CHARACTERS.sub(" ", text)

"""Users' names as labels: short, distinct, and in a font that has their characters."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text


def shortened(names: Iterable[object], width: int = 28) -> list[str]:
    """Labels of at most `width` columns, which differ from each other."""
    full = [_one_line(str(name)) for name in names]
    labels = [_without_middle(name, width) for name in full]
    alike = defaultdict(list)
    for at, label in enumerate(labels):
        alike[label].append(at)
    for group in (group for group in alike.values() if len(group) > 1):
        shared = os.path.commonprefix([full[at] for at in group])
        head = _head(shared, width // 3)
        word = shared.rfind(" ") + 1
        start = word if len(shared) - word < width // 4 else max(len(shared) - 2, 0)
        for at in group:
            if columns(full[at]) > width:
                labels[at] = _without_end(f"{head}…{full[at][start:]}", width)
    if max(Counter(labels).values(), default=1) == 1:
        return labels
    room = width - len(f"{len(labels)}. ")
    return [f"{at}. {_without_middle(name, room)}" for at, name in enumerate(full, 1)]


def short(name: object, width: int = 28) -> str:
    return shortened([name], width)[0]


def columns(text: str) -> int:
    """The width of text, with East Asian characters counting double."""
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _one_line(name: str) -> str:
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in name).split())


def _head(text: str, width: int) -> str:
    text = text[:width]
    while columns(text) > width:
        text = text[:-1]
    return text


def _without_end(text: str, width: int) -> str:
    return text if columns(text) <= width else _head(text, width - 1) + "…"


def _without_middle(text: str, width: int) -> str:
    if columns(text) <= width:
        return text
    tail = _head(text[::-1], width // 3)[::-1]
    return f"{_head(text, width - 1 - columns(tail))}…{tail}"


def add_fallback_fonts(figure: Figure) -> None:
    """Give each text whichever installed fonts hold the characters that its own font lacks."""
    for text in figure.findobj(Text):
        if text.get_text().isascii():
            continue
        own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        lacking = {c for c in text.get_text() if c != "\n" and not own.get_char_index(ord(c))}
        if families := sorted({family for c in lacking if (family := _family_with(c))}):
            text.set_fontfamily([*text.get_fontfamily(), *families])
            text.set_fontweight("normal")  # Matplotlib complains of a font that has no bold.


@cache
def _family_with(char: str) -> str | None:
    regular = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in (400, "normal")
        # These claim every character, and draw a box for each.
        if "lastresort" not in font.name.replace(" ", "").lower()
    }
    for name in sorted(regular, key=lambda name: ("Sans" not in name, "Mono" in name, name)):
        try:
            if font_manager.get_font(regular[name]).get_char_index(ord(char)):
                return name
        except OSError, RuntimeError:  # Matplotlib's list can outlive a font's file.
            continue
    return None

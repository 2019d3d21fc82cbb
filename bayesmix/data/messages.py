"""Phrases that the readers' messages share."""

import shlex
from collections.abc import Iterable


def option(name: str, value: object) -> str:
    """Spell an option both ways: ``missing=9 (--missing 9)``."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    if value is ...:
        return f"{name}=... (--{flag} ...)"
    typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    joint = "=" if typed.startswith("-") else " "
    return f"{name}={value!r} (--{flag}{joint}{shlex.quote(typed)})"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names and count the rest."""
    names = [str(name) for name in names]
    shown = ", ".join(repr(name if len(name) <= 60 else name[:57] + "...") for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number before its noun: ``1 item``, ``1,200 items``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


class PrivateNote(str):
    """A reader's note that quotes people's IDs or values, with a wording that can be handed on."""

    public: str

    def __new__(cls, text: str, public: str = "") -> PrivateNote:
        note = super().__new__(cls, text)
        note.public = public
        return note

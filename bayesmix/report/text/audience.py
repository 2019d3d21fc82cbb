"""Who is reading. Python advice is no use at a shell, and no advice is on a page handed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

type Audience = Literal["python", "shell", "page"]

_current: ContextVar[Audience] = ContextVar("audience", default="python")
audience = _current.get


@contextmanager
def addressed_to(who: Audience) -> Iterator[None]:
    token = _current.set(who)
    try:
        yield
    finally:
        _current.reset(token)


def advice(python: str, shell: str = "", page: str = "") -> str:
    return {"python": python, "shell": shell, "page": page}[audience()]

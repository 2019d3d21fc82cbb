"""One progress display, on standard error or in the notebook, for all long work."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_QUIET_SECONDS = 0.5


class _Display:
    """Shows nothing for quick work, and one line a stage when standard error is not a terminal."""

    def __init__(self) -> None:
        from rich.console import Console  # Late, so that a bad file is refused sooner.

        self.console = Console(stderr=True)
        self.began = time.monotonic()
        self.text = ""
        self.printed: set[str] = set()
        self.bar: Any = None
        self.notebook_line: object | None = None

    def show(self, text: str, detail: str = "", *, now: bool = False) -> None:
        self.text = text
        if not now and time.monotonic() - self.began < _QUIET_SECONDS:
            return
        if self.console.is_jupyter:
            self._show_in_notebook(f"{text}… {detail}")
        elif self.console.is_terminal:
            self._show_in_terminal(f"{text} {detail}")
        elif text not in self.printed:
            print(f"{text}...", file=sys.stderr)
            self.printed.add(text)

    def close(self) -> None:
        if self.bar:
            self.bar.stop()
        if self.notebook_line:
            self._show_in_notebook("")

    def _show_in_terminal(self, line: str) -> None:
        if self.bar is None:
            from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

            columns = SpinnerColumn(), TextColumn("{task.description}", markup=False)
            self.bar = Progress(*columns, TimeElapsedColumn(), console=self.console, transient=True)
            self.bar.add_task(line, total=None)
            self.bar.start()
        self.bar.update(self.bar.task_ids[0], description=line, refresh=True)

    def _show_in_notebook(self, line: str) -> None:
        from IPython.display import display

        content = {"text/plain": line}
        if self.notebook_line is None:
            self.notebook_line = display(content, raw=True, display_id=True)
        else:
            self.notebook_line.update(content, raw=True)  # type: ignore[attr-defined]


_display: ContextVar[_Display | None] = ContextVar("display", default=None)
_is_open: ContextVar[bool] = ContextVar("is_open", default=False)


@contextmanager
def showing(enabled: bool, *, override: bool = False) -> Iterator[None]:
    """Open the display. The outermost call decides, so nested work shares one display."""
    if _is_open.get() and not override:
        yield
        return
    display = _Display() if enabled else None
    opened, shown = _is_open.set(True), _display.set(display)
    try:
        yield
    finally:
        _display.reset(shown)
        _is_open.reset(opened)
        if display:
            display.close()


def stage(text: str, detail: str = "") -> None:
    if display := _display.get():
        display.show(text, detail)


@contextmanager
def compiling() -> Iterator[None]:
    display = _display.get()
    before = display.text if display else ""
    if display:
        display.show("Compiling (slow only the first time on this computer)", now=True)
    yield
    if before:
        stage(before)

"""The figure that every plot is drawn on, and how it reaches a notebook, a window or a file."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axis import Axis
from matplotlib.figure import Figure, FigureBase

from .lettering import add_fallback_fonts

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.labelsize": 9.5,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.fontsize": 8.5,
    "figure.titlesize": 12,
    "figure.labelsize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": False,
    "legend.frameon": False,
    # The colours are chosen for white paper, whatever the user's theme.
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "#222222"),
    "axes.edgecolor": "#777777",
}


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # A character that no installed font has is drawn as a box, which says as much.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


class Canvas(Figure):
    """A figure that keeps its style when drawn later, and shows once in a notebook."""

    def draw(self, renderer: Any) -> None:
        with _styled():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Any:
        with _styled():
            return super().get_tightbbox(*args, **kwargs)

    def _repr_mimebundle_(self, **_: Any) -> dict:
        # The inline backend shows every open figure after the cell, which would be a second time.
        if self.canvas.manager is not None and "inline" in mpl.get_backend():
            import matplotlib.pyplot as plt

            plt.close(self)
        return {}

    def _repr_png_(self) -> bytes:
        return to_png(self, dpi=100)


def render(draw: Callable[[Figure], None], *, in_pyplot: bool) -> Figure:
    """A new figure. Pyplot can show those that it knows, but holds them until they are closed."""
    if not in_pyplot:
        with _styled():
            return _filled(Canvas(), draw)

    import matplotlib.pyplot as plt

    # Made outside the style, whose end would undo the settings of a backend that starts here.
    figure = plt.figure(FigureClass=Canvas, facecolor="white")
    try:
        with _styled():
            return _filled(figure, draw)
    except BaseException:
        plt.close(figure)
        raise


def _filled(figure: Figure, draw: Callable[[Figure], None]) -> Figure:
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.06)
    draw(figure)
    add_fallback_fonts(figure)
    return figure


def resize(area: FigureBase, width: float, height: float) -> None:
    """Set the size in inches of a plot that stands alone. In an overview, the page decides."""
    if isinstance(area, Figure):
        area.set_size_inches(width, height)


def legend_below(area: FigureBase, handles: list, ncols: int = 4) -> None:
    labels = [handle.get_label() for handle in handles]
    area.legend(handles, labels, loc="outside lower center", ncols=ncols, columnspacing=1.2)


def as_percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def to_png(figure: Figure, *, dpi: int = 120) -> bytes:
    """The figure as the bytes of a PNG file."""
    buffer = io.BytesIO()
    with mpl.rc_context({"savefig.bbox": "standard"}):
        figure.savefig(buffer, format="png", dpi=dpi, facecolor="white")
    return buffer.getvalue()

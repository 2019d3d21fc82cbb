"""Observed numbers of people against those that fitted models expect."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...results.fit import FitRecord
from .canvas import legend_below, resize
from .lettering import shortened
from .palette import GREY, PALE, model_colours


def draw_scores(area: FigureBase, result: Any) -> None:
    resize(area, 7, 4)
    ax = area.subplots()
    handles: list = []
    for fit, style in _styled_fits(result):
        table = fit.tables["score_distribution"]
        if not handles:
            handles.append(ax.bar(table.index, table["observed"], color=PALE, label="observed"))
        handles += ax.plot(table["expected"], ms=6 if len(table) < 25 else 3, **style)
    ax.set(title="Total scores, observed and predicted", xlabel="Number right", ylabel="People")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_below(area, handles)


def draw_cells(area: FigureBase, result: Any) -> None:
    resize(area, 7, 4.8)
    ax = area.subplots()
    handles, most = [], 0.0
    for fit, style in _styled_fits(result):
        table = fit.tables["expected_counts"]
        style["ls"] = ""
        handles += ax.plot(table["expected"], table["observed"], alpha=0.8, **style)
        most = max(most, table.to_numpy().max())
    handles += ax.plot([0, most], [0, most], color=GREY, lw=1, zorder=1, label="perfect fit")
    # On a square-root scale, chance moves every count by about the same distance.
    root = (lambda v: np.sign(v) * np.sqrt(np.abs(v)), lambda v: np.sign(v) * np.square(v))
    ticks = [float(f"{tick:.1g}") for tick in most * np.array([0, 0.02, 0.1, 0.3, 0.66])]
    ax.set_xscale("function", functions=root)
    ax.set_yscale("function", functions=root)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_ticks(ticks)
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    ax.set(xlim=(-most / 2000, most * 1.08), ylim=(-most / 2000, most * 1.08))
    ax.set(title="Each cell, observed against fitted", ylabel="Observed")
    ax.set_xlabel("Fitted (square-root scales)")
    legend_below(area, handles)


def fits_of(result: Any) -> dict[str, FitRecord]:
    return result.fits if result.kind == "comparison" else {result.name: result}


def _styled_fits(result: Any) -> Iterator[tuple[FitRecord, dict[str, Any]]]:
    fits = fits_of(result)
    labels = shortened((fit.label for fit in fits.values()), 22)
    # Two models often predict the same, so the second must not hide the first.
    marks = cycle([{"marker": "o"}, {"marker": "s", "ls": "--", "mfc": "none"}])
    for (name, colour), label in zip(model_colours(fits).items(), labels, strict=True):
        yield fits[name], {"color": colour, "label": label, **next(marks)}

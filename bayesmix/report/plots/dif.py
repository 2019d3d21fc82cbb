"""Differential item functioning."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from ...results.dif import DifRecord
from ..text.words import level
from .canvas import as_percent, legend_below, resize
from .items import chosen_items
from .lettering import shortened
from .palette import ESTIMATE_MARK, GREY, GROUP_COLOURS, INK, PALE
from .posteriors import UNRELIABLE

_MOST_ROWS, _MOST_PANELS = 60, 6


def draw_dif(area: FigureBase, result: DifRecord, *, items: Sequence[str] | None = None) -> None:
    names, note = chosen_items(list(result.table.index), items, _MOST_ROWS)
    table, rows = result.table.loc[names], np.arange(len(names))
    resize(area, 10, max(3.4, 1.9 + 0.19 * len(names)))
    left, right = area.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    handles = left.plot(
        table["no_dif_estimate"], rows, **ESTIMATE_MARK, label="estimate (biased upward)"
    )
    if table["reliable"].any():
        words = f"median and {level(result.settings['ci_prob'])} interval"
        left.hlines(rows, table["no_dif_lower"], table["no_dif_upper"], color=INK, lw=1.5)
        handles += left.plot(table["no_dif_median"], rows, "o", color=INK, ms=5, label=words)
    marks = np.select([table["no_dif_estimate"].isna(), table["problem"] != ""], [" ‡", " †"], "")
    for mark, meaning in (" †", UNRELIABLE), (" ‡", "too few scores"):
        if mark in marks:
            handles += left.plot([], [], ls="", label=f"{mark.strip()} {meaning}")
    labels = [name + mark for name, mark in zip(shortened(names), marks, strict=True)]
    left.set_yticks(rows, labels)
    left.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5), xlabel="π* under no DIF")
    as_percent(left.xaxis)
    _draw_deltas(right, table["mh_delta"], _groups(result))
    for ax in left, right:
        ax.grid(axis="y", color=PALE, lw=0.5)
        ax.set_axisbelow(True)
        ax.tick_params(left=False)
    area.suptitle(f"DIF, item by item{note}")
    legend_below(area, handles)


def _groups(result: DifRecord) -> list[str]:
    return shortened([result.settings["reference"], result.settings["focal"]], 14)


def _draw_deltas(ax: Axes, deltas: pd.Series, groups: list[str]) -> None:
    reach = 1.1 * np.abs(deltas[np.isfinite(deltas)].to_numpy()).max(initial=1.5)
    colours = np.where(deltas < 0, *GROUP_COLOURS)
    # An infinite delta, from an empty cell, runs to the edge.
    ax.barh(np.arange(len(deltas)), deltas.clip(-reach, reach), 0.6, color=colours)
    ax.axvline(0, color=GREY, lw=1)
    ax.set(xlim=(-reach, reach), xlabel="Mantel-Haenszel delta")
    ax.set_title(f"← favours {groups[0]}", loc="left", size=8.5, color=GROUP_COLOURS[0])
    ax.set_title(f"favours {groups[1]} →", loc="right", size=8.5, color=GROUP_COLOURS[1])


def draw_levels(area: FigureBase, result: DifRecord, *, items: Sequence[str] | None = None) -> None:
    measured = result.table["no_dif_estimate"].dropna().index
    names, note = chosen_items(list(measured), items, _MOST_PANELS)
    n_columns = 2 if len(names) == 4 else min(len(names), 3)
    n_rows = -(-len(names) // n_columns)
    resize(area, max(7, 3.3 * n_columns), 1.2 + 2.4 * n_rows)
    styles = list(zip(("reference", "focal"), ("o-", "s--"), GROUP_COLOURS, strict=True))
    for at, (name, label) in enumerate(zip(names, shortened(names, 32), strict=True)):
        ax, levels = area.add_subplot(n_rows, n_columns, at + 1), result.levels.loc[name]
        scores = (levels["lowest_score"] + levels["highest_score"]) / 2
        handles = [
            ax.plot(scores, levels[f"right_{role}"], marks, color=colour, ms=4, label=group)[0]
            for (role, marks, colour), group in zip(styles, _groups(result), strict=True)
        ]
        ax.set(ylim=(-0.04, 1.04), xlabel="Total score")
        ax.set_title(label, size=9.5)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        as_percent(ax.yaxis)
    area.suptitle(f"Share right in each group, at equal total scores{note}")
    legend_below(area, handles)

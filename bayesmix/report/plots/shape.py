"""The distribution of ability, and the ranking of models."""

from typing import Any

import numpy as np
from matplotlib.figure import FigureBase

from ...results.comparison import ComparisonRecord
from ...results.shape import one_hump
from .canvas import legend_below, resize
from .lettering import shortened
from .palette import GREY, INK, model_colour

_LOOKS = {
    "continuum": ("one hump", model_colour("rasch")),
    "classes": ("two classes", model_colour("lsm")),
    "flat": ("an even spread", model_colour("two_pl")),
    "small_group": ("a small group apart", INK),
}


def draw_shape(area: FigureBase, result: Any) -> None:
    shape = result.shape if result.kind == "comparison" else result
    resize(area, 7, 3.8)
    ax, densities, handles = area.subplots(), shape.density(), []
    chosen = one_hump(shape.fits) if shape.answer == "continuum" else shape.answer
    for side, density in densities.items():
        words, colour = _LOOKS[side]
        is_out = shape.answer != "undecided" and side != chosen
        style = {"ls": "--", "lw": 1} if is_out else {"lw": 2}
        label = f"best fit with {words}" + " (fits worse)" * is_out
        handles += ax.plot(density, color=colour, label=label, **style)
        ax.fill_between(density.index, density, color=colour, alpha=0 if is_out else 0.2, lw=0)
    # Two narrow classes would flatten everything else.
    top = 1.1 * min(densities.to_numpy().max(), 2.5 * densities["continuum"].max())
    ax.set(xlim=(-3.5, 3.5), ylim=(0, top), yticks=[], xlabel="Ability, in standard deviations")
    ax.set_title(f"The distribution of ability: {shape.answer}")
    ax.spines["left"].set_visible(False)
    legend_below(area, handles, 2)


def draw_ranking(area: FigureBase, result: ComparisonRecord) -> None:
    assert result.ranking is not None
    table = result.ranking.dropna(subset="held_out")
    resize(area, 7, 1.5 + 0.24 * len(table))
    ax, rows = area.subplots(), np.arange(len(table))
    colours = np.where(table["close"], INK, GREY)
    behind, reach = table["difference"], 2 * table["difference_se"]
    ax.hlines(rows, behind - reach, behind + reach, color=colours, lw=1.5)
    ax.scatter(behind, rows, color=colours, s=24)
    ax.axvline(0, color=GREY, lw=0.8, ls=":")
    ax.set_yticks(rows, shortened(table["label"]))
    ax.set(ylim=(len(table) - 0.5, -0.5), title="Which model predicts new people best")
    ax.set_xlabel("Held-out log-likelihood less the best one's, ± two errors")

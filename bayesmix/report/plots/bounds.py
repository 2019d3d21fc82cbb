"""Lower bounds on π*, and the items behind one."""

from typing import Any

import numpy as np
from matplotlib.figure import FigureBase

from ...results.pi_star_bound import BoundRecord
from ..text.pi_star_bound import in_brief
from ..text.words import level
from .canvas import as_percent, legend_below, resize
from .lettering import short, shortened
from .palette import GREY, model_colour, model_colours

_MOST_ITEMS = 15


def draw_bounds(area: FigureBase, result: Any, *, ci_prob: float | None = None) -> None:
    """For one bound, or a result that holds several."""
    bounds = getattr(result, "bounds", None) or {result.name: result}
    ci_prob = ci_prob or getattr(result, "settings", {}).get("ci_prob", 0.95)
    resize(area, 7, 1.5 + 0.5 * len(bounds))
    ax, rows = area.subplots(), np.arange(len(bounds))
    limits = np.array([bound.interval(ci_prob=ci_prob)["lower"] for bound in bounds.values()])
    certain = ax.barh(rows, limits, 0.6, color=[*model_colours(bounds).values()])
    certain.set_label(f"outside the model, at the {level(ci_prob)} limit")
    unknown = ax.barh(rows, 1 - limits, 0.6, limits, color=GREY, alpha=0.15, label="not known")
    ax.bar_label(certain, [in_brief(bound, ci_prob) for bound in bounds.values()], padding=4)
    ax.set_yticks(rows, shortened(bound.label for bound in bounds.values()))
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), xlabel="Share of people")
    ax.set_title("Lower bound on π*, the share of people not described")
    as_percent(ax.xaxis)
    legend_below(area, [certain, unknown])


def draw_involved(area: FigureBase, bound: BoundRecord, *, color: str | None = None) -> None:
    parts = bound.items["part"].head(_MOST_ITEMS)
    resize(area, 7, 1.2 + 0.22 * len(parts))
    ax, rows = area.subplots(), np.arange(len(parts))
    ax.barh(rows, parts, color=color or model_colour(bound.name))
    ax.set_yticks(rows, shortened(parts.index))
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel="Part in the excess")
    ax.set_title(f"{short(bound.label)}: the items behind the over-predicted patterns")
    as_percent(ax.xaxis)

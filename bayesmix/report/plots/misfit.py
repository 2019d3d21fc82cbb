"""The estimate of π*: its curve of G², and the table split in two."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import FigureBase
from scipy.special import ndtri

from ...results.pi_star import PiStarRecord
from ..text.words import level, misfit, percent
from .canvas import as_percent, legend_below, resize
from .lettering import columns, short, shortened
from .palette import ESTIMATE_MARK, GREY, INK, model_colour

_MOST_BARS, _MOST_ROWS, _MOST_COLUMNS = 32, 24, 10


def draw_profile(
    area: FigureBase, index: PiStarRecord, *, ci_prob: float = 0.95, color: str | None = None
) -> None:
    resize(area, 7, 4)
    ax, limit = area.subplots(), index.tables["lower_limit"]
    critical = ndtri(ci_prob) ** 2
    ax.plot(index.tables["profile"], color=color or model_colour(index.name), lw=2)
    limit_words = f"{level(ci_prob)} lower limit {percent(limit)}"
    handles = [
        ax.axhline(critical, color=GREY, ls=":", label=f"G² = {critical:.2f}"),
        ax.axvline(limit, color=INK, ls="--", lw=1, label=limit_words),
        *ax.plot(
            index.estimate, 0, **ESTIMATE_MARK, clip_on=False, label=f"estimate {_estimate(index)}"
        ),
    ]
    ax.set(xlim=(0, max(index.estimate * 1.05, 0.01)), ylim=(0, None), ylabel="G²")
    ax.set(xlabel="π, the share of people set apart", title=f"{short(index.label)}: G² against π")
    as_percent(ax.xaxis)
    legend_below(area, handles, 2 if index.is_bound else 3)


def draw_decomposition(area: FigureBase, index: PiStarRecord, *, color: str | None = None) -> None:
    colour = color or model_colour(index.name)
    parts = {
        "Observed": index.n_people * index.observed,
        "Fitted part": index.n_people * (1 - index.estimate) * index.fitted,
        "Residual": index.n_people * index.estimate * index.residual,
    }
    title = f"{short(index.label)}: split at the estimate of π*, {_estimate(index)} (biased upward)"
    if _suits_grids(index):
        area.suptitle(title, size=10.5)
        _grids(area, index, parts, [GREY, colour, INK])
    else:
        _bars(area, index, parts, colour, title)


def decomposition_height(index: PiStarRecord) -> float:
    shape = index.observed.shape
    if _suits_grids(index):
        return 2.2 + 0.3 * np.prod(shape) / index.observed.sizes[_across(index)]
    return 1.8 + 0.17 * min(index.observed.size, _MOST_BARS)


def _estimate(index: PiStarRecord) -> str:
    return misfit(index.estimate, index.is_bound)


def _across(index: PiStarRecord) -> str:
    """The variable for the columns: the last, unless it is too long for them."""
    sizes = index.observed.sizes
    return str(next((d for d in reversed(list(sizes)) if sizes[d] <= _MOST_COLUMNS), [*sizes][-1]))


def _suits_grids(index: PiStarRecord) -> bool:
    n_columns = index.observed.sizes[_across(index)]
    fits = n_columns <= _MOST_COLUMNS and index.observed.size / n_columns <= _MOST_ROWS
    return index.observed.ndim > 1 and fits


def _joined(labels: pd.Index, width: int) -> list[str]:
    """One label for each combination of categories."""
    parts = []
    for at in range(labels.nlevels):
        names = labels.unique(at)
        brief = dict(zip(names, shortened(names, max(width // labels.nlevels, 8)), strict=True))
        parts.append([brief[name] for name in labels.get_level_values(at)])
    return [" | ".join(row) for row in zip(*parts, strict=True)]


def _grids(
    area: FigureBase, index: PiStarRecord, parts: dict[str, xr.DataArray], colours: list[str]
) -> None:
    resize(area, 11, decomposition_height(index))
    across, observed = _across(index), index.observed
    down = [dim for dim in observed.dims if dim != across]
    rows = pd.MultiIndex.from_product([observed[dim].values for dim in down])
    heads = shortened(observed[across].values, 14)
    impossible = np.isin(np.arange(observed.size), index.table.space.impossible)
    possible = observed.copy(data=~impossible.reshape(observed.shape))
    slanted = max(map(columns, heads)) * len(heads) > 36
    tilt = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes = area.subplots(1, 3, sharey=True)
    for ax, (name, part), colour in zip(axes, parts.items(), colours, strict=True):
        cells = part.where(possible).transpose(*down, across).values.reshape(len(rows), -1)
        _shaded_counts(ax, cells, colour, index.n_people)
        ax.set_xticks(range(len(heads)), heads, **tilt)
        ax.set(title=f"{name}: {_count(np.nansum(cells), index.n_people)}", xlabel=short(across))
    axes[0].set_yticks(range(len(rows)), _joined(rows, 24))
    axes[0].set_ylabel(" | ".join(shortened(down, 28 // len(down) + 2)))


def _count(value: float, total: float) -> str:
    if value < total * 1e-7:
        return "0"
    if total < 10:  # Shares, not people.
        return f"{value:.3f}"
    return f"{value:.1f}" if value < 9.95 and abs(value - round(value)) > 1e-6 else f"{value:,.0f}"


def _shaded_counts(ax: Axes, cells: np.ndarray, colour: str, total: float) -> None:
    shades = LinearSegmentedColormap.from_list("shades", ["white", colour])
    norm = PowerNorm(0.6, 0, max(np.nanmax(cells), total * 1e-4))
    ax.imshow(cells, cmap=shades, norm=norm, aspect="auto", alpha=0.5, interpolation="nearest")
    texts = {at: "–" if np.isnan(v) else _count(v, total) for at, v in np.ndenumerate(cells)}
    size = min(8.5, 280 / (cells.shape[1] * max(map(len, texts.values()))))
    for (row, column), text in texts.items():
        ax.text(column, row, text, ha="center", va="center", size=size, in_layout=False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)


def _bars(
    area: FigureBase, index: PiStarRecord, parts: dict[str, xr.DataArray], colour: str, title: str
) -> None:
    resize(area, 8, decomposition_height(index))
    table = pd.DataFrame({name: part.to_series() for name, part in parts.items()})
    shown = table.sort_values(["Residual", "Observed"], ascending=False).head(_MOST_BARS)
    if len(shown) == len(table) and not index.table.space.of_items:
        shown = table  # Bins and categories have an order of their own.
    ax, rows, fitted = area.subplots(), np.arange(len(shown)), shown["Fitted part"]
    handles = [
        ax.barh(rows, fitted, color=colour, alpha=0.6, label="fitted part"),
        ax.barh(rows, shown["Residual"], left=fitted, color=INK, label="residual"),
    ]
    ax.set_yticks(rows, _joined(shown.index, 36))
    if len(shown) < len(table):
        title += f"\nThe {len(shown)} of {len(table):,} cells with the largest residuals"
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlim=(0, shown["Observed"].max() * 1.03), title=title)
    if index.table.space.of_items:
        ax.set_xlabel(f"People ({short(index.categories, 80)})")
    else:
        ax.set(xlabel="People", ylabel=" | ".join(shortened(index.observed.dims, 16)))
    legend_below(area, handles)

"""The posteriors of λ and π*."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D

from ...results.comparison import ComparisonRecord
from ...results.pi_star import PiStarRecord, SeriesRecord
from ..text.words import level, misfit, span
from .canvas import as_percent, legend_below, resize
from .lettering import shortened
from .palette import ESTIMATE_MARK, GREY, INK, model_colour, model_colours

UNRELIABLE = "posterior unreliable, so not drawn"


@dataclass(frozen=True)
class Share:
    """One row of a plot of π*. `limits` has the median, lower and upper: NaN if unreliable."""

    label: str
    colour: str
    estimate: float
    is_bound: bool
    draws: np.ndarray | None = None
    limits: Any = None

    @property
    def is_shown(self) -> bool:
        return self.draws is not None and not np.isnan(self.limits["median"])

    def in_words(self) -> str:
        if not self.is_shown:
            why = "no posterior drawn" if self.draws is None else UNRELIABLE
            return f"estimate {misfit(self.estimate, self.is_bound)}; {why}"
        return f"{misfit(self.limits['median'], self.is_bound)} ({span(self.limits)})"


def draw_density(
    ax: Axes, draws: np.ndarray, colour: str, ci_prob: float | None = None, **line: Any
) -> None:
    """ArviZ's density and, given `ci_prob`, the median and interval, on axes of our own."""
    import arviz_plots as azp

    data: Any = xr.Dataset({"x": (("chain", "draw"), draws)})
    has_spread = np.ptp(np.quantile(draws, [0.25, 0.75])) > 1e-9
    marks = {"color": colour, "clip_on": False}
    visuals: Any = {
        "dist": has_spread and {"color": colour, **line},
        "face": has_spread and bool(ci_prob) and {"color": colour, "alpha": 0.25},
        "credible_interval": bool(ci_prob) and marks | {"width": 3},
        "point_estimate": bool(ci_prob) and marks,
        **dict.fromkeys(["point_estimate_text", "title", "remove_axis"], False),
    }
    layout = xr.DataTree(xr.Dataset({"figure": np.array(ax.figure), "plot": np.array(ax)}))
    azp.plot_dist(
        data,
        kind="kde",
        point_estimate="median",
        ci_kind="eti",
        ci_prob=ci_prob,
        stats={"dist": {"bw": "silverman"}},
        visuals=visuals,
        plot_collection=azp.PlotCollection(data, layout, backend="matplotlib"),
    )


def draw_lambda(area: FigureBase, result: ComparisonRecord) -> None:
    resize(area, 7, 3.8)
    ax, span = area.subplots(), [0.0, 1.0, result.lam]
    title, ci_prob = f"λ: estimate {result.lam:.2f}", result.settings["ci_prob"]
    if result.idata is not None:
        prior, draws = (result.idata[group]["lam"].data for group in ("prior", "posterior"))
        draw_density(ax, prior, GREY, linestyle="--", label="prior")
        title, limits = f"λ: {UNRELIABLE}", result.intervals().loc["lam"]
        if limits["reliable"]:
            words = f"posterior, with median and {level(ci_prob)} interval"
            draw_density(ax, draws, INK, ci_prob, label=words)
            title = f"λ: {limits['median']:.2f} ({limits['lower']:.2f} to {limits['upper']:.2f})"
            span += [draws.min(), draws.max()]
    elif result.lam_curve is not None:
        density = result.lam_curve["posterior"]
        ax.plot(density, color=INK, label="posterior")
        span += list(density.index[density > density.max() / 200][[0, -1]])
    ax.plot(result.lam, 0, **ESTIMATE_MARK, clip_on=False, zorder=4, label="estimate")
    labels = shortened((fit.label for fit in result.fits.values()), 24)
    for end, colour in enumerate(model_colours(result.fits).values()):
        ax.axvline(end, ymax=0.9, color=colour, lw=2)
        # Each name leans away from the other, so that they cannot meet.
        side = "center" if len(labels[end]) < 8 else ("right", "left")[end]
        place: dict = {"transform": ax.get_xaxis_transform(), "ha": side, "in_layout": False}
        ax.text(end, 0.92, labels[end], color=colour, **place)
    margin = np.ptp(span) * (0.1 if max(map(len, labels)) < 8 else 0.9)
    ax.set(xlim=(min(*span, -margin) - 0.05, max(*span, 1 + margin) + 0.05), yticks=[], title=title)
    ax.set(ylim=(0, ax.get_ylim()[1] * 1.15), xlabel="λ, the weight on the second model")
    ax.spines["left"].set_visible(False)
    legend_below(area, ax.get_legend_handles_labels()[0])


def draw_pi_stars(area: FigureBase, result: ComparisonRecord) -> None:
    colours, ci_prob = model_colours(result.fits), result.settings["ci_prob"]
    shares = [share_of(index, colours[name], ci_prob) for name, index in result.indices.items()]
    draw_shares(area, shares, ci_prob)


def draw_posterior(
    area: FigureBase, index: PiStarRecord, *, ci_prob: float = 0.95, color: str | None = None
) -> None:
    draw_shares(area, [share_of(index, color or model_colour(index.name), ci_prob)], ci_prob)


def draw_series(area: FigureBase, result: SeriesRecord) -> None:
    colours, draws = model_colours(result.indices), result.idata["posterior"]["pi_star"]
    shares = [
        Share(
            index.label,
            colours[name],
            result.table["estimate"][name],
            index.is_bound,
            draws.sel(component=name).data,
            result.table.loc[name],
        )
        for name, index in result.indices.items()
    ]
    draw_shares(area, shares, result.settings["ci_prob"], result.settings["tolerance"])


def share_of(index: PiStarRecord, colour: str, ci_prob: float) -> Share:
    known = index.label, colour, index.estimate, index.is_bound
    if index.idata is None:
        return Share(*known)
    return Share(*known, index.idata["posterior"]["pi_star"].data, index.interval(ci_prob=ci_prob))


def draw_shares(
    area: FigureBase, shares: list[Share], ci_prob: float, tolerance: float | None = None
) -> None:
    resize(area, 7, 1.7 + 1.1 * len(shares))
    axes = area.subplots(len(shares), sharex=True, squeeze=False)[:, 0]
    labels = shortened((share.label for share in shares), 26)
    for ax, share, label in zip(axes, shares, labels, strict=True):
        if share.draws is not None and share.is_shown:
            draw_density(ax, share.draws, share.colour, ci_prob)
        ax.plot(share.estimate, 0, **ESTIMATE_MARK, clip_on=False, zorder=4)
        ax.text(0.005, 0.85, f"{label}: {share.in_words()}", size=9, transform=ax.transAxes)
        ax.set(ylim=(0, 1.3 * ax.get_ylim()[1]), yticks=[])
        ax.spines["left"].set_visible(False)
    handles = [Line2D([], [], **ESTIMATE_MARK, label="estimate")]
    if any(share.is_shown for share in shares):
        words = f"median and {level(ci_prob)} interval"
        handles.insert(0, Line2D([], [], color=GREY, marker="o", lw=2.5, label=words))
    is_bound = any(share.is_bound for share in shares)
    if tolerance is not None and not is_bound:
        handles.append(
            [ax.axvline(tolerance, color=GREY, ls=":", label="tolerance") for ax in axes][0]
        )
    axes[0].set(xlim=(0, min(max(ax.get_xlim()[1], 0.02), 1)))
    axes[0].set_title("π*: the share of people not described")
    ax.set_xlabel("Lower bound on π*, from a coarser table" if is_bound else "π*")
    as_percent(ax.xaxis)
    legend_below(area, handles)

"""The posteriors of λ and π*."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D

from ..words import level, misfit, span
from .canvas import as_percent, legend_below, resize
from .lettering import shortened
from .palette import ESTIMATE_MARK, GREY, INK, PALE, model_colour, model_colours

if TYPE_CHECKING:
    from ...api.compare_result import Comparison
    from ...api.pi_star_result import PiStar, PiStarComparison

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


def density(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ArviZ's kernel density, or a spike if the draws are all but equal."""
    from arviz_stats.base import array_stats

    draws = np.ravel(draws)
    if np.ptp(np.quantile(draws, [0.25, 0.75])) < 1e-9:
        return np.full(2, np.median(draws)), np.array([0.0, 1.0])
    grid, height, _ = array_stats.kde(draws, bw="silverman")
    return grid, height


def draw_lambda(area: FigureBase, result: "Comparison") -> None:
    resize(area, 7, 3.8)
    ax = area.subplots()
    limits, curve, title = None, None, f"λ: estimate {result.lam:.2f}; no posterior drawn"
    if result.lam_curve is not None:
        curve = result.lam_curve.index.to_numpy(), result.lam_curve["posterior"].to_numpy()
        title = f"λ: estimate {result.lam:.2f}"
    if result.idata is not None:
        ax.plot(*density(result.idata["prior"]["lam"].data), color=GREY, ls="--", label="prior")
        limits = result.intervals().loc["lam"]
        if limits["reliable"]:
            curve = curve or density(result.idata["posterior"]["lam"].data)
            title = f"λ: {limits['median']:.2f} ({limits['lower']:.2f} to {limits['upper']:.2f})"
        else:
            curve, title = None, f"λ: {UNRELIABLE}"
    span = [0.0, 1.0, result.lam]
    if curve is not None:
        lams, height = curve
        ax.plot(lams, height, color=INK, label="posterior")
        span += list(lams[height > height.max() / 200][[0, -1]])
        if limits is not None:
            inside = (limits["lower"] <= lams) & (lams <= limits["upper"])
            words = f"{level(result.settings['ci_prob'])} interval"
            ax.fill_between(lams[inside], height[inside], color=INK, alpha=0.15, lw=0, label=words)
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


def draw_pi_stars(area: FigureBase, result: "Comparison") -> None:
    colours, ci_prob = model_colours(result.fits), result.settings["ci_prob"]
    shares = [share_of(index, colours[name], ci_prob) for name, index in result.pi_star.items()]
    draw_shares(area, shares, ci_prob)


def draw_posterior(
    area: FigureBase, index: "PiStar", *, ci_prob: float = 0.95, color: str | None = None
) -> None:
    draw_shares(area, [share_of(index, color or model_colour(index.name), ci_prob)], ci_prob)


def draw_series(area: FigureBase, result: "PiStarComparison") -> None:
    colours, draws = model_colours(result.indices), result.idata["posterior"]["pi_star"]
    shares = [
        Share(
            index.label,
            colours[name],
            result.table["estimate"][name],
            index.is_bound,
            draws.sel(model=name).data,
            result.table.loc[name],
        )
        for name, index in result.indices.items()
    ]
    draw_shares(area, shares, result.settings["ci_prob"], result.settings["tolerance"])


def share_of(index: "PiStar", colour: str, ci_prob: float) -> Share:
    known = index.label, colour, index.estimate, index.is_bound
    if index.idata is None:  # Asking for the interval would start sampling.
        return Share(*known)
    draws = index.idata["posterior"]["pi_star"].data
    return Share(*known, draws, index.interval(ci_prob=ci_prob))


def draw_shares(
    area: FigureBase, shares: list[Share], ci_prob: float, tolerance: float | None = None
) -> None:
    resize(area, 7, 1.7 + 1.1 * len(shares))
    ax = area.subplots()
    labels = shortened((share.label for share in shares), 26)
    for row, (share, label) in enumerate(zip(shares, labels, strict=True)):
        _draw_share(ax, -row, share, label)
    handles = [Line2D([], [], **ESTIMATE_MARK, label="estimate (biased upward)")]
    if any(share.is_shown for share in shares):
        words = f"median and {level(ci_prob)} interval"
        handles.insert(0, Line2D([], [], color=GREY, marker="o", lw=2.5, label=words))
    is_bound = any(share.is_bound for share in shares)
    if tolerance is not None and not is_bound:
        handles.append(ax.axvline(tolerance, color=GREY, ls=":", label="tolerance"))
    ax.set(xlim=(0, min(max(ax.get_xlim()[1], 0.02), 1)), ylim=(0.85 - len(shares), 0.95))
    ax.set(yticks=[], title="π*: the share of people not described")
    ax.set_xlabel("Lower bound on π*, from a coarser table" if is_bound else "π*")
    as_percent(ax.xaxis)
    ax.spines["left"].set_visible(False)
    legend_below(area, handles)


def _draw_share(ax: Axes, base: float, share: Share, label: str) -> None:
    if share.is_shown:
        assert share.draws is not None
        grid, height = density(share.draws)
        top = base + 0.62 * height / height.max()
        ax.fill_between(grid, base, top, color=share.colour, alpha=0.35)
        ax.hlines(base, share.limits["lower"], share.limits["upper"], color=share.colour, lw=2.5)
        ax.plot(share.limits["median"], base, "o", color=share.colour, clip_on=False)
    ax.plot(share.estimate, base, **ESTIMATE_MARK, clip_on=False, zorder=4)
    words = f"{label}: {share.in_words()}"
    place: dict = {"transform": ax.get_yaxis_transform(), "in_layout": False}
    ax.text(0.005, base + 0.7, words, size=9, bbox={"fc": "white", "lw": 0, "pad": 1}, **place)
    ax.axhline(base, color=PALE, lw=0.8, zorder=0)

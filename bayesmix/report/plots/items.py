"""Item curves, class profiles and the person-item map."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator
from scipy.optimize import isotonic_regression

from ...data.messages import listing
from ...results.fit import FitRecord
from ..text.audience import advice
from ..text.words import level
from .canvas import legend_below, resize
from .lettering import short, shortened
from .palette import GREY, INK, PALE, model_colour

_MOST_ITEMS = 120
_MOST_NAMED_IN_OVERVIEW = 12
_MAP_EDGE = 5.0


def draw_items(
    area: FigureBase,
    fit: FitRecord,
    *,
    items: Sequence[str] | None = None,
    ci_prob: float = 0.95,
    color: str | None = None,
) -> None:
    curves = fit.tables["item_curves"]
    names, note = chosen_items(list(curves.index.unique("item")), items, _MOST_ITEMS)
    draw = _curve_tiles if fit.latent == "ability" else _class_profiles
    title = f"{short(fit.label)}: chance of a right answer, with {level(ci_prob)} bands{note}"
    draw(area, curves.loc[names], color or model_colour(fit.name), title)


def draw_items_briefly(area: FigureBase, fit: FitRecord) -> None:
    """All the items in one panel, however many there are."""
    curves = fit.tables["item_curves"]["p_right"]
    n_items = len(curves.index.unique("item"))
    if n_items <= _MOST_NAMED_IN_OVERVIEW:
        draw_items(area, fit)
        return
    ax, colour = area.subplots(), model_colour(fit.name)
    levels, success = curves.index.unique(1), curves.to_numpy().reshape(n_items, -1)
    if fit.latent == "ability":
        ax.plot(levels, success.T, color=colour, alpha=0.4, lw=1)
        ax.set_xlabel("Ability")
    else:
        ordered = success[np.argsort(success.mean(axis=1))].T
        handles = [
            ax.plot(np.arange(n_items) + 1, row, color=colour, ms=4, **mark)[0]
            for row, mark in zip(ordered, _class_marks(levels), strict=True)
        ]
        ax.set_xlabel("Items, from the hardest to the easiest")
        legend_below(area, handles)
    ax.set(ylim=(0, 1), ylabel="Chance of a right answer", title=f"All {n_items} items")


def chosen_items(names: list[str], items: Sequence[str] | None, most: int) -> tuple[list[str], str]:
    """The items to draw, and a line for the title if some are left out unasked."""
    if items is None:
        note = f"\nThe first {most} of {len(names)} items" + advice("; choose others with items=")
        return names[:most], note if len(names) > most else ""
    wanted = list(dict.fromkeys(map(str, [items] if isinstance(items, str) else items)))
    if not wanted or any(name not in names for name in wanted):
        raise ValueError(f"items must be among {listing(names)}, not {items!r}.")
    return wanted, ""


def _curve_tiles(area: FigureBase, curves: pd.DataFrame, colour: str, title: str) -> None:
    """A tile for each item, all on one Axes, since sixty Axes take seconds to lay out."""
    names, ability = curves.index.unique("item"), curves.index.unique("ability").to_numpy()
    n_columns = min(len(names), 4 if len(names) <= 12 else 6)
    n_rows = -(-len(names) // n_columns)
    few = n_columns <= 4
    resize(area, max(7, 2.5 * n_columns) if few else 11, 1 + n_rows * (2 if few else 1.1))
    ax = area.subplots()
    across, down = 1.1 * np.ptp(ability), 1.35
    lines, bands, frames = [], [], []
    for at, label in enumerate(shortened(names, 26 if few else 24)):
        x, base = ability + across * (at % n_columns), -down * (at // n_columns)
        chance, lower, upper = (
            np.column_stack([x, base + curves.loc[names[at]][column]])
            for column in ("p_right", "lower", "upper")
        )
        lines.append(chance)
        bands.append(np.vstack([lower, upper[::-1]]))
        frames += [[(x[0], base + y), (x[-1], base + y)] for y in (0, 0.5, 1)]
        frames.append([(x.mean(), base), (x.mean(), base + 1)])
        ax.text(x[0], base + 1.04, label, size=9 if few else 8, va="bottom", in_layout=False)
    ax.add_collection(LineCollection(frames, color=PALE, lw=0.7))
    ax.add_collection(PolyCollection(bands, color=colour, alpha=0.25, lw=0))
    ax.add_collection(LineCollection(lines, color=colour))
    for axis, ticks, origins in (
        (ax.xaxis, [-2.0, 0, 2], across * np.arange(n_columns)),
        (ax.yaxis, [0, 0.5, 1], -down * np.arange(n_rows)),
    ):
        axis.set_ticks(
            np.add.outer(origins, ticks).ravel(), [f"{t:g}" for t in ticks] * len(origins)
        )
    ax.set_xlim(ability[0], ability[-1] + across * (n_columns - 1))
    ax.set(ylim=(-down * (n_rows - 1) - 0.02, 1.25), xlabel="Ability", title=title)
    ax.spines[:].set_visible(False)


def _class_marks(classes: pd.Index) -> list[dict]:
    shapes = zip(shortened(classes), cycle("os^Dv<>"), cycle(["white", None]))
    return [{"label": name, "marker": m, "mfc": face, "ls": ""} for name, m, face in shapes]


def _class_profiles(area: FigureBase, curves: pd.DataFrame, colour: str, title: str) -> None:
    names, classes = curves.index.unique("item"), curves.index.unique("class")
    resize(area, 8.5, max(3, 1.4 + 0.09 * len(classes) * len(names)))
    ax, rows, handles = area.subplots(), np.arange(len(names)), []
    shifts = np.linspace(-0.25, 0.25, len(classes) + 2)[1:-1] * (len(classes) - 1) ** 0.5
    for name, shift, mark in zip(classes, shifts, _class_marks(classes), strict=True):
        profile = curves.xs(name, level="class")
        ax.hlines(rows + shift, profile["lower"], profile["upper"], color=colour, alpha=0.5, lw=2)
        handles += ax.plot(profile["p_right"], rows + shift, color=colour, clip_on=False, **mark)
    ax.hlines(rows[1:] - 0.5, 0, 1, color=PALE, lw=0.5)
    ax.set_yticks(rows, shortened(names, 32))
    ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), title=title)
    ax.tick_params(left=False, labeltop=len(names) > 25)
    legend_below(area, handles)


def draw_person_item_map(area: FigureBase, fit: FitRecord, *, color: str | None = None) -> None:
    _person_item_map(area, fit, color or model_colour(fit.name), _MOST_ITEMS)


def draw_map_briefly(area: FigureBase, fit: FitRecord) -> None:
    _person_item_map(area, fit, model_colour(fit.name), _MOST_NAMED_IN_OVERVIEW)


def _person_item_map(area: FigureBase, fit: FitRecord, colour: str, most_named: int) -> None:
    places = fit.tables["item_locations"].sort_values()
    people = fit.tables["persons"].dropna(subset="ability")
    named = len(places) <= most_named
    resize(area, 7.5, max(4.5, 1.3 + 0.145 * len(places) * named))
    left, right = area.subplots(1, 2, sharey=True, width_ratios=[1, 2.2 if named else 1])
    shown = places.clip(-_MAP_EDGE, _MAP_EDGE)
    low = min(shown.min(), people["ability"].min()) - 0.3
    high = max(shown.max(), people["ability"].max()) + 0.3
    bars: dict = {"bins": np.linspace(low, high, 26), "orientation": "horizontal", "ec": "white"}
    left.hist(people["ability"], weights=people.get("count"), color=GREY, **bars)
    left.invert_xaxis()
    left.set(xlabel="People", ylabel="Ability", ylim=(low, high), title="Person-item map")
    left.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    right.set_xlabel("Items, at a 50% chance")
    right.tick_params(left=False)
    if not named:
        right.hist(shown, color=colour, **bars)
        right.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        return
    levels = _spread(shown.to_numpy(), low, high, max(len(shown), 22 if most_named > 20 else 14))
    labels = shortened(places.index, 40 if most_named > 20 else 28)
    for label, place, height in zip(labels, places, levels, strict=True):
        beyond = " (off the scale)" if abs(place) > _MAP_EDGE else ""
        right.text(0.21, height, label + beyond, va="center", size=8, color=INK, in_layout=False)
    leaders = [[(0.03, place), (0.2, height)] for place, height in zip(shown, levels, strict=True)]
    right.add_collection(LineCollection(leaders, color=colour, alpha=0.5, lw=0.7))
    right.plot(np.full(len(shown), 0.03), shown, "o", color=colour, ms=4)
    right.set(xlim=(0, 1), xticks=[])
    right.spines["bottom"].set_visible(False)


def _spread(places: np.ndarray, low: float, high: float, slots: int) -> np.ndarray:
    """Heights as near as can be to the sorted `places`, with a line of text between each two."""
    gap = (high - low) / slots
    steps = gap * np.arange(len(places))
    packed = isotonic_regression(places - steps).x
    return steps + packed.clip(low + gap / 2, None).clip(None, high - gap / 2 - steps[-1])

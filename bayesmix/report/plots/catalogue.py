"""Which plots each result has, and which of them go in a report."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.figure import Figure

from . import bounds, counts, dif, flow, items, misfit, overviews, posteriors, power, shape
from .canvas import render
from .palette import model_colours


@dataclass(frozen=True)
class Plot:
    draw: Callable[..., None]
    caption: str
    applies: Callable[[Any], bool] = lambda result: True
    #: The tables of the record, or of its parts, that it reads.
    needs: tuple[str, ...] = ()
    #: Whether a page shows it after the tables.
    is_detail: bool = False


_SHAPE = "The distribution of ability that fits best with one hump, and the best with two."
_PI_STAR = (
    "π*, the smallest share of people that a model cannot describe. An estimate tends to be too "
    'high, and a figure marked "at least" is a lower bound.'
)
_BOUND = "The share of people that a model cannot describe, at the least. It may be far higher."
_COUNTS = {
    "scores": Plot(
        counts.draw_scores,
        "The number of people with each total score, observed and predicted.",
        overviews.has_scores,
        ("score_distribution",),
    ),
    "cells": Plot(
        counts.draw_cells,
        "Each cell's observed count against its fitted count.",
        overviews.has_cells,
        ("expected_counts",),
    ),
}
_PLOTS: dict[str, dict[str, Plot]] = {
    "comparison": {
        "shape": Plot(shape.draw_shape, _SHAPE, overviews.has_shape),
        "ranking": Plot(
            shape.draw_ranking,
            "How far each model falls behind the best in predicting people left out of its fit.",
            overviews.has_ranking,
        ),
        "lambda": Plot(
            posteriors.draw_lambda,
            "Where the data sit between the models: λ is 0 at the first and 1 at the second.",
            overviews.has_lambda,
        ),
        "pi_star": Plot(overviews.draw_misfit, _PI_STAR, overviews.has_misfit),
        **_COUNTS,
        "flow": Plot(
            flow.draw_flow, "The decision flow, with the path that these data took.", is_detail=True
        ),
    },
    "shape": {"shape": Plot(shape.draw_shape, _SHAPE)},
    "fit": {
        "items": Plot(
            items.draw_items,
            "Each item's chance of a right answer, with 95% bands.",
            overviews.has_items,
            ("item_curves",),
        ),
        **_COUNTS,
        "person_item_map": Plot(
            items.draw_person_item_map,
            "People's abilities, beside the ability that gives an even chance on each item.",
            overviews.has_map,
            ("persons", "item_locations"),
        ),
    },
    "pi_star": {
        "posterior": Plot(
            posteriors.draw_posterior, _PI_STAR, lambda index: index.idata is not None
        ),
        "profile": Plot(
            misfit.draw_profile,
            "G² as more people are set apart. It reaches 0 at the estimate of π*.",
            overviews.has_profile,
            ("profile", "lower_limit"),
        ),
        "decomposition": Plot(
            misfit.draw_decomposition,
            "The table, split into the part that the model describes and the residual.",
        ),
    },
    "pi_star_comparison": {"pi_star": Plot(posteriors.draw_series, _PI_STAR)},
    "pi_star_bound": {
        "bound": Plot(bounds.draw_bounds, _BOUND),
        "involved": Plot(
            bounds.draw_involved,
            "The items that do most to make the model expect people who are not there.",
            lambda bound: bound.at_least >= 0.01,
        ),
    },
    "pi_star_bounds": {"pi_star": Plot(bounds.draw_bounds, _BOUND)},
    "dif": {
        "dif": Plot(
            dif.draw_dif,
            "For each item, the share of people that a model without DIF cannot describe, and "
            "the group that the item favours.",
        ),
        "levels": Plot(
            dif.draw_levels,
            "Each group's share right at each level of total score, for the items ranked worst.",
        ),
    },
    "study": {
        "power": Plot(
            power.draw_power, "How often each verdict is reached, with Monte Carlo errors."
        )
    },
}
# Any other result's overview is its first plot.
_OVERVIEWS: dict[str, Callable[..., None]] = {
    "comparison": overviews.comparison_overview,
    "fit": overviews.fit_overview,
    "pi_star": overviews.pi_star_overview,
}
# The attributes that hold each model's own results, whose plots are passed on.
_PARTS = {
    "comparison": ("fits", "indices", "bounds"),
    "pi_star_comparison": ("indices",),
    "pi_star_bounds": ("bounds",),
}
_IN_REPORT = {"fit": "items", "pi_star": "decomposition", "pi_star_bound": "involved"}


def plot_result(result: Any, kind: str | None = None, **options: Any) -> Figure:
    """Draw one plot of a result, or its overview. Nothing is sampled.

    Parameters
    ----------
    kind
        The plot. An unknown name raises an error that lists those of this result.
    **options
        ``model`` picks one model of a comparison; without it, the plots of a single model show the
        one that won, or else the first. ``"items"`` takes ``items``; it, ``"profile"`` and
        ``"posterior"`` take ``ci_prob``; a study takes ``rule``; the plots of DIF take ``items``.
        Plots of one model take ``color``.
    """
    model = options.pop("model", None) if result.kind in _PARTS else None
    plot, owner = _find(result, kind, model)
    draw = plot.draw
    allowed = list(inspect.signature(draw).parameters)[2:]
    if unknown := [name for name in options if name not in allowed]:
        takes = f"takes {', '.join(allowed)}" if allowed else "takes no options"
        raise TypeError(f"This plot has no option {unknown[0]!r}. It {takes}.")
    return _figure(draw, result, owner, options, in_pyplot=True)


def tables_for(result: Any, kind: str | None, options: dict[str, Any]) -> tuple[str, ...]:
    """What must be worked out before `plot_result` is called with these arguments."""
    return _find(result, kind, options.get("model") if result.kind in _PARTS else None)[0].needs


def report_figures(result: Any) -> Iterator[tuple[Plot, Figure]]:
    """The plots worth showing in a report, with captions. Pyplot does not hold the figures."""
    for plot, owner in _in_report(result):
        if owner is not result:
            plot = replace(plot, caption=f"{plot.caption} Model: {owner.label}.", is_detail=True)
        yield plot, _figure(plot.draw, result, owner, {}, in_pyplot=False)


def tables_of_figures(result: Any) -> set[str]:
    return {table for plot, _ in _in_report(result) for table in plot.needs}


def _in_report(result: Any) -> list[tuple[Plot, Any]]:
    pairs = [(plot, result) for plot in _PLOTS[result.kind].values()]
    for part in _parts(result):
        pairs.append((_PLOTS[part.kind][_IN_REPORT[part.kind]], part))
    return [(plot, owner) for plot, owner in pairs if plot.applies(owner)]


def _figure(
    draw: Callable[..., None], result: Any, owner: Any, options: dict, *, in_pyplot: bool
) -> Figure:
    if owner is not result and "color" in inspect.signature(draw).parameters:
        options = {"color": model_colours(_models(result))[owner.name]} | options
    return render(lambda figure: draw(figure, owner, **options), in_pyplot=in_pyplot)


def _parts(result: Any) -> list[Any]:
    return [part for name in _PARTS.get(result.kind, ()) for part in getattr(result, name).values()]


def _models(result: Any) -> list[str]:
    return list(dict.fromkeys(part.name for part in _parts(result)))


def _find(result: Any, kind: str | None, model: str | None) -> tuple[Plot, Any]:
    """The plot of this `kind`, and the result or part of it to draw."""
    if model is None:
        winner = getattr(result, "verdict", None)
        owners = [result, *sorted(_parts(result), key=lambda part: part.name != winner)]
    elif not (owners := [part for part in _parts(result) if part.name == model]):
        raise ValueError(f"model must be one of {', '.join(_models(result))}, not {model!r}.")
    if kind is None:
        plots = list(_PLOTS[owners[0].kind].values())
        needs = tuple(table for plot in plots for table in plot.needs)
        return Plot(_OVERVIEWS.get(owners[0].kind, plots[0].draw), "", needs=needs), owners[0]
    if kind == "pi_star" and model is not None:
        kind = "bound" if getattr(result, "bounds", None) else "posterior"
    for owner in owners:
        plot = _PLOTS[owner.kind].get(kind)
        if plot is not None and plot.applies(owner):
            return plot, owner
    valid = {
        name: None for one in owners for name, plot in _PLOTS[one.kind].items() if plot.applies(one)
    }
    unsampled = kind in _PLOTS[owners[0].kind] and kind in ("posterior", "pi_star")
    hint = " It needs a posterior of π*, and none was drawn." if unsampled else ""
    raise ValueError(
        f"There is no plot {kind!r} for this {'result' if model is None else 'model'}.{hint} "
        f"Choose from {', '.join(map(repr, valid))}, or leave kind out for the overview."
    )

"""One page for each result, made of its plots."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.figure import FigureBase

from ...results.comparison import ComparisonRecord
from ...results.fit import FitRecord
from ...results.pi_star import PiStarRecord
from .bounds import draw_bounds
from .canvas import resize
from .counts import draw_cells, draw_scores, fits_of
from .flow import draw_flow
from .items import draw_items_briefly, draw_map_briefly
from .lettering import short
from .misfit import decomposition_height, draw_decomposition, draw_profile
from .posteriors import draw_lambda, draw_pi_stars, draw_posterior
from .shape import draw_ranking, draw_shape

type Row = tuple[float, Sequence[Callable[[FigureBase, Any], None]]]

_DEGENERATE = {"unrelated": "no common skill", "all_or_none": "the answers are all-or-none"}


def has_items(fit: FitRecord) -> bool:
    return fit.offers("item_curves")


def has_map(fit: FitRecord) -> bool:
    return fit.offers("item_locations")


def has_scores(result: Any) -> bool:
    return all(fit.offers("score_distribution") for fit in fits_of(result).values())


def has_cells(result: Any) -> bool:
    fits = fits_of(result).values()
    return not has_scores(result) and all(fit.offers("expected_counts") for fit in fits)


def has_shape(result: ComparisonRecord) -> bool:
    return result.shape is not None and not result.shape.is_unrelated


def has_ranking(result: ComparisonRecord) -> bool:
    return result.ranking is not None


def has_lambda(result: ComparisonRecord) -> bool:
    return not (math.isnan(result.lam) or result.degenerate)


def has_profile(index: PiStarRecord) -> bool:
    return index.offers("profile")


def has_misfit(result: ComparisonRecord) -> bool:
    return bool(result.indices or result.bounds)


def draw_misfit(area: FigureBase, result: ComparisonRecord) -> None:
    (draw_bounds if result.bounds else draw_pi_stars)(area, result)


def comparison_overview(area: FigureBase, result: ComparisonRecord) -> None:
    counts = [draw_scores] * has_scores(result) + [draw_cells] * has_cells(result)
    first = [draw_shape] * has_shape(result) + [draw_ranking] * has_ranking(result)
    rows: list[Row] = [
        (3.9, first or [draw_flow]),
        (3.4, [draw_lambda] * has_lambda(result) + counts),
    ]
    if has_misfit(result):
        rows.append((3 if result.indices else 2.2, [draw_misfit]))
    words = {name: short(fit.label, 40) for name, fit in result.fits.items()}
    words |= {"both": "both models are acceptable", "neither": "neither model is acceptable"}
    if result.degenerate:
        words[result.verdict] = _DEGENERATE[result.degenerate]
    borderline = " (borderline)" if result.borderline else ""
    shape = f"Shape: {result.shape.answer}. " if result.shape and has_shape(result) else ""
    _page(area, result, f"{shape}Verdict: {words[result.verdict]}{borderline}", rows)


def fit_overview(area: FigureBase, fit: FitRecord) -> None:
    rows: list[Row] = [(5, [draw_cells] * has_cells(fit))]
    if has_items(fit):
        below = [draw_scores] * has_scores(fit) + [draw_map_briefly] * has_map(fit)
        rows = [(4, [draw_items_briefly]), (3.8, below)]
    _page(area, fit, f"Fit of {short(fit.label, 40)}", rows)


def pi_star_overview(area: FigureBase, index: PiStarRecord) -> None:
    above: list = [draw_posterior] if index.idata is not None else []
    above += [draw_profile] if has_profile(index) else []
    rows: list[Row] = [(3.3, above), (decomposition_height(index), [draw_decomposition])]
    _page(area, index, f"π* of {short(index.label, 40)}", rows)


def _page(area: FigureBase, result: Any, title: str, rows: list[Row]) -> None:
    rows = [row for row in rows if row[1]]
    heights = [height for height, _ in rows]
    resize(area, 11, sum(heights) + 0.4)
    area.suptitle(title, weight="bold")
    grid = area.add_gridspec(len(rows), 2, height_ratios=heights)
    for at, (_, panels) in enumerate(rows):
        for column, draw in enumerate(panels):
            draw(area.add_subfigure(grid[at, column] if len(panels) > 1 else grid[at, :]), result)

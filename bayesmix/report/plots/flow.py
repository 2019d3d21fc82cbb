"""The decision flow, with the path taken."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import FigureBase

from ...results.comparison import ComparisonRecord
from ...results.findings import FitTest
from ...results.flow import decide
from ..text.audience import advice
from ..text.tests import p_clause
from .canvas import resize
from .lettering import shortened
from .palette import GREY, INK, PALE, model_colours

_STEP_X, _BRANCH_X, _CHECK_X, _OUTCOME_X, _END_X = 0.0, 0.225, 0.405, 0.655, 0.85


def draw_flow(area: FigureBase, result: ComparisonRecord) -> None:
    resize(area, 10.5, 4)
    ax = area.subplots()
    first, second = result.fits
    labels = shortened((fit.label for fit in result.fits.values()), 19)
    label = dict(zip(result.fits, labels, strict=True))
    colour = model_colours(result.fits).get(result.verdict, INK)
    outcomes = list(product([True, False], [True, False]))
    decisions = {decide((first, second), *pair) for pair in product(outcomes, outcomes)}
    ends = sorted(decisions, key=lambda decision: decision.path)
    passing = {"A": "both", "B": label[second], "C": label[first], "D": "neither"}
    tested = {"II": [first, second], "III": [second], "IV": [first]}

    def step(title: str, kind: str, names: list[str], reached: bool) -> str:
        tests = getattr(result.flow, kind)
        lines = [label[name] + (f": {_p_value(tests[name])}" * reached) for name in names]
        return "\n".join([title, *lines])

    middle, path = (len(ends) - 1) / 2, tuple(result.path)
    _box(
        ax,
        _STEP_X,
        middle,
        step(advice("I. ") + "Relative fit", "relative", [first, second], True),
        colour,
    )
    for branch in dict.fromkeys(end.path[0] for end in ends):
        rows = [row for row, end in enumerate(ends) if end.path[0] == branch]
        level, lit = float(np.mean(rows)), colour if branch == path[0] else None
        words = advice(f"{branch}: ") + passing[branch[-1]]
        if len(ends[rows[0]].path) == 1:
            _link(ax, (_STEP_X, middle), _BRANCH_X, (_END_X, level), words, lit)
        else:
            _link(ax, (_STEP_X, middle), _BRANCH_X, (_CHECK_X, level), words, lit)
            number = ends[rows[0]].path[1].split("-")[0]
            text = step(
                advice(f"{number}. ") + "Absolute fit", "absolute", tested[number], lit is not None
            )
            _box(ax, _CHECK_X, level, text, lit)
        for row in rows:
            end = ends[row]
            lit = colour if end.path == path else None
            if len(end.path) == 2:
                yes_or_no = {"A": "acceptable", "B": "rejected"}
                answer = (passing if len(rows) > 2 else yes_or_no)[end.path[1][-1]]
                words = advice(f"{end.path[1]}: ") + answer
                _link(ax, (_CHECK_X, level), _OUTCOME_X, (_END_X, row), words, lit)
            _box(ax, _END_X, row, label.get(end.verdict, end.verdict.capitalize()), lit)
    ax.set(xlim=(-0.01, 1.01), ylim=(len(ends) - 0.5, -0.8))
    ax.set_axis_off()
    ax.set_title(
        f"Which fits are acceptable (p > {result.settings['alpha']:g})?"
        + advice(f" Path taken: {', '.join(path)}")
        + " (borderline)" * result.borderline
    )


def _p_value(test: FitTest) -> str:
    return p_clause(test, with_error=False) if test.is_made else "no test"


def _box(ax: Axes, x: float, y: float, text: str, colour: str | None) -> None:
    tint = 0.88 + 0.12 * np.array(to_rgba(colour or "white"))
    frame = {"boxstyle": "round,pad=0.4", "fc": tint, "ec": colour or PALE, "lw": 1.5}
    ax.text(x, y, text, va="center", size=8.5, color=INK if colour else GREY, bbox=frame, zorder=4)


def _link(
    ax: Axes,
    start: tuple[float, float],
    turn: float,
    end: tuple[float, float],
    words: str,
    colour: str | None,
) -> None:
    xs, ys = [start[0] + 0.02, turn, turn, end[0]], [start[1], start[1], end[1], end[1]]
    ax.plot(xs, ys, color=colour or PALE, lw=2.5 if colour else 1.2, zorder=3 if colour else 2)
    ax.text(turn + 0.008, end[1] - 0.08, words, va="bottom", size=8, color=INK if colour else GREY)

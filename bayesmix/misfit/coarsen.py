"""The table on which π* is measured: cells, answer patterns, or categories that a user names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..checks.goodness import PEOPLE_PER_CELL
from ..data.categories import (
    are_patterns,
    describe_categories,
    profile_table,
    require_people,
    without_unused_items,
)
from ..data.responses import MISSING
from ..data.tally import Blocks, Tally
from ..errors import DataError
from ..models.component import Component
from .estimate import Problem

_ALWAYS_SHORT = 5
_MAX_ITEMS = 7  # Beyond 128 cells, sampling takes too long to be the default.


@dataclass(frozen=True)
class Choice:
    """A problem, whether its π* only bounds that of the patterns, and whom and what it covers."""

    problem: Problem
    is_bound: bool
    categories: str
    people: str


def is_too_long(tally: Tally, blocks: Blocks | None) -> bool:
    """Whether no table was named, and the patterns are too many for the people."""
    if blocks is not None or not tally.space.of_items:
        return False
    complete = tally.counts[(tally.events.rows != MISSING).all(axis=1)].sum()
    most = min(_MAX_ITEMS, round(np.log2(max(complete, 1) / PEOPLE_PER_CELL)))
    return len(tally.space.variables) > max(_ALWAYS_SHORT, most)


def choose_problem(
    model: Component, tally: Tally, blocks: Blocks | None, shared_with: Sequence[Component] = ()
) -> Choice:
    """The problem on the given blocks or, without any, on the patterns."""
    if not tally.space.of_items:
        return _checked(Choice(Problem(model, tally), False, "the table's cells", "everyone"))
    if blocks is None:
        blocks = tuple((item,) for item in range(len(tally.space.variables)))
    if (tally.events.rows[:, sum(blocks, ())] == MISSING).any():
        tally.require_unselected("π*, unless categories= names items that everyone answered,")
    table = profile_table(tally, blocks)
    require_people(table)
    is_bound = not are_patterns(blocks, tally.space)
    categories = describe_categories(table.events) if is_bound else "all answer patterns"
    can_shrink = all(each.holds_for_subsets for each in (model, *shared_with))
    problem = Problem(model, without_unused_items(table) if can_shrink else table)
    return _checked(Choice(problem, is_bound, categories, _people(table.n_people, tally.n_people)))


def with_model(choice: Choice, model: Component) -> Choice:
    """The same table, for one of the models that it was chosen to be shared with."""
    return _checked(replace(choice, problem=Problem(model, choice.problem.table)))


def _checked(choice: Choice) -> Choice:
    if choice.problem.df < 1:
        raise DataError(
            f"{choice.problem.model.label} has no degrees of freedom left on {choice.categories}, "
            "so π* would say nothing. Use finer categories or a smaller model."
        )
    return choice


def _people(used: float, everyone: float) -> str:
    if used == everyone:
        return "everyone"
    left_out = f"{everyone - used:,.0f} did not answer all of its items"
    return f"{used:,.0f} of {everyone:,.0f} people; {left_out}"

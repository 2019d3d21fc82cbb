"""The table on which an item model's π* is measured.

With far more patterns than people, π* on patterns says nothing. That of any coarser table is a
lower bound on it, so the task is to find the coarser table that shows the most.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ..checks.goodness import PEOPLE_PER_CELL, power_divergence
from ..checks.m2 import PairMoments
from ..data.categories import (
    are_patterns,
    describe_categories,
    n_categories,
    profile_table,
    require_people,
    without_unused_items,
)
from ..data.responses import MISSING
from ..data.tally import Blocks, Tally, random_parts
from ..engine.map_fit import fit_map
from ..errors import DataError
from ..models.component import Component
from ..progress import stage
from .estimate import Problem

NEVER_COARSENED = 5
_MAX_ITEMS = 7  # Beyond 128 cells, sampling takes longer than the tighter bound is worth.
_CHOOSING_SHARE, _MAX_CHOOSING = 0.3, 5000


@dataclass(frozen=True)
class Choice:
    """A problem, whether its π* only bounds that of the patterns, and whom and what it covers."""

    problem: Problem
    is_bound: bool
    categories: str
    people: str


def choose_problem(
    model: Component,
    tally: Tally,
    blocks: Blocks | None,
    rng: np.random.Generator,
    shared_with: Sequence[Component] = (),
) -> Choice:
    """The problem on the given blocks or, without any, on the most telling ones."""
    if not tally.space.of_items:
        return _checked(Choice(Problem(model, tally), False, "the table's cells", "everyone"))
    if blocks is None or (tally.events.rows[:, sum(blocks, ())] == MISSING).any():
        tally.require_unselected("π*, unless categories= names items that everyone answered,")
    n_items, measured = len(tally.space.variables), tally
    if blocks is None:
        complete = tally.counts[(tally.events.rows != MISSING).all(axis=1)].sum()
        if n_items <= max(NEVER_COARSENED, _items_for(complete)):
            blocks = tuple((item,) for item in range(n_items))
        else:
            # Choosing on other people than those measured keeps luck out of the result.
            stage(f"Choosing a table for π* of {model.label}")
            n_choosing = min(round(_CHOOSING_SHARE * tally.n_people), _MAX_CHOOSING)
            parts = random_parts(tally, [n_choosing], rng)[0]
            choosing, measured = (tally.with_counts(part).occupied() for part in parts)
            blocks = _most_telling(model, choosing, measured.n_people / n_choosing, rng)
    table = profile_table(measured, blocks)
    require_people(table)
    people = _describe_people(table.n_people, measured.n_people, tally.n_people)
    is_bound = not are_patterns(blocks, tally.space)
    categories = describe_categories(table.events) if is_bound else "all answer patterns"
    return _checked(Choice(_problem(model, table, shared_with), is_bound, categories, people))


def with_model(choice: Choice, model: Component) -> Choice:
    """The same table, for one of the models that it was chosen to be shared with."""
    return _checked(replace(choice, problem=Problem(model, choice.problem.table)))


def _problem(model: Component, table: Tally, shared_with: Sequence[Component] = ()) -> Problem:
    can_shrink = all(each.holds_for_subsets for each in (model, *shared_with))
    return Problem(model, without_unused_items(table) if can_shrink else table)


def _checked(choice: Choice) -> Choice:
    if choice.problem.df < 1:
        raise DataError(
            f"{choice.problem.model.label} has no degrees of freedom left on {choice.categories}, "
            "so π* would say nothing. Use finer categories or a smaller model."
        )
    return choice


def _describe_people(used: float, offered: float, everyone: float) -> str:
    if used == everyone:
        return "everyone"
    reasons = {
        f"{everyone - offered:,.0f} were used to choose the items": offered < everyone,
        f"{offered - used:,.0f} did not answer all of its items": used < offered,
    }
    left_out = " and ".join(text for text, applies in reasons.items() if applies)
    return f"{used:,.0f} of {everyone:,.0f} people; {left_out}"


def _items_for(n_people: float) -> int:
    return min(_MAX_ITEMS, round(np.log2(max(n_people, 1) / PEOPLE_PER_CELL)))


def _most_telling(
    model: Component, choosing: Tally, scale: float, rng: np.random.Generator
) -> Blocks:
    """The candidate with the most misfit beyond chance, with a discount for its number of cells."""
    fit = fit_map(model.with_proper_priors(), choosing, rng, min(model.n_starts, 4))
    pairs = PairMoments(fit).correlations()
    position = {name: at for at, name in enumerate(choosing.space.variables)}
    first, second = (pairs.index.get_level_values(level).map(position) for level in (0, 1))
    z = np.zeros((len(position),) * 2)
    spread = np.sqrt(np.maximum(1 - pairs["expected"] ** 2, 1e-12) / pairs["n"])
    z[first, second] = z[second, first] = pairs["residual"] / spread

    def evidence(blocks: Blocks) -> float:
        table = profile_table(choosing, blocks)
        if not table.n_people or (problem := _problem(model, table)).df < 1:
            return -np.inf
        log_q = problem.family.log_q(problem.centre[None])[0]
        # In a thin table G² does not average its df, so measure what chance alone gives.
        chance = table.with_counts(rng.multinomial(round(table.n_people), softmax(log_q), 50))
        excess = power_divergence(table, log_q) - power_divergence(chance, log_q).mean()
        return float((excess + problem.rank) / problem.df**0.25)

    return max(dict.fromkeys(_candidates(z, choosing, scale)), key=evidence)


def _candidates(z: np.ndarray, choosing: Tally, scale: float) -> Iterator[Blocks]:
    """Subsets and profiles of the items whose pairs misfit most."""
    answered = choosing.events.rows != MISSING
    strength = z.sum(axis=1)
    by_slope = np.argsort(strength)
    # Too weak and too strong items alternate, since their contrast is what a model must explain.
    alternating = np.column_stack([by_slope[::-1], by_slope]).ravel()[: len(z)]
    for order in (_worst_clique(z), alternating, np.argsort(-np.sum(z**2, axis=1))):
        items = _asked_together(order, answered, choosing.counts)
        people = [
            scale * choosing.counts[answered[:, items[:n]].all(axis=1)].sum() for n in range(13)
        ]
        sizes = range(min(NEVER_COARSENED, len(items)), min(len(items), _MAX_ITEMS) + 1)
        size = max((n for n in sizes if n <= _items_for(people[n])), default=sizes[0])
        yield tuple((item,) for item in sorted(items[:size]))
        for n_blocks in (5, 4):
            used = sorted(items[: 2 * n_blocks], key=strength.__getitem__)
            pairs = tuple(zip(used[::2], used[1::2], strict=False))
            if len(pairs) == n_blocks and n_categories(pairs) <= 2 ** _items_for(people[len(used)]):
                yield pairs
                break


def _worst_clique(z: np.ndarray) -> np.ndarray:
    order = list(np.unravel_index(np.abs(z).argmax(), z.shape))
    order = list(dict.fromkeys(order))
    while len(order) < len(z):
        misfit = np.sum(z[order] ** 2, axis=0)
        misfit[order] = -1
        order.append(misfit.argmax())
    return np.array(order)


def _asked_together(order: np.ndarray, answered: np.ndarray, counts: np.ndarray) -> list[int]:
    """Items in this order, passing over any that would lose 30% of the people still left."""
    items: list[int] = []
    left = counts
    for share in (0.7, 0.0):
        for item in order.tolist():
            staying = left * answered[:, item]
            wanted = 12 if share else NEVER_COARSENED
            keeps_enough = not items or staying.sum() > share * left.sum()
            if item not in items and len(items) < wanted and keeps_enough:
                items.append(item)
                left = staying
    return items

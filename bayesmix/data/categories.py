"""Score profiles: coarser tables of a long test.

Choose blocks of items, and let a category be the vector of block scores. Blocks of one item give
patterns (eq. 3), one block gives the total score (eq. 4), and items may be left out.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import DataError
from .responses import MISSING
from .tally import Blocks, Events, Space, Tally

type Categories = str | Sequence[str | Sequence[str]]

MAX_CATEGORIES = 4096
_MIN_PEOPLE = 10


def parse_blocks(categories: Categories, space: Space) -> Blocks | None:
    """The blocks that a user asked for, or None for "auto"."""
    if isinstance(categories, str) and categories == "auto":
        return None
    if not space.of_items:
        raise DataError("A count table has its own categories. Leave out categories=.")
    everything = tuple(range(len(space.variables)))
    named = {"scores": (everything,), "patterns": tuple((item,) for item in everything)}
    if isinstance(categories, str):
        if categories not in named:
            raise ValueError(
                f'categories must be "auto", "patterns", "scores" or lists of items, '
                f"not {categories!r}."
            )
        return named[categories]
    names = [[block] if isinstance(block, str) else list(map(str, block)) for block in categories]
    listed = [name for block in names for name in block]
    if unknown := [name for name in listed if name not in space.variables]:
        raise DataError(
            f"categories names {', '.join(unknown)}, not among the items analysed. Those leave out "
            "any that do not vary, or that run against the rest and were not read with keep=."
        )
    if len(set(listed)) < len(listed) or not names or not all(names):
        raise DataError("categories must be lists of items, none empty and with no item twice.")
    return tuple(tuple(map(space.variables.index, block)) for block in names)


def are_patterns(blocks: Blocks, space: Space) -> bool:
    return len(blocks) == len(space.variables)


def n_categories(blocks: Blocks) -> int:
    return math.prod(len(block) + 1 for block in blocks)


def profile_table(tally: Tally, blocks: Blocks) -> Tally:
    """Counts of every score profile, among people who answered all the items in the blocks."""
    if n_categories(blocks) > MAX_CATEGORIES:
        raise DataError(
            f"These categories number more than the limit of {MAX_CATEGORIES:,} (patterns of 12 "
            'items). Use categories="auto", or name fewer items or broader blocks.'
        )
    rows, levels = tally.events.rows, [len(block) + 1 for block in blocks]
    complete = (rows[:, [item for block in blocks for item in block]] != MISSING).all(axis=1)
    scores = tuple(rows[:, block][complete].sum(axis=1, dtype=int) for block in blocks)
    where = np.ravel_multi_index(scores, levels)
    samples = np.atleast_2d(tally.counts)[:, complete]
    counts = np.array([np.bincount(where, sample, math.prod(levels)) for sample in samples], float)
    profiles = np.indices(levels, dtype=np.int16).reshape(len(levels), -1).T
    events = Events(tally.space, profiles, blocks)
    if blocks == tuple((item,) for item in range(rows.shape[1])):
        events = tally.space.cells
    return Tally(events, counts.reshape(*tally.counts.shape[:-1], -1))


def require_people(table: Tally) -> None:
    if table.n_people < _MIN_PEOPLE:
        raise DataError(
            "These categories need people who answered all of their items, and there are only "
            f"{table.n_people:.0f}. Name items that were asked together, with categories=."
        )


def without_unused_items(table: Tally) -> Tally:
    """The same table, in a space of only the items that its blocks use."""
    if table.events.blocks is None:
        return table
    used = [item for block in table.events.blocks for item in block]
    space = Space.from_items([table.space.variables[item] for item in used])
    blocks = tuple(tuple(map(used.index, block)) for block in table.events.blocks)
    events = (
        space.cells if are_patterns(blocks, space) else Events(space, table.events.rows, blocks)
    )
    return Tally(events, table.counts)


def category_labels(events: Events) -> list[str]:
    space = events.space
    if not space.of_items:
        return [
            " | ".join(labels[at] for labels, at in zip(space.labels, row, strict=True))
            for row in events.rows
        ]
    return [("" if events.blocks is None else "-").join(map(str, row)) for row in events.rows]


def describe_categories(events: Events) -> str:
    names = events.space.variables
    if events.blocks is None:
        return f"patterns of {', '.join(names)}"
    if len(events.blocks) == 1 and len(events.blocks[0]) == len(names):
        return "total scores"
    blocks = (" + ".join(names[item] for item in block) for block in events.blocks)
    return f"score profiles of {'; '.join(blocks)}"

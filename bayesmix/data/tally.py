"""The one form that every analysis reads: distinct events, each with its count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import DataError
from .gaps import Selection, find_selection, standing_of_takers
from .limits import check_people_limit
from .responses import MISSING, Responses, has_answer
from .table import Table, are_whole

MAX_LISTED_CELLS = 2**17

type Blocks = tuple[tuple[int, ...], ...]
type Data = Responses | Table


@dataclass(frozen=True)
class Space:
    """All that could be observed: the variables, their categories and any impossible cells."""

    variables: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    of_items: bool = False
    impossible: tuple[int, ...] = ()

    @classmethod
    def from_items(cls, items: Sequence[str]) -> Space:
        return cls(tuple(items), (("0", "1"),) * len(items), of_items=True)

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.labels)

    @cached_property
    def n_cells(self) -> int:
        return math.prod(self.levels) - len(self.impossible)

    @property
    def is_binary(self) -> bool:
        return set(self.levels) == {2} and not self.impossible

    @property
    def possible(self) -> np.ndarray:
        """A mask of the full table: true where a cell can occur."""
        return ~np.isin(np.arange(math.prod(self.levels)), self.impossible).reshape(self.levels)

    @cached_property
    def cells(self) -> Events:
        """Every possible cell, the last variable changing fastest."""
        if self.n_cells > MAX_LISTED_CELLS:
            raise DataError(
                f"This model or method lists every cell, and {len(self.variables)} variables make "
                f"more than its limit of {MAX_LISTED_CELLS:,}. Choose fewer variables."
            )
        rows = np.indices(self.levels).reshape(len(self.levels), -1).T
        rows = np.delete(rows, np.array(self.impossible, dtype=int), axis=0)
        return Events(self, rows.astype(np.int8 if self.is_binary else np.int32, order="C"))

    def locate(self, rows: np.ndarray) -> np.ndarray:
        """The position of each complete row among `cells`."""
        flat = np.ravel_multi_index(tuple(rows.T), self.levels)
        return flat - np.searchsorted(self.impossible, flat)


@dataclass(frozen=True, eq=False)
class Events:
    """Rows of outcomes: cells, answer patterns with gaps or, given `blocks`, score profiles."""

    space: Space
    rows: np.ndarray
    blocks: Blocks | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.rows.min(initial=0) == MISSING)

    @cached_property
    def most_answers(self) -> int:
        """The number of items behind the fullest event."""
        if not self.has_gaps:
            return len(self.space.variables)
        return int((self.rows != MISSING).sum(axis=1, dtype=np.int16).max())

    @property
    def are_cells(self) -> bool:
        return self.blocks is None and not self.has_gaps


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts of events. A matrix of counts holds several samples of the same events."""

    events: Events
    counts: np.ndarray

    @property
    def space(self) -> Space:
        return self.events.space

    @cached_property
    def n_people(self) -> float:
        return float(np.atleast_2d(self.counts)[0].sum())

    @cached_property
    def item_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """For each item, the number of people who got it right, and who answered it."""
        rows = self.events.rows
        answered = np.full(len(self.space.variables), self.n_people)
        if self.events.blocks is not None:  # A block's score is shared among its items.
            right = answered / 2
            for block, total in zip(self.events.blocks, self.counts @ rows, strict=True):
                right[list(block)] = total / len(block)
            return right, answered
        if self.events.has_gaps:
            answered = np.einsum("n,nm->m", self.counts, rows != MISSING)
        return np.einsum("n,nm->m", self.counts, rows == 1), answered

    @property
    def item_means(self) -> np.ndarray:
        """The share right among those who answered, kept off 0 and 1."""
        right, answered = self.item_totals
        return (right + 0.5) / (answered + 1)

    @cached_property
    def selection(self) -> Selection:
        """Whether the gaps go with the answers."""
        if not self.events.has_gaps:
            return Selection()
        return find_selection(self.events.rows, self.counts, self.item_means)

    def start_offsets(self, n_starts: int) -> np.ndarray:
        """How much harder each item is than its share right says, for each start of a fit.

        An adaptive test gets every item about half right, and starts from that alone can stop where
        the items are unrelated. The first start does without.
        """
        offsets = np.zeros((n_starts, len(self.space.variables)))
        if n_starts > 1 and self.selection.distorts_shares:
            offsets[1::2] = standing_of_takers(self.events.rows, self.counts, self.item_means)
        return offsets

    def require_unselected(self, what: str) -> None:
        if self.selection.distorts_shares:
            raise DataError(
                f"{what} would mislead, since which items people answered goes with their other "
                "answers, as on an adaptive test or under a stop rule."
            )

    def with_counts(self, counts: np.ndarray) -> Tally:
        return replace(self, counts=np.asarray(counts, dtype=float))

    def samples(self) -> list[Tally]:
        """Each sample on its own."""
        return [self] if self.counts.ndim == 1 else list(map(self.with_counts, self.counts))

    def occupied(self) -> Tally:
        kept = self.counts > 0
        return Tally(replace(self.events, rows=self.events.rows[kept]), self.counts[kept])

    def on_all_cells(self) -> Tally:
        """The same complete data with a count for every cell, empty ones included."""
        where = self.space.locate(self.events.rows)
        return Tally(self.space.cells, np.bincount(where, self.counts, self.space.n_cells))

    def person_rows(self) -> np.ndarray:
        """For each person, the position of their event."""
        check_people_limit(self.n_people, len(self.space.variables))
        return np.repeat(np.arange(len(self.events)), self.whole_counts("This"))

    @property
    def counts_people(self) -> bool:
        """False for proportions and weights, which say nothing of the sample's size."""
        return are_whole(self.counts)

    def whole_counts(self, task: str) -> np.ndarray:
        if not self.counts_people:
            raise DataError(
                f"{task} needs the number of people in each cell, and the table holds proportions "
                "or weights. Give counts, or the sample size: read_table(..., n=500), or --n 500."
            )
        return np.rint(self.counts).astype(np.int64)


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One position for each distinct row of answers, in a fixed order, and each row's group."""
    planes = [rows > 0] + ([rows < 0] if rows.min(initial=0) < 0 else [])
    packed = np.hstack([np.packbits(plane, axis=1) for plane in planes])
    padded = np.zeros((len(rows), -(-packed.shape[1] // 8) * 8), np.uint8)
    padded[:, : packed.shape[1]] = packed
    words = padded.view(">u8").astype(np.uint64)
    order = np.argsort(words[:, 0]) if words.shape[1] == 1 else np.lexsort(words.T[::-1])
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (words[order[1:]] != words[order[:-1]]).any(axis=1)
    group = np.empty(len(rows), np.intp)
    group[order] = np.cumsum(is_new) - 1
    return order[is_new], group


def tally_answers(space: Space, answers: np.ndarray, counts: np.ndarray | None = None) -> Tally:
    """Count distinct patterns. Rows without any answer carry no information and are left out."""
    first, group = distinct_rows(answers)
    rows, totals = answers[first], np.bincount(group, counts).astype(float)
    kept = (totals > 0) & has_answer(rows)
    return Tally(Events(space, np.ascontiguousarray(rows[kept])), totals[kept])


def as_tally(data: Data) -> Tally:
    if isinstance(data, Table):
        dims = data.counts.dims
        space = Space(
            tuple(map(str, dims)),
            tuple(tuple(map(str, data.counts[dim].values)) for dim in dims),
            impossible=tuple(np.flatnonzero(data.structural_zeros).tolist()),
        )
        return Tally(space.cells, data.counts.values[~data.structural_zeros].astype(float))
    return tally_answers(Space.from_items(data.items), data.answers, data.counts)


def as_table(space: Space, counts: np.ndarray) -> Table:
    """The labelled table with these values in its possible cells."""
    return Table(labelled_cells(space, counts), ~space.possible)


def labelled_cells(space: Space, values: np.ndarray) -> Any:
    """A DataArray with a dimension for each variable, and 0 in any impossible cell."""
    import xarray as xr

    full = np.zeros(math.prod(space.levels))
    full[np.ravel_multi_index(tuple(space.cells.rows.T), space.levels)] = values
    coords = {
        name: list(labels) for name, labels in zip(space.variables, space.labels, strict=True)
    }
    return xr.DataArray(full.reshape(space.levels), coords, space.variables)


def gap_groups(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct set of answered items, as a boolean row, and the set of each event."""
    answered = tally.events.rows != MISSING
    if not tally.events.has_gaps:
        return answered[:1], np.zeros(len(answered), np.intp)
    first, group = distinct_rows(answered.view(np.int8))
    return answered[first], group


def random_parts(
    tally: Tally, sizes: Sequence[int], rng: np.random.Generator, n_divisions: int = 1
) -> np.ndarray:
    """Counts (division, part, event) of the people, dealt into these sizes and a remainder."""
    counts = tally.whole_counts("Splitting the sample")
    method: Any = "count" if tally.n_people < 20 * len(counts) else "marginals"
    parts = np.zeros((n_divisions, len(sizes) + 1, len(counts)), np.int64)
    parts[:, -1] = counts
    for division in parts:
        for at, size in enumerate(sizes):
            division[at] = rng.multivariate_hypergeometric(division[-1], size, method=method)
            division[-1] -= division[at]
    return parts.astype(float)


def random_folds(
    tally: Tally, n_folds: int, rng: np.random.Generator, n_divisions: int = 1
) -> np.ndarray:
    """As `random_parts`, with parts of equal size."""
    sizes = np.diff(np.rint(np.linspace(0, tally.n_people, n_folds + 1)).astype(int))
    return random_parts(tally, list(sizes[:-1]), rng, n_divisions)

"""Validated right/wrong answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError
from .messages import counted, listing, option
from .names import as_list, position_of

MISSING = -1
_REASONS = {
    (True, False): "everyone got it right",
    (False, True): "everyone got it wrong",
    (False, False): "nobody answered it",
}


def has_answer(answers: np.ndarray) -> np.ndarray:
    """Which rows hold at least one answer."""
    return answers.max(axis=1, initial=MISSING) != MISSING


def keying_remedy(items: Sequence[str]) -> str:
    names = list(items) if len(items) <= 8 else ...
    them = "it" if len(items) == 1 else "them"
    return (
        f"Check the key. Turn {them} round with {option('reverse', names)}, or keep {them} "
        f"unchanged with {option('keep', names)}."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """Right/wrong answers, in the user's own row order.

    Attributes
    ----------
    answers
        ``int8`` array with a row for each person or pattern: 1 right, 0 wrong, -1 missing.
    items
        The name of each column of `answers`.
    counts
        How many people each row stands for (``int64``).
    ids
        The label of each row.
    groups
        Columns that describe people and are not items, a row for each row of `answers`.
    set_aside
        Items left out of the analysis, each with the reason.
    notes
        Anything else that reading did or found, in sentences.
    turned
        Items whose right and wrong answers changed places.
    kept
        Items to analyse even if they run against the rest.
    opposed
        Items that an analysis found to run against the rest, whether or not it set them aside.
    """

    answers: np.ndarray
    items: tuple[str, ...]
    counts: np.ndarray
    ids: pd.Index
    groups: pd.DataFrame
    set_aside: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    turned: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    opposed: tuple[str, ...] = ()

    @cached_property
    def n_people(self) -> int:
        """The number of people who gave at least one answer."""
        return int(self.counts[self._answered].sum())

    @property
    def n_items(self) -> int:
        """The number of items."""
        return len(self.items)

    @cached_property
    def n_missing(self) -> int:
        """The number of missing answers among the people counted in `n_people`."""
        if self.answers.min(initial=0) != MISSING:
            return 0
        gaps = (self.answers == MISSING).sum(axis=1, dtype=np.int32)
        return int((gaps * self.counts)[self._answered].sum())

    @property
    def has_gaps(self) -> bool:
        """Whether anyone answered some items and not others."""
        return self.n_missing > 0

    @property
    def _answered(self) -> np.ndarray:
        if self.answers.size and self.answers.min() != MISSING:
            return np.ones(len(self.answers), dtype=bool)
        return has_answer(self.answers)

    def select(self, items: Any) -> Responses:
        """Keep the named items, in the order given."""
        positions = [position_of(name, self.items, "items") for name in as_list(items)]
        if len(set(positions)) < len(positions):
            raise DataError(f"{option('items', ...)} names an item twice. Name each once.")
        names = tuple(self.items[position] for position in positions)
        return replace(self, answers=self.answers.take(positions, axis=1), items=names)

    def take(self, row_indices: Any) -> Responses:
        """Keep the rows at these positions, or where a boolean mask is true."""
        rows = np.arange(len(self.answers))[row_indices].ravel()
        return replace(
            self,
            answers=self.answers[rows],
            counts=self.counts[rows],
            ids=self.ids[rows],
            groups=self.groups.iloc[rows] if len(self.groups) else self.groups,
        )

    def informative(self) -> Responses:
        """Set aside the items that everyone got right, everyone got wrong, or nobody answered.

        Returns
        -------
        Responses
            The other items, with the reasons in `set_aside`; this object if all items vary.
        """
        answers = self.answers if self.counts.all() else self.answers[self.counts > 0]
        # The first few people usually show that every item varies.
        head = answers[:128]
        doubtful = np.flatnonzero(~((head == 1).any(axis=0) & (head == 0).any(axis=0)))
        reasons = {}
        for position in doubtful:
            column = answers[:, position]
            any_right, any_wrong = bool((column == 1).any()), bool((column == 0).any())
            if not (any_right and any_wrong):
                reasons[self.items[position]] = _REASONS[any_right, any_wrong]
        return self.without(reasons)

    def without(self, reasons: dict[str, str]) -> Responses:
        """Set aside these items, each for the reason given."""
        if not reasons:
            return self
        kept = self.select([name for name in self.items if name not in reasons])
        return replace(kept, set_aside=self.set_aside | reasons)

    def require(self, min_items: int = 1, min_people: int = 1) -> None:
        """Raise `DataError`, with the cause and the remedy, if there are too few of either."""
        aside = ""
        if self.set_aside:
            aside = f" Set aside: {self._set_aside_text()}."
        # One person makes every item constant, and then the lack of people is the cause.
        if self.n_people < min_people and (self.n_items >= min_items or self.n_people):
            raise DataError(
                f"This analysis needs at least {counted(min_people, 'person', 'people')} with "
                f"answers, but there {'is' if self.n_people == 1 else 'are'} {self.n_people:,}."
                f"{aside} Add people or, if the rows are patterns, name their counts with "
                f"{option('count', ...)}."
            )
        if self.n_items < min_items:
            others, remedy = "", "Add items that some people got right and some got wrong."
            if self.opposed:
                remedy = keying_remedy(self.opposed)
            if len(self.groups.columns):
                others = f" Not read as items: {listing(self.groups.columns)}."
            raise DataError(
                f"This analysis needs at least {counted(min_items, 'item')}, but there "
                f"{'is' if self.n_items == 1 else 'are'} {self.n_items}.{aside}{others} "
                f"{remedy}"
            )

    def to_frame(self) -> pd.DataFrame:
        """The answers by ID, with NaN for gaps, then the groups and any counts other than 1."""
        answers = self.answers
        if answers.min(initial=0) == MISSING:
            answers = np.where(answers == MISSING, np.float32("nan"), answers)
        frame = pd.DataFrame(answers, index=self.ids, columns=list(self.items))
        extra = [(name, values.array) for name, values in self.groups.items()]
        if (self.counts != 1).any():
            extra.append(("count", self.counts))
        for name, values in extra:
            frame.insert(frame.shape[1], name, values, allow_duplicates=True)
        return frame

    def _set_aside_text(self) -> str:
        return "; ".join(
            f"{listing(name for name, why in self.set_aside.items() if why == reason)} ({reason})"
            for reason in dict.fromkeys(self.set_aside.values())
        )

    def __repr__(self) -> str:
        size = f"{counted(self.n_people, 'person', 'people')}, {counted(self.n_items, 'item')}"
        if self.has_gaps:
            size += f", {counted(self.n_missing, 'missing answer')}"
        lines = [f"Responses: {size}", f"Items: {listing(self.items)}"]
        if len(self.groups.columns):
            lines.append(f"Groups: {listing(self.groups.columns)}")
        if self.set_aside:
            lines.append(f"Set aside: {self._set_aside_text()}")
        return "\n".join([*lines, *self.notes])

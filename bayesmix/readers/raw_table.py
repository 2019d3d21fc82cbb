"""Counts in an array with labelled axes, before they are checked and become a `Table`."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..data.cell_text import spelling
from ..data.messages import listing, option
from ..errors import DataError


@dataclass
class RawTable:
    """Counts, with NaN for a blank cell, and each axis's name and labels."""

    counts: np.ndarray
    names: list[str]
    labels: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def cell(self, mask: np.ndarray) -> str:
        """Name the first cell where the mask is true."""
        position = np.argwhere(mask)[0]
        parts = zip(self.names, self.labels, position, strict=True)
        return ", ".join(f"{name}={labels[i]!r}" for name, labels, i in parts)

    def keep(self, axis: int, positions: list[int]) -> None:
        """Keep these categories of one variable, in this order."""
        self.counts = self.counts.take(positions, axis=axis)
        self.labels[axis] = [self.labels[axis][position] for position in positions]

    def align_square(self, leader: int = 0) -> None:
        """Order variables with the same categories alike, so that the diagonal is right."""
        for axis in range(self.counts.ndim):
            own = [spelling(label) for label in self.labels[axis]]
            for model in (leader, *range(axis)):
                wanted = [spelling(label) for label in self.labels[model]]
                if set(self.labels[axis]) == set(self.labels[model]):
                    order = (
                        pd.Index(self.labels[axis])
                        .get_indexer(pd.Index(self.labels[model]))
                        .tolist()
                    )
                elif len(set(own)) == len(own) and sorted(own) == sorted(wanted):
                    order = pd.Index(own).get_indexer(pd.Index(wanted)).tolist()
                else:
                    continue
                if order != sorted(order):
                    self.keep(axis, order)
                    self.notes.append(
                        f"Put {self.names[axis]!r} in the order of {self.names[model]!r}."
                    )
                self.labels[axis] = list(self.labels[model])
                break

    def drop_last_as_totals(self) -> None:
        """Drop each variable's last category, where it is the sum of the others."""
        axes = self._summed_axes()
        if not axes:
            raise DataError(
                f"No last row or column is the sum of the others, so {option('totals', True)} "
                "does not apply. Correct the totals or leave the option out."
            )
        for axis in axes:
            self.keep(axis, list(range(self.counts.shape[axis] - 1)))
        self.notes.append(f"Left out the totals of {listing(self.names[axis] for axis in axes)}.")

    def may_end_in_totals(self) -> bool:
        """Whether the last row and column both add up the others."""
        return bool(self.counts.ndim == len(self._summed_axes()) > 1 and np.nansum(self.counts))

    def _summed_axes(self) -> list[int]:
        counts = np.nan_to_num(self.counts)
        return [
            axis
            for axis, size in enumerate(counts.shape)
            if size > 2 and (abs(counts.sum(axis) - 2 * counts.take(-1, axis)) < 1e-9).all()
        ]


def default_names(n_variables: int) -> list[str]:
    """Names for variables that have none."""
    usual = ["row", "column", "layer"]
    return [usual[i] if i < 3 else f"variable{i + 1}" for i in range(n_variables)]

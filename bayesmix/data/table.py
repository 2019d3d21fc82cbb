"""A validated count table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..errors import DataError
from .cell_text import spelling
from .messages import counted, listing, option

if TYPE_CHECKING:
    import xarray as xr


def are_whole(counts: np.ndarray) -> bool:
    """Whether these are whole numbers but for rounding error. Tiny weights are not zeros."""
    return bool(np.abs(counts - np.rint(counts)).max() <= 1e-6 * min(1, np.abs(counts).max()))


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Counts cross-classified by any number of variables.

    Attributes
    ----------
    counts
        Float counts, with a dimension for each variable and its labels, as text, in order.
    structural_zeros
        Boolean array of the same shape: true where a cell cannot occur.
    notes
        Anything that reading did or found, in sentences.
    """

    counts: xr.DataArray
    structural_zeros: np.ndarray
    notes: tuple[str, ...] = ()

    @property
    def is_counts(self) -> bool:
        """Whether the cells are whole numbers of people, as intervals need, and not shares."""
        return are_whole(self.counts.to_numpy())

    @property
    def n_people(self) -> float:
        """The sum of the cells: an ``int`` whenever `is_counts` is true."""
        total = float(self.counts.to_numpy().sum())
        return round(total) if self.is_counts else total

    def __repr__(self) -> str:
        size = f"total {self.n_people:g} (not counts)"
        if self.is_counts:
            size = counted(int(self.n_people), "person", "people")
        if self.structural_zeros.any():
            size += f", {counted(int(self.structural_zeros.sum()), 'structural zero')}"
        variables = [f"{dim}: {listing(self.counts[dim].to_numpy())}" for dim in self.counts.dims]
        shape = " x ".join(map(str, self.counts.shape))
        return "\n".join([f"Table: {shape}, {size}", *variables, *self.notes])


def refuse_shifted_diagonal(rows: Sequence[str], columns: Sequence[str]) -> None:
    """The diagonal is taken by position, so a category of both variables must be on it."""
    in_columns = set(map(spelling, columns))
    for row, column in zip(rows, columns, strict=True):
        if spelling(row) != spelling(column) and spelling(row) in in_columns:
            raise DataError(
                f"The diagonal would pair row {row!r} with column {column!r}, though there is a "
                f"column {row!r} too. Give both variables the same categories, with counts of 0 "
                f"where needed, or list the diagonal's cells in {option('structural_zeros', ...)}."
            )

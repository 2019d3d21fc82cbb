"""A validated count table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmix.data.messages import counted, listing

if TYPE_CHECKING:
    import xarray as xr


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

    counts: "xr.DataArray"
    structural_zeros: np.ndarray
    notes: tuple[str, ...] = ()

    @property
    def is_counts(self) -> bool:
        """Whether the cells are whole numbers of people, as intervals need, and not shares."""
        values = self.counts.to_numpy()
        return bool((values == np.round(values)).all())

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

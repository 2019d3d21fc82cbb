"""A validated count table."""

from dataclasses import dataclass

import numpy as np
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

    counts: xr.DataArray
    structural_zeros: np.ndarray
    notes: tuple[str, ...] = ()

"""Differential item functioning, item by item."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
import xarray as xr

from .draws import CLEAR_OF_ZERO
from .findings import Note

RANKED_BY = "mh_chi2"
_ALPHA, _TREND_ALPHA = 0.05, 0.01


def judged(table: pd.DataFrame) -> pd.DataFrame:
    """The table of items with the column ``flagged``, those first, and then by their evidence."""
    # Among many items some limits clear 0 by chance, so a test must agree, or DIF vary by score.
    is_clear = (table["mh_p"] * len(table) < _ALPHA) | (table["uniform_lower"] > CLEAR_OF_ZERO)
    is_clear |= table["trend_p"] * len(table) < _TREND_ALPHA
    size = table["no_dif_lower"].fillna(table["no_dif_estimate"])
    table = table.assign(flagged=is_clear & (size > CLEAR_OF_ZERO))
    return table.sort_values(["flagged", RANKED_BY], ascending=False, kind="stable")


@dataclass(frozen=True, eq=False, repr=False)
class DifRecord:
    """What a screen for DIF found. `reading_notes` and `set_aside` are those of the answers."""

    kind: ClassVar[str] = "dif"

    table: pd.DataFrame
    levels: pd.DataFrame
    idata: xr.DataTree | None
    settings: dict[str, Any]
    reading_notes: tuple[str, ...]
    set_aside: dict[str, str]
    findings: tuple[Note, ...]

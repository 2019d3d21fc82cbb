"""Validated right/wrong answers."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

MISSING = -1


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
    """

    answers: np.ndarray
    items: tuple[str, ...]
    counts: np.ndarray
    ids: pd.Index
    groups: pd.DataFrame
    set_aside: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

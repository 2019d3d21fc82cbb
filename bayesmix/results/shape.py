"""Whether ability has one hump or two."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from ..data.tally import Data

type Answer = Literal["continuum", "classes", "undecided"]


@dataclass(frozen=True)
class HumpFit:
    """The best distribution of ability on one side of the question."""

    log_posterior: float
    valley: float
    upper_share: float
    #: How far apart the two means are, in SDs within a hump.
    separation: float
    guess: float
    slip: float

    @property
    def smaller_share(self) -> float:
        return min(self.upper_share, 1 - self.upper_share)


def one_hump(fits: dict[str, HumpFit]) -> str:
    """The fit that stands for the continuum."""
    return next(side for side in ("flat", "small_group", "continuum") if side in fits)


def lead_of(fits: dict[str, HumpFit]) -> float:
    return fits["classes"].log_posterior - fits[one_hump(fits)].log_posterior


def hump_density(
    separation: np.ndarray | float, share: np.ndarray | float, ability: np.ndarray
) -> np.ndarray:
    """That of a standardised ability. A hump is given an SD of at least 0.05, to be seen."""
    separation, share = np.asarray(separation)[..., None], np.asarray(share)[..., None]
    sd = 1 / np.sqrt(1 + separation**2 * share * (1 - share))
    gap, shown = separation * sd, np.maximum(sd, 0.05)
    low, high = (np.exp(-(((ability + gap * (share - h)) / shown) ** 2) / 2) for h in (0, 1))
    return ((1 - share) * low + share * high) / shown / np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShapeRecord:
    """`fits` has the ``continuum`` and the ``classes``, and may have more.

    A ``small_group`` is too small to be a class. With ``points``, everyone else may be alike. A
    ``tail`` is a class of under 10% that fits like one hump; the ``classes`` are then larger.
    A ``flat`` ability is there if it fits about as well as the classes, or better.
    """

    kind: ClassVar[str] = "shape"

    answer: Answer
    fits: dict[str, HumpFit]
    #: The lead that each answer needs.
    margins: dict[str, float]
    #: Whether the items go together too little for ability to have any shape.
    is_unrelated: bool
    n_people: float
    n_items: int
    data: Data

    @property
    def lead(self) -> float:
        """The log posterior of the classes, less that of one hump with any small group."""
        return lead_of(self.fits)

    @property
    def small_group(self) -> HumpFit | None:
        """A separate group of under 5% of people."""
        return self.fits.get("small_group")

    def density(self) -> pd.DataFrame:
        """The density of ability under each fit."""
        ability = np.linspace(-4, 4, 401)
        shown = {side: fit for side, fit in self.fits.items() if side not in ("tail", "points")}
        columns = {k: hump_density(v.separation, v.upper_share, ability) for k, v in shown.items()}
        if "flat" in columns:
            columns["flat"] = (np.abs(ability) < np.sqrt(3)) / np.sqrt(12)
        return pd.DataFrame(columns, pd.Index(ability, name="ability"))

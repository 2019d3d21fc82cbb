"""Every item's DIF, from the answers to its row of the table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..data.responses import MISSING, Responses
from ..errors import DataError
from ..models.grid import Arrays
from ..progress import showing, stage
from ..results.draws import interval
from ..results.findings import Note, note
from .item_dif import ItemTable, mantel_haenszel, trend_p
from .matching import MIN_LEVELS, matched_scores, pool_levels


@dataclass
class ItemDif:
    """What is known of one item so far. It has no `table` if its levels are too few."""

    row: dict[str, Any]
    levels: pd.DataFrame
    table: ItemTable | None = None
    draws: Arrays = field(default_factory=dict)
    problems: tuple[Note, ...] = ()

    @classmethod
    def of(cls, by_score: np.ndarray) -> ItemDif:
        ranges, counts = pool_levels(by_score)
        row: dict[str, Any] = {f"mh_{name}": v for name, v in mantel_haenszel(by_score).items()}
        row["trend_p"] = trend_p(by_score)
        row |= {"n_people": int(by_score.sum()), "n_levels": len(counts), "residual_level": ""}
        item = cls(row | {"reliable": False}, _levels(ranges, counts))
        if len(counts) < MIN_LEVELS:
            item.problems = (note("few_scores"),)
            return item
        item.table = ItemTable(counts, by_score.sum(axis=(0, 2)))
        item.row |= {f"{name}_estimate": v for name, v in item.table.estimates().items()}
        item.row["odds_ratio"] = item.table.odds_ratio()
        item._place(item.table.residual_by_level())
        return item

    def sample(self, draws: int, chains: int, ci_prob: float, rng: np.random.Generator) -> None:
        if self.table is None:
            return
        self.draws, residual, checks = self.table.sample(draws, chains, rng)
        self.row["reliable"], self.problems = checks.reliable, checks.problems
        for name, values in self.draws.items():
            limits = interval(values, ci_prob, checks.reliable)
            self.row |= {f"{name}_{part}": value for part, value in limits.items()}
        if checks.reliable:
            self._place(residual)

    def _place(self, residual: np.ndarray) -> None:
        self.levels["residual"] = residual
        self.row["residual_level"] = self.levels["residual"].idxmax() if residual.any() else ""


def screen_items(
    responses: Responses,
    codes: np.ndarray,
    sizes: tuple[int, int] | None,
    ci_prob: float,
    rng: np.random.Generator,
) -> dict[str, ItemDif]:
    """`codes` gives each row's group, and `sizes` the draws and chains of any posteriors."""
    scores, found = matched_scores(responses.answers, responses.counts), {}
    for at, stream in enumerate(rng.spawn(responses.n_items)):
        stage("Measuring DIF", f"(item {at + 1} of {responses.n_items})")
        with showing(False, override=True):
            found[responses.items[at]] = item = ItemDif.of(_by_score(responses, at, scores, codes))
            if sizes:
                item.sample(*sizes, ci_prob, stream)
    if not any(item.table for item in found.values()):
        raise DataError(
            "The two groups share too few total scores to be compared on any item. DIF needs "
            "people of both groups, with right and wrong answers, at two or more scores."
        )
    return found


def _by_score(responses: Responses, item: int, scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Counts (score, group, answer) of the people who answered the item."""
    answers, counts = responses.answers[:, item], np.zeros((responses.n_items + 1, 2, 2))
    asked = answers != MISSING
    np.add.at(counts, (scores[asked], codes[asked], answers[asked]), responses.counts[asked])
    return counts


def _levels(ranges: np.ndarray, counts: np.ndarray) -> pd.DataFrame:
    people = counts.sum(axis=2).astype(np.int64)
    columns = {
        "lowest_score": ranges[:, 0],
        "highest_score": ranges[:, 1],
        "n_reference": people[:, 0],
        "n_focal": people[:, 1],
        "right_reference": counts[:, 0, 1] / people[:, 0],
        "right_focal": counts[:, 1, 1] / people[:, 1],
    }
    names = [f"{low}-{high}" if high > low else str(low) for low, high in ranges]
    return pd.DataFrame(columns, pd.Index(names, name="level"))

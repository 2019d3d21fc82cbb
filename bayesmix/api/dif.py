"""Differential item functioning, by the mixture index of fit."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.keying import rest_z
from ..data.messages import counted, listing
from ..data.responses import MISSING, Responses, has_answer
from ..data.tally import as_tally
from ..errors import DataError
from ..inference.posterior import draws_dataset
from ..limits import check_draws
from ..misfit.dif import QUANTITIES, RANKED_BY, ItemTable, judged, mantel_haenszel, trend_p
from ..misfit.matching import MIN_LEVELS, matched_scores, pool_levels
from ..models.component import Arrays
from ..progress import showing, stage
from .dif_groups import NO_GROUP, read_with_group, two_groups
from .dif_result import Dif
from .draws import PI_STAR_DRAWS, interval
from .inputs import (
    MIN_ITEMS_TO_FIT,
    MIN_PEOPLE,
    Seed,
    check_share,
    one_scale,
    settle_seed,
    usable_responses,
    working,
)

_PARTS = ("estimate", "median", "lower", "upper")
_COLUMNS = [
    *(f"{quantity}_{part}" for quantity in QUANTITIES for part in _PARTS),
    *("odds_ratio", "mh_odds_ratio", "mh_chi2", "mh_p", "mh_delta", "trend_p"),
    *("residual_level", "n_people", "n_levels", "reliable", "problem"),
]


def dif(
    data: Any,
    group: Any,
    *,
    reference: Any = None,
    items: Any = None,
    posterior: bool = True,
    ci_prob: float = 0.95,
    draws: int = PI_STAR_DRAWS,
    chains: int = 4,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> Dif:
    """For each item, the share of people whose answers depend on their group, given their score.

    After Rudas and Zwick (1997), this is π* of the table of score, group and answer, under no DIF
    and under one odds ratio for all scores. The score includes the item itself. Neighbouring scores
    are pooled where people are few, as far as that cannot make a difference in ability look like
    DIF. Mantel and Haenszel's test, with its continuity correction, uses the unpooled scores.

    Parameters
    ----------
    data
        Answers: anything that `read_responses` takes.
    group
        The name of a column, or a label for each row. There must be exactly two groups; people
        with a blank are left out.
    reference
        The group that the other is compared with. By default, the larger.
    items
        The columns that make up the test. By default, all the items.
    posterior
        False gives only estimates, which are biased upward, and Mantel and Haenszel's test.
    draws, chains
        The size of each item's posterior sample.
    random_seed
        The same seed gives the same result. Without one, the seed drawn is kept in ``settings``.

    Examples
    --------
    >>> import bayesmix as bm
    >>> params = {"discrimination": 1.5, "difficulty": [-1, -0.5, 0, 0.5, 1]}
    >>> answers = bm.simulate(bm.Rasch(), 600, params=params, random_seed=1)
    >>> result = bm.dif(answers, ["girl", "boy"] * 300, reference="girl", posterior=False)
    >>> result.settings["focal"], len(result.table)
    ('boy', 5)
    """
    check_share("ci_prob", ci_prob)
    check_draws(draws, chains)
    everyone, labels = read_with_group(data, group, items)
    counts = everyone.counts * has_answer(everyone.answers)
    codes, names = two_groups(labels, counts, reference)
    sizes = [int(counts[codes == code].sum()) for code in (0, 1)]
    if min(sizes) < MIN_PEOPLE:
        raise DataError(
            f"DIF needs at least {MIN_PEOPLE} people in each group, and "
            f"{names[np.argmin(sizes)]!r} has {min(sizes)}. Add people, or compare other groups."
        )
    used = (codes != NO_GROUP) & (counts > 0)
    responses, codes = _matchable(everyone.take(used), codes[used]), codes[used]
    scores, seed = matched_scores(responses.answers, responses.counts), settle_seed(random_seed)
    streams = np.random.default_rng(seed).spawn(responses.n_items)

    found: dict[str, _Item] = {}
    with working(progressbar):
        for at, name in enumerate(responses.items):
            stage("Measuring DIF", f"(item {at + 1} of {responses.n_items})")
            with showing(False, override=True):
                found[name] = _Item.of(_by_score(responses, at, scores, codes))
                if posterior:
                    found[name].sample(draws, chains, ci_prob, streams[at])
    if not any(item.table for item in found.values()):
        raise DataError(
            "The two groups share too few total scores to be compared on any item. DIF needs "
            "people of both groups, with right and wrong answers, at two or more scores."
        )

    table = pd.DataFrame([item.row for item in found.values()], list(found), _COLUMNS)
    table = judged(table.rename_axis("item"))
    ranked = {name: found[name] for name in table.index if found[name].table}
    settings = {
        "group": str(labels.name),
        "reference": names[0],
        "focal": names[1],
        "n_reference": sizes[0],
        "n_focal": sizes[1],
        "ranked_by": RANKED_BY,
        "opposed": list(responses.opposed),
        "posterior": bool(posterior),
        "ci_prob": ci_prob,
        "seed": seed,
    }
    levels = pd.concat({name: item.levels for name, item in ranked.items()}, names=["item"])
    notes = _notes(responses, int(counts.sum()) - sum(sizes), table)
    return Dif(table, levels, _tree(ranked) if posterior else None, settings, notes)


def _matchable(responses: Responses, codes: np.ndarray) -> Responses:
    """The answers on which people can be matched by their total score."""
    responses = usable_responses(responses, MIN_ITEMS_TO_FIT)
    groups = [responses.take(codes == code) for code in (0, 1)]
    for group in groups if responses.has_gaps else ():
        as_tally(group).require_unselected("DIF, unless items= names items that everyone answered,")
    # An item that runs against the rest in one group alone is the very thing to be measured.
    is_sound = np.any([rest_z(group.answers, group.counts) > 0 for group in groups], axis=0)
    kept = *responses.kept, *compress(responses.items, is_sound)
    return one_scale(replace(responses, kept=kept), MIN_ITEMS_TO_FIT)


@dataclass
class _Item:
    """What is known of one item so far. It has no `table` if its levels are too few."""

    row: dict[str, Any]
    levels: pd.DataFrame
    table: ItemTable | None = None
    draws: Arrays = field(default_factory=dict)

    @classmethod
    def of(cls, by_score: np.ndarray) -> "_Item":
        ranges, counts = pool_levels(by_score)
        row: dict[str, Any] = {f"mh_{name}": v for name, v in mantel_haenszel(by_score).items()}
        row["trend_p"] = trend_p(by_score)
        row |= {"n_people": int(by_score.sum()), "n_levels": len(counts), "residual_level": ""}
        item = cls(row | {"reliable": False, "problem": ""}, _levels(ranges, counts))
        if len(counts) < MIN_LEVELS:
            item.row["problem"] = "too few scores have both groups and both answers"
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
        self.row |= {"reliable": checks.reliable, "problem": checks.problem}
        for name, values in self.draws.items():
            limits = interval(values, ci_prob, checks.reliable)
            self.row |= {f"{name}_{part}": value for part, value in limits.items()}
        if checks.reliable:
            self._place(residual)

    def _place(self, residual: np.ndarray) -> None:
        self.levels["residual"] = residual
        self.row["residual_level"] = self.levels["residual"].idxmax() if residual.any() else ""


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


def _tree(items: dict[str, _Item]) -> xr.DataTree:
    variables = {
        name: (("item",), np.stack([item.draws[name] for item in items.values()], axis=-1))
        for name in QUANTITIES
    }
    reliable = [item.row["reliable"] for item in items.values()]
    posterior = draws_dataset(variables, {"item": list(items), "reliable": ("item", reliable)})
    problems = (f"{k}: {item.row['problem']}" for k, item in items.items() if item.row["problem"])
    posterior.attrs = {"reliable": int(all(reliable)), "problem": "; ".join(problems)}
    return xr.DataTree.from_dict({"posterior": posterior})


def _notes(responses: Responses, n_ungrouped: int, table: pd.DataFrame) -> tuple[str, ...]:
    notes = list(responses.notes)
    if n_ungrouped:
        notes.append(f"Left out {counted(n_ungrouped, 'person', 'people')} without a group.")
    notes += [f"Set aside {name!r}: {why}." for name, why in responses.set_aside.items()]
    if responses.has_gaps:
        notes.append(
            "People with missing answers are matched on the total that their other answers "
            "predict, and each item's table holds only those who answered it."
        )
    unmeasured = table["n_levels"] < MIN_LEVELS
    if unmeasured.any():
        notes.append(
            f"There is no π* for {listing(table.index[unmeasured])}: too few scores have both "
            "groups and both answers."
        )
    if (failed := (table["problem"] != "") & ~unmeasured).any():
        notes.append(
            f"The posterior failed its checks for {listing(table.index[failed])}, so those figures "
            "are withheld. Try more draws."
        )
    return tuple(notes)

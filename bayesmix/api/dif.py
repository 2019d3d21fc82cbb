"""Differential item functioning, by the mixture index of fit."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.keying import rest_z
from ..data.responses import Responses, has_answer
from ..data.tally import as_tally
from ..errors import DataError
from ..limits import check_draws, check_share
from ..misfit.dif_screen import ItemDif, screen_items
from ..misfit.index_posterior import PI_STAR_DRAWS
from ..misfit.item_dif import QUANTITIES
from ..report.text.notes import problem
from ..results.dif import RANKED_BY, judged
from ..results.findings import note
from .dif_groups import NO_GROUP, read_with_group, two_groups
from .dif_result import Dif
from .inputs import (
    MIN_ITEMS_TO_FIT,
    MIN_PEOPLE,
    Seed,
    one_scale,
    settle_seed,
    usable_responses,
    working,
)
from .trees import draws_dataset, problem_attrs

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
    seed, size = settle_seed(random_seed), (draws, chains) if posterior else None
    with working(progressbar):
        found = screen_items(responses, codes, size, ci_prob, np.random.default_rng(seed))
    rows = [item.row | {"problem": problem(item.problems)} for item in found.values()]
    table = pd.DataFrame(rows, list(found), _COLUMNS)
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
    findings = _findings(responses, int(counts.sum()) - sum(sizes), found)
    idata = _tree(ranked) if posterior else None
    return Dif(table, levels, idata, settings, responses.notes, responses.set_aside, findings)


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


def _tree(items: dict[str, ItemDif]) -> xr.DataTree:
    variables = {
        name: (("item",), np.stack([item.draws[name] for item in items.values()], axis=-1))
        for name in QUANTITIES
    }
    reliable = [item.row["reliable"] for item in items.values()]
    posterior = draws_dataset(variables, {"item": list(items), "reliable": ("item", reliable)})
    posterior.attrs = problem_attrs({name: item.problems for name, item in items.items()})
    return xr.DataTree.from_dict({"posterior": posterior})


def _findings(responses: Responses, n_ungrouped: int, found: dict[str, ItemDif]) -> tuple:
    unmeasured = [name for name, item in found.items() if not item.table]
    failed = [name for name, item in found.items() if item.table and item.problems]
    candidates = [
        (note("ungrouped", count=n_ungrouped), n_ungrouped),
        (note("equated_scores"), responses.has_gaps),
        (note("unmeasured_items", items=unmeasured), unmeasured),
        (note("withheld_items", items=failed), failed),
    ]
    return tuple(finding for finding, applies in candidates if applies)

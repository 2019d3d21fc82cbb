"""Does DIF find a planted item, and leave clean ones alone, when the groups differ in ability?"""

from functools import partial

import numpy as np
from scipy.special import expit

import bayesmix as bm
from bayesmix.results.draws import CLEAR_OF_ZERO

from .settings import percent, show

N_ITEMS, PLANTED = 20, 5
REPLICATES = 4  # Every item of a data set is sampled, so one takes about 45 s.
# People, the focal group's share, and how far its mean ability is below the other's.
DESIGNS = [(1000, 0.3, 0.5), (4000, 0.5, 1.0)]


def two_groups(n_people, focal_share, gap, shift, rng, n_items=N_ITEMS):
    """Rasch answers and group labels. One item is `shift` logits harder for the focal group."""
    is_focal = np.arange(n_people) < focal_share * n_people
    ability = rng.normal(size=n_people) - gap * is_focal
    logits = ability[:, None] - np.linspace(-1.5, 1.5, n_items)
    logits[is_focal, PLANTED] -= shift
    answers = (rng.random(logits.shape) < expit(logits)).astype(int)
    return answers, np.where(is_focal, "focal", "reference")


def analyse(focal_share, gap, n_people, seed):
    rng = np.random.default_rng(seed)
    answers, group = two_groups(n_people, focal_share, gap, 0.8, rng)
    table = bm.dif(answers, group, reference="reference", random_seed=rng).table
    table = table.assign(is_planted=table.index == f"item{PLANTED + 1}", place=range(len(table)))
    return table[["is_planted", "place", "no_dif_lower", "mh_p", "reliable"]].to_dict("records")


def run(settings):
    rows = []
    for n_people, focal_share, gap in DESIGNS:
        each = partial(analyse, focal_share, gap)
        found = settings.run(f"dif {n_people} {focal_share} {gap}", each, [n_people], REPLICATES)
        items = found[found["error"] == ""].astype({"is_planted": bool, "reliable": bool})
        planted, clean = items[items["is_planted"]], items[~items["is_planted"]]
        rows.append(
            {
                "People": n_people,
                "Focal share": focal_share,
                "Gap in ability": gap,
                "Data sets": len(planted),
                "Planted item first": percent(planted["place"] == 0),
                f"Clean: lower limit under {CLEAR_OF_ZERO}": percent(
                    clean["no_dif_lower"] < CLEAR_OF_ZERO
                ),
                "Clean: Mantel-Haenszel p over 0.05": percent(clean["mh_p"] > 0.05),
                "Withheld": percent(~items["reliable"]),
                "Failed": len(found) - len(items),
            }
        )
    show(f"DIF on {N_ITEMS} items, one of them 0.8 logits harder for the focal group, %", rows)

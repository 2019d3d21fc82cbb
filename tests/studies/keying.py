"""How often an item is said to run against the rest, with and without one that does."""

from functools import partial

import numpy as np

import bayesmix as bm
from bayesmix.api.inputs import one_scale

from .designs import lsm, lsm_c, rasch, rasch_a, rasch_b, two_pl
from .settings import percent, show


def designs():
    yield "A, 5 items", rasch_a(5), 300
    yield "B, 8 items", rasch_b(8), 300
    yield "B, 12 items", rasch_b(12), 28
    yield "B, 30 items, 30% blank", rasch_b(30, missing=0.3), 200
    yield "C, 5 items", lsm_c(5), 100
    yield "Rare symptoms, 15 items", rasch(1.5, np.linspace(1, 3, 15)), 200
    yield "Very easy to very hard, 40 items", rasch(1, np.linspace(-5, 5, 40)), 100
    half_noise = two_pl([1.5] * 6 + [1e-6] * 6, [0] * 6 + list(np.linspace(-3e6, 3e6, 6)))
    yield "Half of 12 items are noise", half_noise, 500
    yield "Unrelated, 10 items", lsm(*[np.linspace(0.1, 0.9, 10)] * 2), 200


def analyse(truth, n_people, seed):
    clean = truth.simulate(n_people, random_seed=np.random.default_rng(seed))
    turned = clean.items[2 * clean.n_items // 5]
    named = [
        one_scale(data, 3).opposed for data in (clean, bm.read_responses(clean, reverse=turned))
    ]
    return [{"clean": bool(named[0]), "found": named[1] == (turned,)}]


def run(settings):
    rows = []
    for name, truth, size in designs():
        found = settings.run(f"keying {name}", partial(analyse, truth), [size], 2000).dropna()
        rates = {
            "Clean: an item named": found["clean"],
            "Reversed item, and no other": found["found"],
        }
        rows.append({"Design": name, "People": size} | {k: percent(v) for k, v in rates.items()})
    show("Items that run against the rest, %", rows)

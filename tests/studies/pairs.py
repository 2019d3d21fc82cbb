"""Is the z of an item pair standard normal when the model is true?"""

from functools import partial

import numpy as np

import bayesmix as bm

from .designs import lsm, lsm_c, lsm_d, rasch_a, rasch_b, two_pl
from .settings import percent, show


def designs():
    yield "Rasch, 5 items", rasch_a(5), 1000
    yield "Rasch, 4 items", rasch_b(4), 100
    yield "Rasch, 20 items", rasch_b(20), 500
    yield "Rasch, 12 items, 20% blank", rasch_b(12, missing=0.2), 500
    yield "Rasch, 12 items", rasch_b(12), 28
    yield "2PL, 6 items", two_pl([0.6, 1, 1.4, 1.8, 2.4, 3], np.linspace(-1, 1, 6)), 1000
    yield "LSM, 4 items", lsm_c(4), 500
    yield "Weak LSM, 15 items", lsm_d(15), 500
    yield "Accurate tests, 4 items", lsm([0.03, 0.04, 0.01, 0.08], [0.99, 0.57, 0.91, 0.99]), 428


def analyse(truth, n_people, seed):
    data = truth.simulate(n_people, random_seed=np.random.default_rng(seed))
    return [{"z": z} for z in bm.fit(data, truth.model).item_pairs()["z"]]


def run(settings):
    rows = []
    for name, truth, size in designs():
        z = settings.run(f"pairs {name} {size}", partial(analyse, truth), [size], 300)["z"].dropna()
        rates = {f"Beyond {limit}, %": percent(z.abs() > limit) for limit in (1.96, 2.58)}
        moments = {"Mean": f"{z.mean():z.2f}", "SD": f"{z.std():.2f}"}
        rows.append({"Truth": name, "People": size} | moments | rates)
    show("The z of item pairs under the true model", rows)

"""Verdicts near the limits that both models share, and on tests with more items than people."""

from functools import partial

import numpy as np

from ..quick import verdict_only
from .designs import lsm, lsm_d, rasch
from .settings import percent, show


def mastery(error, n_items):
    return lsm([error] * n_items, [1 - error] * n_items)


def designs():
    """Name, population, people and data sets."""
    yield "LSM without errors, 10 items", mastery(0, 10), 100, 100
    yield "LSM without errors, 4 items", mastery(0, 4), 1000, 100
    yield "LSM, 0.3% errors, 8 items", mastery(0.003, 8), 150, 200
    yield "LSM, 2% errors, 12 items", mastery(0.02, 12), 30, 200
    yield "Rasch, slope 6, 8 items", rasch(6, np.linspace(-1, 1, 8)), 100, 200
    yield "Unrelated, 5 items", lsm(*[np.linspace(0.3, 0.7, 5)] * 2), 300, 400
    yield "Unrelated, 12 items", lsm(*[np.linspace(0.2, 0.8, 12)] * 2), 60, 200
    yield "Rasch, 200 items", rasch(1, np.linspace(-2, 2, 200)), 30, 100
    yield "D, 200 items", lsm_d(200), 30, 100


def analyse(truth, n_people, seed):
    rng = np.random.default_rng(seed)
    result = verdict_only(truth.simulate(n_people, random_seed=rng), random_seed=rng, shape=True)
    favours_rasch = result.verdict == "rasch" and not result.degenerate
    is_continuum = result.shape.answer == "continuum" and not result.degenerate
    return [{"verdict": result.verdict, "continuum": favours_rasch or is_continuum}]


def run(settings):
    rows = []
    for name, truth, size, n_sets in designs():
        found = settings.run(f"limits {name}", partial(analyse, truth), [size], n_sets)
        done = found.dropna()
        rates = {
            name: percent(done["verdict"] == name) for name in ("rasch", "lsm", "both", "neither")
        }
        rates |= {
            "Said to favour Rasch or a continuum": percent(done["continuum"]),
            "Failed": len(found) - len(done),
        }
        rows.append({"Truth": name, "People": size, "Data sets": n_sets} | rates)
    show("Verdicts at the limits, %", rows)

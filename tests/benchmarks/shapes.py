"""Time of data with few people and many items, or few answers a person.

python -m tests.benchmarks.shapes
"""

import time

import numpy as np

import bayesmix as bm

from ..studies.designs import lsm_d, rasch

SEEDS = range(3)
SHAPES = [(20_000, 40), (40, 300), (40, 500), (40, 1000), (40, 2000)]


def continuum(n_items):
    return rasch(1.2, np.linspace(-2, 2, n_items))


def seconds(function, data, **options):
    began = time.perf_counter()
    function(data, random_seed=0, progressbar=False, **options)
    return time.perf_counter() - began


def main():
    bm.compare(lsm_d(15).simulate(200, random_seed=0), posterior=False, random_seed=0)
    print(
        "| People × items | Verdict, Rasch true | LSM true | With shape and ranking, Rasch true |"
    )
    print("|---|---|---|---|")
    for n_people, n_items in SHAPES:
        cells = []
        for truth, more in (continuum, False), (lsm_d, False), (continuum, True):
            seeds = SEEDS if n_items < 1000 else SEEDS[:1]
            samples = (truth(n_items).simulate(n_people, random_seed=seed) for seed in seeds)
            options = {"posterior": False, "shape": more, "ranking": more}
            cells.append(f"{np.median([seconds(bm.compare, d, **options) for d in samples]):.2g} s")
        print(f"| {n_people:,} × {n_items:,} |", " | ".join(cells), "|", flush=True)
    for n_people in 5000, 100_000:
        answers = continuum(400).simulate(n_people, random_seed=0).answers.astype(np.float32)
        unasked = np.random.default_rng(0).permuted(
            np.tile(np.arange(400) >= 10, (n_people, 1)), axis=1
        )
        answers[unasked] = np.nan
        print(
            f"Rasch fit, {n_people:,} people with 10 of 400 items: {seconds(bm.fit, answers):.2g} s"
        )


if __name__ == "__main__":
    main()

"""Time and memory of every public function as people and items grow.

python -m tests.benchmarks.wide
"""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

import bayesmix as bm
from bayesmix.report.plots import to_png

SIZES = [(3000, 20), (30_000, 20), (3000, 40)]
QUIET = {"random_seed": 0, "progressbar": False}


def tasks(n_people, n_items, folder):
    """Pairs of a name and a function, in an order in which each may use earlier results."""
    params = {"discrimination": 1.1, "difficulty": np.linspace(-1.3, 1.6, n_items)}
    data, gappy = (
        bm.simulate(bm.Rasch(), n_people, params=params, missing=share, random_seed=3)
        for share in (0, 0.1)
    )
    short, kept = data.select(data.items[: n_items // 4]), {}
    data.to_frame().to_csv(folder / "answers.csv", index=False)
    side = n_items // 4
    shares = np.random.default_rng(0).dirichlet(np.full(side**2, 8))
    table = bm.read_table(np.random.default_rng(1).multinomial(n_people, shares).reshape(side, -1))

    def keep(name, compute):
        return lambda: kept.update({name: compute()})

    def verdict(answers, **options):
        return lambda: bm.compare(answers, posterior=False, **QUIET, **options)

    return {
        "Read a CSV file": lambda: bm.read_responses(folder / "answers.csv"),
        "Fit Rasch": keep("fit", lambda: bm.fit(data, **QUIET)),
        "Fit Rasch, 10% missing": lambda: bm.fit(gappy, **QUIET),
        "Fit the LSM": lambda: bm.fit(data, bm.LSM(), **QUIET),
        "Fit the 2PL": lambda: bm.fit(data, bm.TwoPL(), **QUIET),
        "Fit three classes": lambda: bm.fit(data, bm.LatentClass(3), **QUIET),
        "M2": lambda: kept["fit"].goodness_of_fit(),
        "Persons and items": lambda: (kept["fit"].persons(), kept["fit"].items()),
        "Sample Rasch": keep("draws", lambda: kept["fit"].sample(log_likelihood=False, **QUIET)),
        "Verdict": keep("result", verdict(data)),
        "Verdict, 10% missing": verdict(gappy),
        "Joint, a quarter of the items": verdict(short, method="joint"),
        "Alternating, likewise": verdict(short, method="alternating"),
        "LOO, likewise": lambda: bm.fit(short, **QUIET).loo(random_seed=0),
        "DIF estimates": lambda: bm.dif(data, np.arange(n_people) % 2, posterior=False, **QUIET),
        "π* of a table, a quarter of the items square": keep(
            "index", lambda: bm.pi_star(table, bm.Independence(), **QUIET)
        ),
        "Its limits": lambda: (kept["index"].lower_limit(), kept["index"].jackknife()),
        "Its posterior": lambda: kept["index"].sample(**QUIET),
        "Overview plot": lambda: to_png(kept["result"].plot()),
        "Report": lambda: kept["result"].to_html(folder / "report.html"),
        "Save": lambda: kept["result"].save(folder / "result.nc"),
        "Load": lambda: bm.load(folder / "result.nc"),
    }


def measure(function):
    """Seconds, and the most megabytes by which the process grew."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    began = time.perf_counter()
    try:
        function()
    finally:
        done.set()
    return f"{time.perf_counter() - began:.2g} s, {(max(sizes) - sizes[0]) / 2**20:.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # The first, small column pays for loading compiled code.
        columns = [
            {name: measure(task) for name, task in tasks(*size, Path(folder)).items()}
            for size in [(300, 20), *SIZES]
        ]
    print("| Task | 300 × 20, first call |", " | ".join(f"{n:,} × {m}" for n, m in SIZES), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")

"""Verdicts when the gaps follow the answers, and when a few ordinary gaps go with ability."""

from functools import partial

import numpy as np
import pandas as pd

from ..quick import verdict_only
from . import gaps
from .settings import percent, show

# How items are left out, people and items.
DESIGNS = {
    "Adaptive, 8 items, no randomness": (gaps.adaptive, 600, 40),
    "Adaptive, 8 items, one of the best 5": (partial(gaps.adaptive, choices=5), 600, 40),
    "Adaptive, 8 items, 3,000 people": (gaps.adaptive, 3000, 40),
    "Adaptive, 12 items": (partial(gaps.adaptive, length=12, choices=2), 300, 30),
    "Adaptive, 20 items of a large bank": (partial(gaps.adaptive, length=20, choices=9), 200, 150),
    "Two-stage": (gaps.two_stage, 400, 18),
    "Stop after 3 wrong": (gaps.stop_rule, 800, 16),
    "Stop after 3 wrong, one class": (gaps.stop_rule, 40, 15),
    "Stop after 2 wrong": (partial(gaps.stop_rule, run=2), 1000, 7),
    "Stop after 5 wrong": (partial(gaps.stop_rule, run=5), 700, 7),
    "10% do not reach the end": (gaps.not_reached, 1500, 12),
    "4% skipped": (gaps.skipped, 2000, 7),
}


def analyse(truth, leave_out, n_items, n_people, seed):
    rng = np.random.default_rng(seed)
    answers = leave_out(gaps.full_answers(truth, n_people, n_items, rng), rng)
    result = verdict_only(answers, random_seed=rng)
    lost = bool(result.fits["rasch"].data.opposed)
    return [{"verdict": result.verdict, "simulated": "replicates" in result.tests, "lost": lost}]


def run(settings):
    rows, everything = [], []
    for name, (leave_out, n_people, n_items) in DESIGNS.items():
        row, runs = {"Gaps": name, "People × items": f"{n_people:,} × {n_items}"}, []
        for truth, other, label in ("rasch", "lsm", "Rasch"), ("lsm", "rasch", "LSM"):
            each = partial(analyse, truth, leave_out, n_items)
            runs.append(settings.run(f"selection {name} {truth}", each, [n_people], 100))
            verdicts = runs[-1]["verdict"].dropna()
            rejected = (percent(~verdicts.isin([model, "both"])) for model in (truth, other))
            row[f"{label} true"] = " / ".join(rejected)
        everything.append(found := pd.concat(runs))
        counts = {"Simulated": percent(found["simulated"].dropna())}
        rows.append(row | counts | {"Failed": (found["error"] != "").sum()})
    show("True model rejected / other model rejected, %", rows)
    lost = pd.concat(everything)["lost"].dropna()
    show("Clean data sets with such gaps", [{"Sets": len(lost), "An item named, %": percent(lost)}])

"""How often the shape is right, on populations that follow neither model."""

import zlib
from functools import partial

import numpy as np
import pandas as pd

import bayesmix as bm

from . import gaps
from .populations import CLASSES, CONTINUA, POPULATIONS, TRUTH
from .settings import percent, show


def complete(answers, rng):
    return answers


def scattered(answers, rng):
    return np.where(rng.random(answers.shape) < 0.2, np.nan, answers)


# People, items, gaps, and data sets from each population.
DESIGNS = [
    (1000, 20, complete, 30),
    (500, 10, complete, 100),
    (1000, 6, complete, 20),
    (150, 8, complete, 20),
    (30, 20, complete, 20),
    (30, 4, complete, 20),
    (1000, 21, gaps.booklets, 6),
    (1000, 20, scattered, 6),
    (50_000, 20, complete, 10),
    (50_000, 6, complete, 6),
]


def analyse(n_items, leave_out, n_people, seed):
    rows = []
    for name, population in POPULATIONS.items():
        rng = np.random.default_rng([zlib.crc32(name.encode()), *seed.generate_state(2)])
        try:
            shape = bm.shape(leave_out(population(n_people, n_items, rng), rng))
            rows.append(
                {"population": name, "answer": shape.answer, "group": bool(shape.small_group)}
            )
        except bm.BayesmixError:  # Too few of the items vary, or no start converged.
            rows.append({"population": name, "answer": "failed", "group": False})
    return rows


def run(settings):
    parts = {}
    for n_people, n_items, leave_out, n_sets in DESIGNS:
        name = f"{n_people:,} × {n_items}" + f", {leave_out.__name__}" * (leave_out is not complete)
        parts[name] = settings.run(
            f"humps {name}", partial(analyse, n_items, leave_out), [n_people], n_sets
        )
    table = pd.concat(parts, names=["design"]).reset_index("design")
    table["right"] = table["answer"] == table["population"].map(TRUTH)
    table["wrong"] = table["answer"].isin(["continuum", "classes"]) & ~table["right"]
    rows = []
    for design, own in table.groupby("design", sort=False):
        is_first = own["population"].isin(list(CONTINUA | CLASSES))
        worst = own.groupby("population")["wrong"].mean()
        rows.append(
            {
                "People × items": design,
                "Data sets": len(own),
                "First 13": _rates(own[is_first]),
                "Further 13": _rates(own[~is_first]),
                "All": _rates(own),
                "Most often wrong": f"{worst.idxmax()}, {100 * worst.max():.0f}"
                * bool(worst.max()),
                "Small group": percent(own["group"]),
                "Failed": (own["answer"] == "failed").sum(),
            }
        )
    show("Shape: right / wrong, %", rows)
    shown = table[table["design"].isin(list(parts)[:4])].groupby(
        ["population", "design"], sort=False
    )
    rates = shown.apply(_rates, 0).unstack(sort=False)
    show(
        "By population",
        [{"Population": k, "Truth": TRUTH[k], **row} for k, row in rates.iterrows()],
    )


def _rates(rows, digits=1):
    return " / ".join(f"{100 * rows[name].mean():.{digits}f}" for name in ("right", "wrong"))

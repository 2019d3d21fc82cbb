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
    (500, 10, complete, 40),
    (1000, 6, complete, 20),
    (150, 8, complete, 20),
    (30, 20, complete, 20),
    (30, 4, complete, 20),
    (1000, 21, gaps.booklets, 6),
    (1000, 20, scattered, 6),
    (50_000, 20, complete, 3),
    (50_000, 6, complete, 6),
]


# Those most often wrong above, whose rates need more data sets.
HARDEST = [("uniform ability", 500, 10, 300), ("DINA on three skills", 50_000, 20, 40)]


def analyse(n_items, leave_out, n_people, seed, names=POPULATIONS):
    rows = []
    for name, population in zip(names, map(POPULATIONS.get, names), strict=True):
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
    table = _judged(pd.concat(parts, names=["design"]).reset_index("design"))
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
    rows = []
    for name, n_people, n_items, n_sets in HARDEST:
        each = partial(analyse, n_items, complete, names=[name])
        found = _judged(settings.run(f"hardest {name}", each, [n_people], n_sets))
        size = {"People × items": f"{n_people:,} × {n_items}", "Data sets": len(found)}
        rows.append({"Population": name} | size | {"Right / wrong": _rates(found)})
    show("The hardest, on further data sets", rows)


def _judged(table):
    is_right = table["answer"] == table["population"].map(TRUTH)
    is_decided = table["answer"].isin(["continuum", "classes"])
    return table.assign(right=is_right, wrong=is_decided & ~is_right)


def _rates(rows, digits=1):
    return " / ".join(f"{100 * rows[name].mean():.{digits}f}" for name in ("right", "wrong"))

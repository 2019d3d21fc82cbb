"""How much another seed changes the verdict and λ, on the same data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import bayesmix as bm
from bayesmix.api.study_replicate import Replicate
from bayesmix.data.tally import as_tally

from .settings import percent, show
from .verdicts import designs


@dataclass(frozen=True)
class Twice:
    truth: bm.Population

    def __call__(self, size, seed):
        data_rng, *rngs = np.random.default_rng(seed).spawn(3)
        tally = as_tally(self.truth.simulate(size, random_seed=data_rng).informative())
        analysis = Replicate(self.truth, bm.GeometricMixture(), (), 0.05, ("lam",), 0.95)
        first, second = (analysis.analyse(tally, "bootstrap", rng) for rng in rngs)
        changed = first["verdict"] != second["verdict"]
        return [
            {
                "changed": changed,
                "unflagged": changed and not (first["borderline"] or second["borderline"]),
                "shift": abs(first["lam_median"] - second["lam_median"]),
            }
        ]


def run(settings):
    runs = (
        settings.run(f"seeds {name} {n}", Twice(truth), [n], 25) for name, truth, n in designs()
    )
    rows = pd.concat(runs)
    done = rows[rows["error"] == ""]
    figures = {
        "Data sets": len(done),
        "Failed": len(rows) - len(done),
        "Verdict changed, %": percent(done["changed"]),
        "... and neither was called borderline, %": percent(done["unflagged"]),
        "Mean change in λ": f"{done['shift'].mean():.3f}",
        "Largest": f"{done['shift'].max():.3f}",
    }
    show("Another seed", [figures])

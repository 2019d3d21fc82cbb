"""Size and power on 30 items, complete and with gaps."""

from dataclasses import dataclass

import numpy as np

import bayesmix as bm
from bayesmix.data.tally import as_tally
from bayesmix.selection.evidence import gather_evidence

from .designs import lsm_d, rasch
from .settings import percent, show

DIFFICULTY = np.linspace(-1.5, 1.5, 30)


@dataclass(frozen=True)
class Verdict:
    truth: bm.Population

    def __call__(self, size, seed):
        rng = np.random.default_rng(seed)
        tally = as_tally(self.truth.simulate(size, random_seed=rng))
        evidence = gather_evidence(
            tally, bm.GeometricMixture(), method="bootstrap", alpha=0.05, rng=rng
        )
        tests = evidence.flow.by_kind
        rejected = {f"{kind} {name}": test.rejects(0.05) for (kind, name), test in tests.items()}
        return [{"verdict": evidence.flow.decision.verdict, **rejected}]


def run(settings):
    table = []
    for missing in (0.0, 0.1):
        for truth in (rasch(1.0, DIFFICULTY, missing=missing), lsm_d(30, missing=missing)):
            true = truth.model.name
            rows = settings.run(f"long {true} {missing}", Verdict(truth), [1000], 200)
            table.append(
                {
                    "Truth": truth.model.label,
                    "Blank": f"{missing:.0%}",
                    "Relative test rejects it": percent(rows[f"relative {true}"]),
                    "Absolute test rejects it": percent(rows[f"absolute {true}"]),
                    "Other model rejected": percent(rows["verdict"].isin([true, "neither"])),
                    "Failed": (rows["error"] != "").sum(),
                }
            )
    show("30 items and 1,000 people, %", table)

"""Size and power on 30 items, complete and with gaps, and the bound on π*."""

from dataclasses import dataclass

import numpy as np

import bayesmix as bm
from bayesmix.data.tally import as_tally
from bayesmix.selection.evidence import gather_evidence

from ..quick import verdict_only
from .designs import lsm_d, rasch, two_pl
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
        rejected = {
            f"{kind} {name}": not evidence.accepts(kind, name) for kind, name in evidence.rows
        }
        return [{"verdict": evidence.decision.verdict, **rejected}]


@dataclass(frozen=True)
class Bound:
    truth: bm.Population

    def __call__(self, size, seed):
        rng = np.random.default_rng(seed)
        data = self.truth.simulate(size, random_seed=rng)
        index = bm.pi_star(data, bm.Rasch(), random_seed=rng)
        index.sample(random_seed=rng)
        verdict = verdict_only(data, random_seed=rng).verdict
        return [{"verdict": verdict, **index.interval().to_dict()}]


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

    slopes = np.random.default_rng(0).permutation(np.linspace(0.5, 2.5, 30))
    table = []
    for truth in (two_pl(slopes, DIFFICULTY), rasch(1.5, DIFFICULTY)):
        rows = settings.run(f"bound {truth.model.name}", Bound(truth), [3000], 10)
        ranges = {k: f"{rows[k].min():.3f} to {rows[k].max():.3f}" for k in ("median", "lower")}
        verdicts = ", ".join(f"{n} {name}" for name, n in rows["verdict"].value_counts().items())
        table.append(
            {
                "Truth": truth.model.label,
                "Verdicts": verdicts,
                "Posterior median of the bound": ranges["median"],
                "Its lower limit": ranges["lower"],
                "Unreliable": rows["median"].isna().sum(),
            }
        )
    show("The bound on Rasch's π*, 30 items and 3,000 people", table)

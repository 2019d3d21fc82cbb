"""Simulation-based calibration: under the prior, the truth's rank among the draws is uniform."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import chisquare

import bayesmix as bm
from bayesmix.data.tally import Space, tally_answers
from bayesmix.engine.map_fit import fit_map
from bayesmix.engine.posterior import sample_parameters

from .settings import show

N_ITEMS, N_PEOPLE, N_RANKS, N_BINS = 5, 200, 100, 10


# Priors and data are drawn here in plain NumPy, so that nothing is shared with the code on trial.
def rasch_world(rng):
    slope, intercept = rng.lognormal(0, 1), rng.normal(0, 3, N_ITEMS)
    success = expit(slope * rng.normal(size=(N_PEOPLE, 1)) + intercept)
    return {"discrimination": slope, "difficulty": -intercept / slope}, success


def lsm_world(rng):
    share, profiles = expit(rng.normal(0, 1.5)), expit(rng.normal(0, 3, (2, N_ITEMS)))
    if profiles[1].mean() < profiles[0].mean():
        share, profiles = 1 - share, profiles[::-1]
    success = profiles[(rng.random(N_PEOPLE) < share).astype(int)]
    return {"master_share": share, "p_nonmaster": profiles[0], "p_master": profiles[1]}, success


@dataclass(frozen=True)
class Ranks:
    model: bm.Component
    world: object

    def __call__(self, size, seed):
        rng = np.random.default_rng(seed)
        truth, success = self.world(rng)
        answers = (rng.random(success.shape) < success).astype(np.int8)
        # Constant items stay in: setting them aside would condition on the data.
        tally = tally_answers(Space.from_items("abcde"), answers)
        run = sample_parameters(fit_map(self.model, tally, rng), draws=500, chains=4, rng=rng)
        row = {"reliable": run.diagnostics.reliable}
        for name, value in truth.items():
            draws = run.values[name].reshape(2000, -1)[:: 2000 // N_RANKS][: N_RANKS - 1]
            row |= {f"rank {name} {at}": int(n) for at, n in enumerate((draws < value).sum(axis=0))}
        return [row]


def run(settings):
    table = []
    for model, world in ((bm.Rasch(), rasch_world), (bm.LSM(), lsm_world)):
        rows = settings.run(f"calibration {model.name}", Ranks(model, world), [N_PEOPLE], 1000)
        ranks = rows.filter(like="rank ").dropna().astype(int)
        bins = (np.bincount(ranks[name] * N_BINS // N_RANKS, minlength=N_BINS) for name in ranks)
        smallest = min(chisquare(counts).pvalue for counts in bins)
        table.append(
            {
                "Model": model.label,
                "Data sets": len(ranks),
                "Flagged unreliable (kept in)": rows["reliable"].eq(False).sum(),
                "Parameters": ranks.shape[1],
                "Smallest p": f"{smallest:.3f}",
                "Passes at .05, Bonferroni": "yes" if smallest * ranks.shape[1] > 0.05 else "no",
            }
        )
    show("Simulation-based calibration", table)

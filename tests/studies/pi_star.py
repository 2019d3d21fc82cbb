"""Coverage and error of the posterior of π*, beside the estimate and the classical limits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bayesmix.misfit.classical_limits import jackknife_se, profile
from bayesmix.misfit.estimate import Problem, decompose
from bayesmix.misfit.index_posterior import PI_STAR_DRAWS, sample_index
from bayesmix.results.draws import interval
from bayesmix.results.study import INTERVAL_SLACK as SLACK

from .pi_star_designs import Design, designs
from .settings import percent, show

# A third of the default draws, and no extension, is enough to place an interval's ends.
SHORT_RUN = 96


@dataclass(frozen=True)
class Analysis:
    design: Design
    truth: float
    draws: int

    def __call__(self, size, seed):
        rng, design = np.random.default_rng(seed), self.design
        problem = Problem(design.model, design.tally(rng.multinomial(size, design.shares)))
        found = decompose(problem)
        run = sample_index(problem, draws=self.draws, chains=4, rng=rng)
        # The lower limit is at most the truth just when G² there is under the critical value.
        g2 = profile(problem, found.optima, np.array([self.truth + SLACK]))[0]
        return [
            {
                "estimate": found.pi,
                "se": jackknife_se(problem, found.optima),
                "limit_holds": bool(found.pi <= self.truth + SLACK or g2 <= ndtri(0.95) ** 2),
                "reliable": run.diagnostics.reliable,
                **interval(run.values["pi_star"], 0.95),
            }
        ]


def run(settings):
    table, everything = [], []
    for design in designs():
        truth = decompose(Problem(design.model, design.tally(design.shares))).pi
        name = f"pi {design.name} {design.size}"
        rows = settings.run(name, Analysis(design, truth, SHORT_RUN), [design.size], 100).assign(
            truth=truth
        )
        everything.append(rows)
        table.append(
            {"Design": design.name, "People": design.size, "π*": f"{truth:.3f}"} | _figures(rows)
        )
    show("π*", [*table, {"Design": "All"} | _figures(pd.concat(everything))])

    full = pd.concat(
        settings.run(f"pi full {d.name} {d.size}", Analysis(d, 0.0, PI_STAR_DRAWS), [d.size], 4)
        for d in designs()
    )
    show("π* with the default draws", [{"Runs": len(full), "Reliable": full["reliable"].sum()}])


def _figures(rows):
    """A failed run counts as a miss."""
    truth = rows["truth"]
    holds = (rows["lower"] - SLACK <= truth) & (truth <= rows["upper"] + SLACK)
    return {
        "Interval holds, %": percent(holds),
        "Width": f"{(rows['upper'] - rows['lower']).mean():.3f}",
        "RMSE, median": f"{np.sqrt(np.mean((rows['median'] - truth) ** 2)):.3f}",
        "RMSE, estimate": f"{np.sqrt(np.mean((rows['estimate'] - truth) ** 2)):.3f}",
        "Jackknife holds, %": percent(
            (rows["estimate"] - truth).abs() <= 1.96 * rows["se"] + SLACK
        ),
        "RCL limit holds, %": percent(rows["limit_holds"].eq(True)),
        "Failed": rows["median"].isna().sum(),
    }

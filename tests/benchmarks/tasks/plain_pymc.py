"""The Rasch model as tutorials write it, with one ability a person."""

import os

import pymc as pm

from ..protocol import CHAINS, SEED
from .answers import load
from .ess import smallest_ess
from .timing import timed


def sample(name, draws):
    answers = load(name)
    people, items = answers.shape
    with pm.Model():
        ability = pm.Normal("ability", 0, 1, shape=people)
        discrimination = pm.LogNormal("discrimination", 0, 1)
        difficulty = pm.Normal("difficulty", 0, 3, shape=items)
        logits = discrimination * (ability[:, None] - difficulty)
        pm.Bernoulli("answers", logit_p=logits, observed=answers)
        # Left to itself, PyMC uses half of the cores.
        idata = pm.sample(
            draws,
            tune=draws,
            chains=CHAINS,
            cores=os.cpu_count(),
            random_seed=SEED,
            progressbar=False,
        )
    posterior = idata["posterior"].to_dataset()
    seconds, ess = timed(smallest_ess, "rasch", posterior)
    return {"ess_per_second": ess / posterior.attrs["sampling_time"], "diagnostic_seconds": seconds}

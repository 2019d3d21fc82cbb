"""bayesmix's side, through its public names only."""

import bayesmix as bm

from ..paths import data_file
from ..protocol import CHAINS, DRAWS, PARAMETERS, SEED, STARTS
from .answers import load
from .ess import over_seeds
from .timing import timed


def _fit(model, answers, **priors):
    data = bm.read_responses(answers)
    if model == "rasch":
        return bm.fit(data, bm.Rasch(**priors))
    return bm.fit(data, bm.LSM(**priors), starts=STARTS, random_seed=SEED)


def estimate(model, answers):
    estimates = _fit(model, answers, priors="flat").estimates
    return [estimates[name].to_numpy() for name in PARAMETERS[model]]


def sample(model, name):
    fit = _fit(model, load(name))
    options = {"draws": DRAWS, "chains": CHAINS, "progressbar": False}
    options["log_likelihood"] = False  # no peer stores it

    def run(seed):
        return fit.sample(random_seed=seed, **options)

    run(0)  # compiling is left out for every sampler
    return over_seeds(model, run, lambda idata: idata["posterior"].to_dataset())


def compare_in_turn(names):
    def analyse(name):
        return bm.compare(bm.read_responses(data_file(name)), random_seed=SEED, progressbar=False)

    return {name: timed(analyse, name)[0] for name in names}

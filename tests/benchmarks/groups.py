"""The rows of the benchmark, in groups that can each run alone."""

import json
import tempfile
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

from .paths import SETTINGS, data_file, why_absent
from .process import Run, python, task, warm
from .protocol import ACCURACY, DRAWS, FIT_DATA, ROUNDS, SIMULATED
from .table import Target, row, skipped

PEER_FIT_LIMIT = 45
TITLES = {"rasch": "Rasch", "lsm": "LSM"}


def _rows(title, names, build):
    """Yield the rows of `build(name)` for each data set at hand."""
    for name in names:
        if reason := why_absent(name):
            yield skipped(title, name, reason)
        else:
            yield from build(name)


@cache
def _optimum(model, name):
    return task("optimum.find", model, name)


def _fit(package, model, name, settings, **options):
    optimum = _optimum(model, name)
    if optimum.problem:
        return optimum
    run = task("fitting.measure", package, model, name, settings, **options).pick("seconds")
    if run.problem:
        return run
    gap = optimum.results["log_likelihood"] - run.results["log_likelihood"]
    return run if gap <= ACCURACY else replace(run, problem=f"{gap:.2g} short of the optimum")


def fits(model):
    title = f"{TITLES[model]} fit, to {ACCURACY} of the optimum"
    tuned = json.loads(SETTINGS.read_text())[model]

    def build(name):
        target = Target(10 if model == "rasch" and name in SIMULATED else 2, "speed")
        peers = {
            peer: _fit(peer, model, name, settings, limit=PEER_FIT_LIMIT)
            for peer, settings in tuned[name].items()
        }
        yield row(title, name, target, _fit("bayesmix", model, name, {}), peers)

    return _rows(title, FIT_DATA, build)


@cache
def _plain_pymc(name):
    """One run with a warm cache, shared by every row that needs it."""
    # PyTensor keys its cache on the data, so a few draws on these data must fill it.
    task("plain_pymc.sample", name, 5)
    run = task("plain_pymc.sample", name, DRAWS)
    if run.problem:
        return run
    return replace(run, value=run.value - run.results["diagnostic_seconds"])


def _against_plain_pymc(title, name, bound, ours, baseline="lsat7"):
    peers = {f"plain PyMC, Rasch on {baseline}": _plain_pymc(baseline)}
    return row(title, name, Target(bound, "time"), ours, peers)


def _in_turns(measures, best):
    """Each one's best of several rounds, so that a slow spell of the machine favours nobody."""
    rounds = [[measure() for measure in measures.values()] for _ in range(ROUNDS)]
    return {
        name: next((run for run in runs if run.problem), None)
        or best(runs, key=attrgetter("value"))
        for name, runs in zip(measures, zip(*rounds, strict=True), strict=True)
    }


def _ess(name, *arguments):
    return task(name, *arguments).pick("ess_per_second")


def ess_against_stan():
    def build(name):
        for model, title in TITLES.items():
            stan = {
                f"Stan, {metric} metric": partial(_ess, "stan.sample", model, name, f"{metric}_e")
                for metric in ("diag", "dense")
            }
            peers = _in_turns(stan | {"ours": partial(_ess, "ours.sample", model, name)}, max)
            ours = peers.pop("ours")
            yield row(f"{title} smallest bulk ESS", name, Target(2, "speed", "ESS/s"), ours, peers)

    return _rows("Smallest bulk ESS", ("lsat7", "ecpe"), build)


def ess_against_plain_pymc():
    title = "Rasch smallest bulk ESS"

    def build(name):
        peers = {"plain PyMC": _plain_pymc(name).pick("ess_per_second")}
        ours = _ess("ours.sample", "rasch", name)
        yield row(title, name, Target(100, "speed", "ESS/s"), ours, peers)

    return _rows(title, ("lsat7", "ecpe"), build)


def _compare_command(path, **options):
    return python("-m", "bayesmix", "compare", path, "--seed", 1, **options)


def warm_compare():
    title = "`bayesmix compare`, warm cache"
    bounds = {"lsat7": 1.5, "ecpe": 0.4}

    def build(name):
        ours = warm(_compare_command, data_file(name))
        yield _against_plain_pymc(title, name, bounds[name], ours, baseline=name)

    return _rows(title, bounds, build)


def cold_compare():
    title = "`bayesmix compare`, empty cache"

    def build(name):
        with tempfile.TemporaryDirectory() as empty:
            ours = _compare_command(data_file(name), cache=empty)
        yield _against_plain_pymc(title, name, 6, ours)

    return _rows(title, ["lsat7"], build)


def second_file():
    title = "`compare` after lsat7, same process"
    bounds = {"lsat6": 0.4, "stouffer_toby": 1}  # five items again, then four
    names = [name for name in ("lsat7", *bounds) if not why_absent(name)]
    ours = warm(task, "ours.compare_in_turn", names)

    def build(name):
        yield _against_plain_pymc(title, name, bounds[name], ours.pick(name))

    return _rows(title, bounds, build)


def _refusal():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bad.csv")
        path.write_text("item1,item2,item3,item4\n" + "0,1,0,1\n1,0,1,0\n" * 20 + "1,7,0,1\n")
        run = _compare_command(path)
    # A crash also exits with an error, so look for a message that names the item.
    if run.problem and "item2" in run.output and "Traceback" not in run.output:
        return replace(run, problem=None)
    return Run(problem=run.problem or "failed: the bad file was accepted")


def startup():
    measures = {
        "`import pymc`": partial(python, "-c", "import pymc"),
        "`import bayesmix`": partial(python, "-c", "import bayesmix"),
        "`bayesmix --help`": partial(python, "-m", "bayesmix", "--help"),
        "The error for a bad file": _refusal,
    }
    runs = _in_turns(measures, min)
    peers = {"`import pymc`": runs.pop("`import pymc`")}
    for title, ours in runs.items():
        yield row(title, "", Target(0.5, "time"), ours, peers)


GROUPS = {
    "rasch": partial(fits, "rasch"),
    "lsm": partial(fits, "lsm"),
    "ess-stan": ess_against_stan,
    "ess-pymc": ess_against_plain_pymc,
    "warm": warm_compare,
    "cold": cold_compare,
    "second": second_file,
    "startup": startup,
}

"""Every public function and command, on simulated data of one size."""

import subprocess
import sys
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pymc as pm
from IPython.core.formatters import DisplayFormatter

import bayesmix as bm
from bayesmix.report.plots import to_png

QUIET = {"random_seed": 0, "progressbar": False}


def tasks(n_people, n_items, folder):
    """By name, a function that prepares a task, untimed, and returns it."""
    folder = folder / f"{n_people}x{n_items}"
    folder.mkdir()
    params = {"discrimination": 1.1, "difficulty": np.linspace(-1.3, 1.6, n_items)}
    simulate = partial(bm.simulate, bm.Rasch(), n_people, params=params, random_seed=3)
    data, gappy, groups = simulate(), simulate(missing=0.1), np.arange(n_people) % 2
    short, five = (data.select(data.items[::step]) for step in (4, n_items // 5))
    rng, side = np.random.default_rng(0), n_items // 2
    counts = rng.multinomial(n_people, rng.dirichlet(np.full(side**2, 8))).reshape(side, -1)
    table, values = bm.read_table(counts), rng.poisson(n_items / 4, n_people)
    answers_file, table_file = folder / "answers.csv", folder / "table.csv"
    data.to_frame().assign(group=np.array(["a", "b"])[groups]).to_csv(answers_file, index=False)
    table.counts.to_series().rename("count").to_csv(table_file)
    series = [bm.Independence(), bm.UniformAssociation()]

    def task(function, *arguments, **options):
        return lambda: partial(function, *arguments, **options)

    def analysis(function, *arguments, **options):
        return task(function, *arguments, **QUIET, **options)

    def using(make, function):
        return lambda: partial(function, make())

    def command(*arguments):
        line = [sys.executable, "-m", "bayesmix", *map(str, arguments), "--seed", "0"]
        return task(subprocess.run, line, capture_output=True, check=True)

    fit, short_fit = (partial(bm.fit, answers, **QUIET) for answers in (data, short))
    result = cache(partial(bm.compare, data, **QUIET))
    found = cache(partial(bm.pi_star, table, bm.Independence(), **QUIET))

    def index():
        return replace(found(), tables={})

    def sampled():
        fitted = short_fit()
        return fitted, fitted.sample(log_likelihood=False, **QUIET)

    def saved():
        result().save(folder / "saved.nc")
        return folder / "saved.nc"

    verdict = partial(analysis, bm.compare, posterior=False, shape=False, ranking=False)
    return {
        "Simulate": task(simulate),
        "Read answers from a CSV file": task(bm.read_responses, answers_file),
        "Read a table from a CSV file": task(bm.read_table, table_file),
        "Fit Rasch": analysis(bm.fit, data),
        "Fit Rasch, with gaps": analysis(bm.fit, gappy),
        "Fit the LSM": analysis(bm.fit, data, bm.LSM()),
        "Fit the 2PL": analysis(bm.fit, data, bm.TwoPL()),
        "Fit three classes": analysis(bm.fit, data, bm.LatentClass(3)),
        "M2": using(fit, bm.Fit.goodness_of_fit),
        "M2, with gaps": using(partial(bm.fit, gappy, **QUIET), bm.Fit.goodness_of_fit),
        "Person scores and reliability": using(fit, lambda f: (f.persons(), f.reliability())),
        "Items, pairs and curves": using(
            fit, lambda f: (f.items(), f.item_pairs(), f.item_curves())
        ),
        "Sample Rasch": using(fit, lambda f: f.sample(log_likelihood=False, **QUIET)),
        "Predictive draws, short test": using(
            sampled, lambda s: s[0].add_predictive(s[1], draws=400)
        ),
        "LOO, short test": using(sampled, lambda s: s[0].loo(s[1])),
        "Verdict": verdict(data),
        "Verdict, with gaps": verdict(gappy),
        "Verdict, two-stage": verdict(data, method="two-stage"),
        "Verdict, joint, short test": verdict(short, method="joint"),
        "Verdict, alternating, short test": verdict(short, method="alternating"),
        "Shape": task(bm.shape, data, progressbar=False),
        "Ranking": analysis(bm.rank_models, data),
        "Whole analysis": analysis(bm.compare, data),
        "Whole analysis, joint, five items": analysis(bm.compare, five, method="joint"),
        "π\\*: the bound on a long test": analysis(bm.pi_star, data, bm.LSM()),
        "π\\* of a table": analysis(bm.pi_star, table, bm.Independence()),
        "π\\*: lower limit": using(index, bm.PiStar.lower_limit),
        "π\\*: jackknife": using(index, bm.PiStar.jackknife),
        "π\\*: posterior": using(index, lambda i: i.sample(**QUIET)),
        "π\\* of two nested models": analysis(bm.compare_pi_star, table, series),
        "π\\* of a distribution": task(
            bm.pi_star_distribution,
            values,
            pm.Poisson,
            {"mu": pm.HalfNormal.dist(20)},
            progressbar=False,
        ),
        "DIF estimates": analysis(bm.dif, data, groups, posterior=False),
        "DIF with posteriors": analysis(bm.dif, data, groups),
        "Study of 20 data sets, short test": using(
            short_fit, lambda f: bm.study(f, n_people, replicates=20, **QUIET)
        ),
        "Show a result in a notebook": using(result, DisplayFormatter().format),
        "Overview plot": using(result, lambda r: to_png(r.plot())),
        "Report": using(result, lambda r: r.to_html(folder / "report.html")),
        "Save": using(result, lambda r: r.save(folder / "result.nc")),
        "Load": using(saved, bm.load),
        "`bayesmix compare`": command("compare", answers_file),
        "`bayesmix pistar`": command("pistar", table_file, "--model", "independence"),
        "`bayesmix dif --no-posterior`": command(
            "dif", answers_file, "--group", "group", "--no-posterior"
        ),
    }

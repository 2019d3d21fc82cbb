"""How often the bound on π* exceeds the truth, and how strong and steady it is."""

from functools import partial

import numpy as np
import pandas as pd

import bayesmix as bm

from . import gaps
from .designs import lsm_c, lsm_d, rasch, rasch_b, two_pl
from .real_data import FOLDER
from .settings import percent, show

ABERRANT, N_SETS = 0.15, 20
RASCH, LSM = bm.Rasch(), bm.LSM()


def answers_of(truth, n_people, rng):
    return truth.simulate(n_people, random_seed=rng).to_frame().to_numpy(float)


def guess(answers, rng):
    return rng.random(answers.shape) < 0.25


def run_out_of_time(answers, rng):
    n_people, n_items = answers.shape
    reached = n_items * rng.uniform(0.3, 0.8, (n_people, 1))
    return np.where(rng.permutation(n_items) < reached, answers, guess(answers, rng))


def see_a_third(answers, rng):
    return np.where(rng.permutation(answers.shape[1]) % 3 == 0, 1, answers)


def copy(answers, rng):
    sources = answers[rng.integers(3, size=len(answers))]
    return np.where(rng.random(answers.shape) < 0.8, sources, answers)


def score_nothing(answers, rng):
    return 0 * answers


def know_half(answers, rng):
    return rng.random(answers.shape) < np.where(np.arange(answers.shape[1]) % 2, 0.9, 0.2)


def learn_in_another_order(answers, rng):
    return answers[:, ::-1]


def score_everything(answers, rng):
    return 1 + 0 * answers


def toss_coins(answers, rng):
    return rng.random(answers.shape) < 0.5


def spoiled(truth, habit, share, n_people, rng):
    answers = answers_of(truth, n_people, rng)
    return np.where(rng.random((n_people, 1)) < share, habit(answers, rng), answers)


def with_gaps(draw, leave_out, n_people, rng):
    return leave_out(draw(n_people, rng), rng)


def wide(n_items):
    return rasch(1.3, np.linspace(-1.5, 1.5, n_items))


def unequal_slopes(n_items):
    slopes = np.random.default_rng(0).permutation(np.linspace(0.5, 2.5, n_items))
    return two_pl(slopes, np.linspace(-1.5, 1.5, n_items))


def exact(truth, model):
    """π* of the population itself, from all its patterns."""
    cells = truth.space.cells
    counts = np.rint(1e9 * np.exp(truth.engine.log_prob(truth.x, cells))).astype(np.int64)
    patterns = bm.read_responses(pd.DataFrame(cells.rows).assign(count=counts), count="count")
    return bm.pi_star(patterns, model, categories="patterns", progressbar=False).estimate


def designs():
    """Name, model, a way to draw answers, people, and the most that π* can be."""
    for truth, size in [
        *((wide(12), 20), (wide(20), 40), (rasch_b(8), 200), (wide(20), 1000)),
        *((rasch_b(9), 100_000), (lsm_c(12), 20), (lsm_d(8), 200), (lsm_d(20), 1000)),
    ]:
        name = f"True {truth.model.label}, {len(truth.space.variables)} items"
        yield name, truth.model, partial(answers_of, truth), size, 0.0
    for leave_out in gaps.skipped, gaps.not_reached:
        draw = partial(with_gaps, partial(answers_of, wide(15)), leave_out)
        yield f"True Rasch, 15 items, {_words(leave_out)}", RASCH, draw, 1000, 0.0
    for habit in guess, run_out_of_time, see_a_third, copy:
        for n_items, size in (15, 500), (30, 3000):
            draw = partial(spoiled, wide(n_items), habit, ABERRANT)
            yield f"Rasch, {n_items} items, 15% {_words(habit)}", RASCH, draw, size, ABERRANT
    draw = partial(with_gaps, partial(spoiled, wide(21), see_a_third, ABERRANT), gaps.booklets)
    yield "Rasch, 21 items, 15% see a third, booklets", RASCH, draw, 1500, ABERRANT
    draw = partial(spoiled, wide(16), score_nothing, 0.4)
    yield "Rasch, 16 items, 40% score nothing", RASCH, draw, 1000, 0.4
    for habit, share in (see_a_third, ABERRANT), (know_half, 0.3):
        draw = partial(spoiled, lsm_c(20), habit, share)
        yield f"LSM, 20 items, {share:.0%} {_words(habit)}", LSM, draw, 1000, share
    for truth, habit in [
        (wide(18), learn_in_another_order),
        (wide(18), score_everything),
        (lsm_c(18), toss_coins),
    ]:
        name, draw = f"{truth.model.label}, 18 items", partial(spoiled, truth, habit, 0.3)
        yield f"{name}, 30% {_words(habit)}", truth.model, draw, 1500, 0.3
    for truth, model, size in [
        (unequal_slopes(10), RASCH, 50_000),
        (lsm_d(10), RASCH, 5000),
        (rasch_b(11), LSM, 5000),
    ]:
        name = f"{model.label} on {truth.model.label} data, {len(truth.space.variables)} items"
        yield name, model, partial(answers_of, truth), size, exact(truth, model)
    yield (
        "Rasch on 2PL data, 30 items",
        RASCH,
        partial(answers_of, unequal_slopes(30)),
        3000,
        np.nan,
    )


def _words(function):
    return function.__name__.replace("_", " ")


def analyse(model, draw, n_people, seed):
    rng = np.random.default_rng(seed)
    bound = bm.pi_star(draw(n_people, rng), model, random_seed=rng, progressbar=False)
    return [{"at_least": bound.at_least}]


def run(settings):
    rows, exceeds = [], []
    for name, model, draw, size, truth in designs():
        found = settings.run(f"witness {name}", partial(analyse, model, draw), [size], N_SETS)
        limits = found.reindex(columns=["at_least"])["at_least"].dropna()
        row = {"Design": name, "People": f"{size:,}", "π*": "", "Above it, %": ""}
        if not np.isnan(truth):
            exceeds.append(limits > truth)
            row |= {"π*": f"{truth:.2f}", "Above it, %": percent(exceeds[-1])}
        spread = {"Mean": f"{limits.mean():.3f}", "Largest": f"{limits.max():.3f}"}
        rows.append(row | spread | {"Refused or failed": len(found) - len(limits)})
    show("The bound on π*", [*rows, {"Design": "All", "Above it, %": percent(pd.concat(exceeds))}])

    rows = []
    for name in ("ecpe", "fraction20", "sat12"):
        data, row = bm.read_responses(FOLDER / "items" / f"{name}.csv"), {"Data": name}
        limits = pd.DataFrame(
            bm.compare_pi_star(data, [RASCH, LSM], random_seed=seed, progressbar=False).table[
                "lower"
            ]
            for seed in range(max(1, round(10 * settings.scale)))
        )
        rows.append(row | {k: f"{v.min():.3f} to {v.max():.3f}" for k, v in limits.items()})
    show("The bound over ten seeds", rows)

"""Many items, few answers, large counts and large requests."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import bayesmix as bm
from bayesmix.checks.local_dependence import residual_dependence
from bayesmix.data.pairs import cross_products
from bayesmix.data.tally import Events, Space
from bayesmix.engine import map_fit
from bayesmix.engine.fast.kernel import evaluate_grid
from bayesmix.engine.fast.packing import pack
from bayesmix.selection import normaliser

from . import oracles
from .quick import flow_only, verdict_only
from .studies.designs import lsm_d, rasch, rasch_b

COUNTS = Path(__file__).parent / "fixtures" / "counts_1e8_14items.csv"


def few_answers(answers, n_answers, seed):
    places = np.random.default_rng(seed).random(answers.shape).argsort(axis=1)
    return np.where(places < n_answers, answers, np.nan)


@given(st.integers(0, 10**6), st.sampled_from([3, 40, 700]))
def test_the_kernel_reads_only_the_answers_given_and_stays_exact(seed, n_answers):
    rng = np.random.default_rng(seed)
    weights, success = oracles.rasch_grid(1.2, rng.normal(size=700), 101)
    answers = few_answers(oracles.simulate(weights, success, 12, seed), n_answers, seed)
    rows, counts = np.nan_to_num(answers, nan=-1).astype(np.int8), rng.integers(1, 5, 12) * 1.0
    packed = pack(Events(Space.from_items(list(map(str, range(700)))), rows))
    assert packed["codes"].shape[1] <= n_answers
    logits = np.log(success / (1 - success))
    found, _, by_logit = evaluate_grid(
        np.log(weights)[None], logits[None], *packed.values(), counts
    )
    np.testing.assert_allclose(found[0], oracles.grid_log_prob(weights, success, rows), atol=1e-8)
    joint = np.log(weights) + (rows == 1) @ np.log(success).T + (rows == 0) @ np.log1p(-success).T
    shares = softmax(joint, axis=1).T * counts
    np.testing.assert_allclose(
        by_logit[0], shares @ (rows == 1) - shares @ (rows >= 0) * success, atol=1e-8
    )
    np.testing.assert_allclose(
        cross_products(rows == 1, counts), (rows == 1).T * counts @ (rows == 1)
    )


@pytest.mark.parametrize("model", [bm.Rasch(), bm.LSM(), bm.TwoPL()], ids=repr)
def test_a_sparse_bank_reaches_the_optimum_of_the_full_method(model, monkeypatch):
    answers = few_answers(rasch_b(160).simulate(3000, random_seed=0).answers, 10, 1)
    fit = bm.fit(answers, model)
    exact = oracles.grid_log_prob(*oracles.fitted_grid(fit), np.nan_to_num(answers, nan=-1)).sum()
    assert fit.log_likelihood == pytest.approx(exact, abs=1e-3)
    monkeypatch.setattr(map_fit, "_MANY_PARAMETERS", 10**6)
    assert (
        np.nanmax(bm.fit(answers, model, starts=2).start_values)
        <= np.nanmax(fit.start_values) + 1e-3
    )


@pytest.mark.parametrize("truth", [rasch(1.2, np.linspace(-2, 2, 160)), lsm_d(160)])
@pytest.mark.long
def test_more_items_than_people_get_the_true_verdict(truth):
    flows = [flow_only(truth.simulate(30, random_seed=seed)) for seed in range(3)]
    assert sum(flow.decision.verdict == truth.model.name for flow in flows) >= 2
    assert flows[0].absolute["lsm"].name == "Q3"


@pytest.mark.parametrize(("n_people", "n_items"), [(20, 30), (60, 15)])
def test_q3_matches_its_definition(n_people, n_items):
    data = lsm_d(n_items).simulate(n_people, random_seed=0)
    fit = bm.fit(data, bm.LSM())
    mastery = fit.persons()["p_master"].to_numpy()
    residuals = data.answers - np.column_stack([1 - mastery, mastery]) @ oracles.fitted_grid(fit)[1]
    residuals /= np.linalg.norm(residuals, axis=0)
    expected = n_people * np.sum(np.triu(residuals.T @ residuals, 1) ** 2)
    assert residual_dependence(fit.point, [fit.point.tally], fit.x[None]) == pytest.approx(expected)


@pytest.mark.parametrize("truth", [rasch_b(64), lsm_d(64)])
def test_the_normaliser_of_a_very_long_test_agrees_with_the_exact_one(truth, monkeypatch):
    data, lams = truth.simulate(80, random_seed=0), np.array([-0.2, 0, 0.1, 0.5, 0.9, 1, 1.3])
    grids = [bm.fit(data, model).point.grid.binary for model in (bm.Rasch(), bm.LSM())]
    quick = normaliser.by_recursion(*grids)(lams)
    monkeypatch.setattr(normaliser, "_LAW_IS_NORMAL", 100)
    np.testing.assert_allclose(quick, normaliser.by_recursion(*grids)(lams), atol=2e-3)


@pytest.mark.parametrize("has_gaps", [False, True])
def test_large_counts_are_never_spread_into_people(has_gaps):
    frame = bm.read_responses(COUNTS).to_frame()
    if has_gaps:
        frame["q1"] = frame["q1"].where(frame.index % 2 == 0)
    verdict_only(frame)  # So that compiling is not traced.
    tracemalloc.start()
    result = verdict_only(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.verdict == "neither" and result.fits["lsm"].n_people == 10**8 and peak < 2e8


def test_a_crowd_from_a_true_model_keeps_its_verdict():
    cells, truth = oracles.patterns(11), rasch_b(11)
    verdicts = []
    for seed in range(4):
        counts = np.random.default_rng(seed).multinomial(10**8, truth.cell_shares())
        data = bm.read_responses(np.column_stack([cells, counts]), count="item12")
        verdicts.append(verdict_only(data).verdict)
    assert verdicts.count("rasch") >= 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: bm.LatentClass(50), "from 2 to 20"),
        (lambda data: bm.compare(data, draws=10**8), "from 10 to 250,000"),
        (lambda data: bm.compare(data, chains=10**6), "from 2 to 100"),
        (lambda data: bm.fit(data).sample(draws=10**8), "from 10 to 250,000"),
        (lambda data: bm.pi_star(data, bm.Rasch()).sample(draws=10**8), "draws must be"),
        (lambda data: bm.dif(data, ["a", "b"] * 16, draws=10**8), "draws must be"),
        (lambda data: bm.fit(data, starts=10**8), "from 1 to 10,000"),
        (lambda data: bm.fit(data).simulate(10**10), "200,000,000 answers"),
        (lambda data: bm.study(bm.fit(data), 10**10), "200,000,000 answers"),
        (lambda data: bm.study(bm.fit(data), 100, replicates=10**9), "to 1,000,000"),
        (lambda data: bm.Rasch().build(COUNTS), "200,000,000 answers"),
        (lambda data: bm.fit(np.eye(600), bm.LatentClass(10)), "limit is 5,000"),
    ],
)
def test_a_request_past_a_limit_is_refused_at_once(call, message):
    with pytest.raises(ValueError, match=message):
        call(bm.datasets.load("lsat7"))


def test_the_most_classes_allowed_give_a_result():
    fit = bm.fit(rasch_b(4).simulate(200, random_seed=0), bm.LatentClass(20))
    assert fit.n_parameters == 15 and fit.doubts

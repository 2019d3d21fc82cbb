"""The lower bound on π* that a long test gets."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import bayesmix as bm
from bayesmix.cli import main
from bayesmix.data.tally import Space, tally_answers
from bayesmix.misfit import witness_bound
from bayesmix.results.pi_star_bound import deciding_trial, lower_limits

from .studies import bounds, designs


@pytest.fixture(scope="module")
def one_flat_item():
    """Rasch's bound, where the third item has no slope to speak of."""
    truth = designs.two_pl([2, 2, 0.1, 2, 2, 2, 2, 2], np.linspace(-1, 1, 8))
    return truth, bm.pi_star(truth.simulate(3000, random_seed=0), bm.Rasch())


def test_the_bound_lies_a_little_under_the_exact_index(one_flat_item):
    truth, bound = one_flat_item
    exact = bounds.exact(truth, bm.Rasch())
    assert exact / 2 < bound.at_least < exact
    assert bound.interval(ci_prob=0.99)["lower"] < bound.at_least < bound.estimate


def test_the_item_at_fault_is_named_with_how_it_errs(one_flat_item):
    worst = one_flat_item[1].items.iloc[0]
    assert worst.name == "item3" and "item3" in one_flat_item[1].summary()
    # Rasch expects too many who fail it when weak, and pass it when strong.
    assert worst["low_missing"] < worst["low_all"] and worst["high_missing"] > worst["high_all"]


@pytest.mark.parametrize(
    ("truth", "habit", "share"),
    [
        (bounds.wide(12), bounds.score_nothing, 0.4),
        (designs.lsm_c(14), bounds.know_half, 0.3),
    ],
)
def test_a_model_may_do_best_by_ignoring_a_whole_group(truth, habit, share):
    answers = bounds.spoiled(truth, habit, share, 600, np.random.default_rng(0))
    assert share / 3 < bm.pi_star(answers, truth.model).at_least < share


def test_items_that_repeat_each_other_are_the_ones_named():
    answers = bounds.answers_of(designs.rasch_b(8), 150, np.random.default_rng(0))
    bound = bm.pi_star(answers[:, [0, 0, 2, 2, 4, 5, 6, 7]], bm.Rasch())
    assert set(bound.items.index[:4]) == {"item1", "item2", "item3", "item4"}


def test_a_true_model_gets_no_bound_from_twenty_people():
    bound = bm.pi_star(bounds.wide(12).simulate(20, random_seed=0), bm.Rasch())
    assert bound.at_least == 0
    assert bound.summary().startswith("For the Rasch model, the lower bound on π* is under 1%")


@given(st.integers(20, 5000), st.floats(0.001, 0.9))
def test_the_limit_leaves_its_share_of_the_binomial_tail(n_people, found):
    count = int(found * n_people)
    trials = pd.DataFrame({"candidate": 0, "expected": [0.2, 0.9], "found": count / n_people})
    most = (1 - lower_limits(trials, n_people, 0.95)) * trials["expected"]
    assert binom.cdf(count, n_people, most) == pytest.approx([0.025, 0.025], abs=1e-6)


def test_the_best_candidate_is_judged_on_its_worst_share():
    trials = pd.DataFrame(
        {"candidate": [0, 0, 1, 1], "expected": [0.2, 0.8] * 2, "found": [0.1, 0.8, 0.18, 0.56]}
    )
    assert deciding_trial(trials, 1e9)["at_least"] == pytest.approx(0.3, abs=1e-3)


@given(st.integers(0, 2**32 - 1), st.floats(0.01, 0.99))
def test_tied_patterns_are_split_so_that_the_set_holds_its_share(seed, share):
    rng = np.random.default_rng(seed)
    drawn = tally_answers(Space.from_items("abcd"), rng.integers(2, size=(50, 4), dtype=np.int8))
    ratios = drawn.events.rows.sum(axis=1) * 0.5
    held = witness_bound._among_lowest(share, ratios, drawn, ratios) @ drawn.counts
    assert held == pytest.approx(50 * share)


def test_a_bound_is_never_treated_as_more(one_flat_item):
    bound = one_flat_item[1]
    assert np.isnan(bound.interval()["median"]) and bound.interval()["upper"] == 1
    assert f"at least {int(100 * bound.at_least)}% of people" in bound.summary()
    with pytest.raises(bm.DataError, match="cannot show"):
        bound.probability_below(0.5)
    for needs_table in bound.sample, bound.cells, bound.jackknife:
        with pytest.raises(bm.DataError, match="categories="):
            needs_table()


def test_a_bound_is_saved_whole_and_reported(one_flat_item, tmp_path):
    bound = one_flat_item[1]
    bound = replace(bound, items=bound.items.rename({"item3": "<b>$x$"}))
    again = bm.load(bound.save(tmp_path / "bound.nc"))
    assert again.at_least == bound.at_least and again.summary(full=True) == bound.summary(full=True)
    page = again.to_html(tmp_path / "bound.html").read_text(encoding="utf-8")
    assert page.count("<img") == 2 and "<b>$x$" not in page and "&lt;b&gt;$x$" in page


@pytest.mark.parametrize("models", [["rasch"], ["rasch", "lsm"]])
def test_the_command_line_gives_the_bound(models, tmp_path, capsys):
    designs.lsm_c(8).simulate(150, random_seed=0).to_frame().to_csv(tmp_path / "a.csv", index=False)
    options = [word for model in models for word in ("--model", model)]
    arguments = ["pistar", str(tmp_path / "a.csv"), *options, "--seed", "1", "--tolerance", "0.1"]
    assert main([*arguments, "--json", "--report", str(tmp_path / "a.html")]) == 0
    found = json.loads(capsys.readouterr().out)
    found = found.get("pi_star", {}).get("rasch", found)
    assert found["is_bound"] and found["median"] is None and found["lower"] == found["at_least"]
    assert "can only be bounded" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_study_counts_a_bound_as_an_interval_where_the_truth_is_known():
    study = bm.study(designs.lsm_c(9), [40], replicates=1, intervals=["pi_star"], random_seed=0)
    assert study.coverage()["rate"].droplevel([0, 1]).to_dict() == {"pi_star_lsm_holds_truth": 1}

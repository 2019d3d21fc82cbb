"""Adaptive tests and stop rules, whose gaps follow the answers."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import bayesmix as bm
from bayesmix.cli import main
from bayesmix.engine.simulate import replicate
from bayesmix.readers.reading import read_tally

from . import oracles
from .quick import verdict_only
from .studies import gaps
from .test_own_models import CommonErrors

FILE = Path(__file__).parent / "fixtures" / "adaptive.csv"


def sample(truth, leave_out, n_people, n_items, seed):
    rng = np.random.default_rng(seed)
    return leave_out(gaps.full_answers(truth, n_people, n_items, rng), rng)


@pytest.mark.parametrize("truth", ["rasch", "lsm"])
@pytest.mark.parametrize(
    "leave_out", [gaps.stop_rule, partial(gaps.adaptive, length=10, choices=3)]
)
def test_the_true_model_stands_and_the_other_falls(truth, leave_out):
    verdicts = [verdict_only(sample(truth, leave_out, 400, 16, seed)).verdict for seed in range(10)]
    assert verdicts.count(truth) >= 8


def test_unequal_slopes_are_still_found():
    assert verdict_only(sample("two_pl", gaps.stop_rule, 800, 16, 0)).verdict == "neither"


def test_what_would_mislead_is_withheld_with_its_reason(tmp_path, capsys):
    result = bm.compare(FILE, random_seed=1)
    assert result.verdict == "rasch" and result.vuong["p_value"] > 0.05
    assert np.isnan(result.lam) and not result.pi_star and "no λ and no π*" in result.notes[0]
    assert not result.intervals()["reliable"].any()
    fit = result.fits["rasch"]
    assert fit.items()["fit_p"].isna().all() and "withheld" in fit.data_notes()[-1]
    assert list(fit.goodness_of_fit()["p_value"].dropna().index) == ["LR"]
    refused = [
        fit.item_pairs,
        fit.expected_counts,
        fit.score_distribution,
        lambda: bm.pi_star(FILE, bm.Rasch()),
        lambda: verdict_only(FILE, method="two-stage"),
    ]
    for call in refused:
        with pytest.raises(bm.DataError, match="adaptive test"):
            call()
    assert bm.load(result.save(tmp_path / "a.nc")).summary() == result.summary()
    outputs = "--no-ranking", "--json", "--report", str(tmp_path / "a.html")
    assert main(["compare", str(FILE), *outputs]) == 0
    assert json.loads(capsys.readouterr().out)["lam"]["estimate"] is None
    assert "bootstrap" not in (tmp_path / "a.html").read_text().split("base64")[0]


@pytest.mark.parametrize("leave_out", [gaps.not_reached, gaps.skipped])
@pytest.mark.parametrize(
    ("truth", "verdict"), [("rasch",) * 2, ("lsm",) * 2, ("two_pl", "neither")]
)
def test_a_few_ordinary_gaps_keep_the_verdict_and_lam(leave_out, truth, verdict):
    results = [verdict_only(sample(truth, leave_out, 800, 12, seed)) for seed in range(4)]
    assert sum(result.verdict == verdict for result in results) >= 3
    assert all(np.isfinite(result.lam) for result in results)


@pytest.mark.parametrize("leave_out", [gaps.booklets, lambda a, rng: oracles.blanked(a, 0.3, rng)])
def test_gaps_by_design_or_chance_are_seldom_taken_for_selection(leave_out):
    tallies = (read_tally(sample("rasch", leave_out, 300, 18, seed)) for seed in range(300))
    assert sum(tally.selection.distorts_tests for tally in tallies) <= 6


@pytest.mark.parametrize("seed", range(4))
def test_a_short_adaptive_test_finds_its_slope_and_is_not_called_unrelated(seed):
    result = verdict_only(sample("rasch", gaps.adaptive, 3000, 40, seed))
    assert result.degenerate is None
    assert result.fits["rasch"].estimates["discrimination"] == pytest.approx(1.3, abs=0.3)


def test_a_class_model_with_wrong_ties_is_rejected():
    fit = bm.fit(sample("lsm", gaps.stop_rule, 500, 10, 0), CommonErrors())
    assert fit.goodness_of_fit()["p_value"]["LR"] < 0.001


def test_dif_needs_items_that_everyone_answered():
    answers, group = sample("rasch", gaps.two_stage, 600, 12, 0), ["a", "b"] * 300
    with pytest.raises(bm.DataError, match="items="):
        bm.dif(answers, group, posterior=False)
    routing = [f"item{at}" for at in range(4, 10)]
    assert len(bm.dif(answers, group, items=routing, posterior=False).table) == 6


def test_replicates_give_the_gaps_to_weak_people_as_the_data_do():
    fit = bm.fit(sample("rasch", gaps.skipped, 2000, 7, 0)).point
    copies = replicate(fit, 20, np.random.default_rng(0))
    assert fit.tally.selection.z < -8
    assert np.mean([copy.selection.z for copy in copies]) == pytest.approx(
        fit.tally.selection.z, rel=0.25
    )

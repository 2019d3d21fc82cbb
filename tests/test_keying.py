"""Items that run against the rest."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesmix as bm
from bayesmix.cli import main
from bayesmix.data.keying import opposed_items

from . import oracles, quick
from .studies import gaps
from .studies.designs import lsm_c, rasch_b, two_pl

FILE = Path(__file__).parent / "fixtures" / "reversed_item.csv"

verdict_only = partial(quick.verdict_only, random_seed=1)


def first_lines(result):
    return " ".join(" ".join(result.summary().split("\n\n")[:2]).split())


def test_a_reversed_item_is_set_aside_and_named_first():
    result, others = verdict_only(FILE), verdict_only(pd.read_csv(FILE).drop(columns="q3"))
    assert list(result.set_aside) == ["q3"] and result.verdict == "rasch"
    pd.testing.assert_frame_equal(result.tests, others.tests)
    groups = ["a", "b"] * 150
    for each in (
        result,
        bm.fit(FILE),
        bm.pi_star(FILE, bm.Rasch()),
        bm.dif(FILE, groups, posterior=False),
    ):
        assert "Set aside: 'q3' runs against" in first_lines(each)
        assert "reverse=['q3'] (--reverse q3)" in first_lines(each)


def test_it_can_be_turned_round_or_kept(capsys):
    frame = pd.read_csv(FILE)
    turned = bm.read_responses(FILE, reverse="q3")
    assert (turned.answers == frame.assign(q3=1 - frame["q3"])).all(axis=None)
    assert not verdict_only(turned).set_aside
    kept = verdict_only(bm.read_responses(bm.read_responses(FILE), keep=["q3"]))
    assert not kept.set_aside and kept.verdict != "rasch" and "Kept" in first_lines(kept)
    for flag, opposed in ("--reverse", []), ("--keep", ["q3"]):
        assert main(["compare", str(FILE), "--no-posterior", "--json", flag, "q3"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert (found["set_aside"], found["opposed"]) == ({}, opposed)
    with pytest.raises(bm.DataError, match="q33"):
        bm.read_responses(FILE, reverse="q33")


def test_reversing_leaves_gaps_and_scores_omissions_afterwards():
    rows = [[1, 0], [None, 1], [0, 1]]
    assert bm.read_responses(rows, reverse="item1").answers[:, 0].tolist() == [0, -1, 1]
    scored = bm.read_responses(rows, reverse="item1", omitted="wrong")
    assert scored.answers[:, 0].tolist() == [0, 0, 1]


def test_a_model_that_can_describe_the_item_keeps_it_and_names_it():
    fit = bm.fit(FILE, bm.TwoPL())
    assert fit.items()["discrimination"]["q3"] < 0 and "'q3' runs against" in first_lines(fit)


def test_a_test_with_two_directions_loses_nothing_and_says_so():
    clean = rasch_b(10).simulate(600, random_seed=0)
    result = verdict_only(bm.read_responses(clean, reverse=clean.items[5:]))
    assert not result.set_aside and result.fits["rasch"].data.opposed == clean.items[5:]
    assert "run against the other items" in first_lines(result)


def test_too_few_items_left_is_an_error_that_names_the_remedy():
    data = bm.read_responses(rasch_b(4).simulate(800, random_seed=0), reverse="item2")
    with pytest.raises(bm.DataError, match="--reverse item2"):
        verdict_only(data)


@given(st.integers(0, 10**6), st.integers(6, 20), st.booleans(), st.sampled_from([0, 0.2]))
def test_exactly_the_reversed_items_are_found(seed, n_items, is_mastery, missing):
    data = (lsm_c if is_mastery else rasch_b)(n_items, missing=missing).simulate(
        800, random_seed=seed
    )
    rng = np.random.default_rng(seed)
    turned = rng.choice(data.items, rng.integers(n_items // 3 + 1), replace=False).tolist()
    found = opposed_items(bm.read_responses(data, reverse=turned).answers, data.counts)
    assert set(np.array(data.items)[found]) == set(turned)


def test_clean_data_seldom_lose_an_item():
    weak = two_pl([1.5] * 5 + [1e-9] * 3, [0] * 8)
    samples = [weak.simulate(200, random_seed=seed).answers for seed in range(500)]
    two_skills = (
        np.hstack(
            [oracles.simulate(*oracles.rasch_grid(2, [0] * n, 41), 200, s + n) for n in (6, 3)]
        )
        for s in range(0, 5000, 10)
    )
    for group in samples, two_skills:
        assert sum(opposed_items(answers, np.ones(200)).any() for answers in group) < 5


def test_an_adaptive_test_loses_only_an_item_that_is_reversed():
    rng = np.random.default_rng(0)
    full = gaps.full_answers("rasch", 1500, 24, rng)
    assert not bm.fit(gaps.adaptive(full, rng, 12, 3)).set_aside
    full[:, 11] = 1 - full[:, 11]
    assert list(bm.fit(gaps.adaptive(full, rng, 12, 3)).set_aside) == ["item12"]


def test_a_suspect_is_named_where_people_are_too_few_to_be_sure():
    samples = (rasch_b(8).simulate(45, random_seed=seed) for seed in range(10))
    results = [verdict_only(bm.read_responses(each, reverse="item5")) for each in samples]
    misled = [result for result in results if result.verdict in ("lsm", "neither")]
    assert any("may run against" in " ".join(result.notes) for result in misled)
    assert sum("'item5'" not in first_lines(result) for result in misled) <= 1


def test_new_people_must_be_turned_round_too():
    fit, raw = bm.fit(bm.read_responses(FILE, reverse="q3")), pd.read_csv(FILE)
    with pytest.raises(bm.DataError, match=r"reverse=\['q3'\]"):
        fit.persons(raw)
    pd.testing.assert_frame_equal(fit.persons(bm.read_responses(raw, reverse="q3")), fit.persons())

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit

import bayesmix as bm
from bayesmix.cli import main
from bayesmix.misfit import item_dif
from bayesmix.misfit.item_dif import ItemTable, mantel_haenszel
from bayesmix.misfit.matching import matched_scores, pool_levels
from bayesmix.results.dif import judged
from bayesmix.results.findings import note

from .studies.dif import PLANTED, two_groups

COUNTS = np.array([[[60, 40], [35, 10]], [[30, 70], [25, 20]], [[15, 90], [6, 30]]], dtype=float)


def people_left_out(counts, odds_ratio):
    """In each 2 by 2 table, the fewest to remove are all in one cell."""
    total = 0.0
    for (a, b), (c, d) in counts:
        excess = b * c / (a * d) / odds_ratio
        total += min(b, c) * (1 - 1 / excess) if excess > 1 else min(a, d) * (1 - excess)
    return total


@pytest.fixture(scope="module")
def frame():
    answers, group = two_groups(900, 0.4, 0.5, 1.5, np.random.default_rng(0), n_items=6)
    return pd.DataFrame(answers).add_prefix("q").assign(gender=group)


@pytest.fixture(scope="module")
def estimated(frame):
    return bm.dif(frame, "gender", posterior=False)


def test_estimates_agree_with_the_closed_form():
    sizes = COUNTS.sum(axis=(0, 2)) + [20, 5]
    table = ItemTable(COUNTS, sizes)
    found = table.estimates()
    own_ratios = COUNTS[:, 0, 1] * COUNTS[:, 1, 0] / (COUNTS[:, 0, 0] * COUNTS[:, 1, 1])
    between = minimize_scalar(lambda r: people_left_out(COUNTS, r), bounds=(1, 4)).x
    best = min([*own_ratios, between], key=lambda ratio: people_left_out(COUNTS, ratio))
    assert found["no_dif"] == pytest.approx(people_left_out(COUNTS, 1) / sizes.sum())
    assert found["uniform"] == pytest.approx(people_left_out(COUNTS, best) / sizes.sum())
    assert found["balanced"] == pytest.approx(people_left_out(COUNTS / (2 * sizes[:, None]), 1))
    assert table.odds_ratio() == pytest.approx(best, rel=1e-5)
    by_level = np.array([people_left_out([level], 1) for level in COUNTS])
    assert table.residual_by_level() == pytest.approx(by_level / by_level.sum())


def test_mantel_haenszel_on_the_berkeley_admissions():
    admitted = [[512, 89], [353, 17], [120, 202], [138, 131], [53, 94], [22, 24]]
    rejected = [[313, 19], [207, 8], [205, 391], [279, 244], [138, 299], [351, 317]]
    found = mantel_haenszel(np.stack([rejected, admitted], axis=2).astype(float))
    published = {"odds_ratio": 0.9047, "chi2": 1.4269, "p": 0.2323, "delta": 0.2354}
    assert found == pytest.approx(published, abs=1e-4)


def test_pooling_does_not_turn_a_gap_in_ability_into_dif():
    scores = np.arange(41)
    people = 50_000 * np.exp(-0.5 * ((scores[:, None] - [24, 16]) / 7) ** 2) / 17.5
    right = expit((scores - 20) / 6)[:, None]
    ranges, pooled = pool_levels(np.stack([people * (1 - right), people * right], axis=2))
    assert ranges[0, 0] == 1 and ranges[-1, 1] == 39 and len(ranges) < 20
    assert people_left_out(pooled, 1) / people.sum() < 0.003


def test_an_easy_booklet_is_not_taken_for_skill():
    answers = (np.random.default_rng(0).random((500, 8)) < [0.85] * 4 + [0.15] * 4).astype(np.int8)
    answers[:3] = [[1, 1, 0, 0] + [-1] * 4, [-1] * 4 + [1, 1, 0, 0], [1] * 4 + [-1] * 4]
    scores = matched_scores(answers, np.ones(500, int))
    assert scores[:3].tolist() == [2, 6, 8]
    assert (scores[3:] == answers[3:].sum(axis=1)).all()


def test_posterior_puts_the_planted_item_first(frame):
    result = bm.dif(frame, "gender", chains=2, random_seed=0)
    assert result.table.index[0] == f"q{PLANTED}"
    worst, draws = result.table.iloc[0], result.idata["posterior"]
    assert worst["no_dif_lower"] > 0.005 and worst["odds_ratio"] > 1 and worst["mh_delta"] < 0
    assert (draws["gain"] >= 0).all()
    assert np.allclose(draws["gain"], draws["no_dif"] - draws["uniform"])
    assert np.allclose(result.levels["residual"].groupby("item").sum(), 1)


def test_a_failed_posterior_is_withheld(frame, monkeypatch):
    sample = item_dif.sample_index

    def failing(*problems, **options):
        run = sample(*problems, **options)
        return replace(
            run, diagnostics=replace(run.diagnostics, problems=(note("high_r_hat", r_hat=1.5),))
        )

    monkeypatch.setattr(item_dif, "sample_index", failing)
    result = bm.dif(frame, "gender", items=["q1", "q2", "q3"], draws=10, chains=2)
    assert result.table.filter(regex="median|lower|upper").isna().all(axis=None)
    assert not result.table["reliable"].any() and not result.idata["posterior"].attrs["reliable"]
    assert "withheld" in result.notes[-1]
    assert result.table["mh_chi2"].is_monotonic_decreasing


def test_every_way_of_giving_the_group_agrees(frame, estimated, tmp_path):
    coded = frame.assign(gender=(frame["gender"] == "focal").astype(int))
    coded.to_csv(tmp_path / "answers.csv", index=False)
    answers = frame.drop(columns="gender")
    counted = frame.value_counts().reset_index()
    for data, group in [
        (coded, "gender"),
        (tmp_path / "answers.csv", "gender"),
        (bm.read_responses(frame), "gender"),
        (counted, "gender"),
        (answers, frame["gender"].to_numpy()),
        (answers, frame["gender"][::-1]),
    ]:
        pd.testing.assert_frame_equal(bm.dif(data, group, posterior=False).table, estimated.table)


def test_a_column_of_groups_is_never_an_item(frame, estimated):
    coded = frame.drop(columns="gender").assign(urban=(frame["gender"] == "focal").astype(int))
    by_name, by_column = (bm.dif(coded, g, posterior=False) for g in ("urban", coded["urban"]))
    assert by_column.notes == by_name.notes
    relabelled = bm.dif(coded, frame["gender"].to_numpy(), posterior=False)
    assert "it only repeats the groups: 'urban'" in relabelled.notes[-1]
    namesake = bm.dif(frame.drop(columns="gender"), frame["gender"].rename("q0"), posterior=False)
    for result in by_column, relabelled, namesake:
        pd.testing.assert_frame_equal(result.table, estimated.table)


def test_the_other_reference_turns_the_odds_ratios_over(frame, estimated):
    turned = bm.dif(frame, "gender", reference="focal", posterior=False).table
    assert np.allclose(turned["no_dif_estimate"], estimated.table["no_dif_estimate"])
    assert np.allclose(turned["mh_odds_ratio"] * estimated.table["mh_odds_ratio"], 1)


def test_people_and_items_left_out_are_named(frame):
    gapped = frame.assign(easy=1, gender=frame["gender"].mask(frame.index < 7))
    gapped["q0"] = gapped["q0"].where(frame["gender"] == "focal")
    result = bm.dif(gapped, "gender", posterior=False)
    notes = " ".join(result.notes)
    assert "7 people without a group" in notes and "'easy'" in notes and "no π* for 'q0'" in notes
    assert result.table.index[-1] == "q0" and result.table["n_people"].max() == 893


@pytest.mark.parametrize(
    ("group", "options", "message"),
    [
        (["a", "b", "c"] * 300, {}, "exactly two groups"),
        (["a"] * 900, {}, "exactly two groups"),
        (["a", "b"], {}, "each of the 900 rows"),
        (["a"] * 895 + ["b"] * 5, {}, "'b' has 5"),
        ("gender", {"reference": "boy"}, "reference group is one of"),
        ("sex", {}, "is not there"),
    ],
)
def test_unusable_groups_are_refused(frame, group, options, message):
    with pytest.raises(bm.DataError, match=message):
        bm.dif(frame, group, **options)


def test_verbal_aggression(shared):
    table = bm.dif(shared / "items" / "verbal_aggression.csv", "gender", posterior=False).table
    assert len(table) == 24 and table["mh_chi2"].idxmax() == "S2WantShout"
    assert table["no_dif_estimate"].between(0, 73 / 316).all()


def test_one_rule_gives_the_flags_the_order_and_the_headline(capsys):
    file = Path(__file__).parent / "fixtures" / "dif_headline.csv"
    fresh, saved = (
        bm.dif(file, "group", posterior=False),
        bm.load(file.parent / "format_1" / "dif_headline.nc"),
    )
    for result in fresh, saved:
        assert result.table["flagged"].tolist() == [True] + [False] * 11
        assert result.table.index[0] == "q1" and result.table["mh_p"].is_monotonic_increasing
        assert result.summary().split("\n\n")[0].endswith(": 'q1'.")
    pd.testing.assert_frame_equal(saved.table, fresh.table.assign(trend_p=np.nan), check_like=True)
    assert main(["dif", str(file), "--group", "group", "--no-posterior", "--json"]) == 0
    first = json.loads(capsys.readouterr().out)["items"][0]
    assert (first["item"], first["flagged"]) == ("q1", True)


def test_a_flag_needs_both_evidence_and_size():
    columns = ["mh_p", "mh_chi2", "no_dif_estimate", "no_dif_lower", "uniform_lower"]
    rows = {
        "chance": [0.02, 5, 0.09, 0.02, 0],
        "trifling": [1e-9, 37, 0.02, 0.001, 0],
        "crossing": [0.9, 0, 0.08, 0.04, 0.03],
        "unsampled": [1e-4, 15, 0.05, np.nan, np.nan],
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    table = judged(table.assign(trend_p=0.5))
    assert list(table.index) == ["unsampled", "crossing", "trifling", "chance"]
    assert table["flagged"].tolist() == [True, True, False, False]


def test_an_item_mis_keyed_for_one_group_is_flagged_and_not_set_aside():
    answers, group = two_groups(2000, 0.2, 0, 0, np.random.default_rng(0), n_items=11)
    answers[group == "reference", 5] ^= 1
    table = bm.dif(answers, group, posterior=False).table
    assert table.index[0] == "item6" and table["flagged"].iloc[0] and len(table) == 11


def test_the_trend_test_holds_its_level_when_the_groups_differ_in_ability():
    p_values = []
    for seed in range(300):
        answers, group = two_groups(600, 0.4, 1, 0, np.random.default_rng(seed), n_items=8)
        tables = np.zeros((9, 2, 2))
        np.add.at(tables, (answers.sum(axis=1), (group == "focal") * 1, answers[:, 3]), 1)
        p_values.append(item_dif.trend_p(tables))
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.085

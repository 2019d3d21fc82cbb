import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bayesmix.errors import DataError
from bayesmix.readers.read_responses import read_responses

SCORES = {"a": [1, 0, 1, 0], "b": [0, 0, 1, 1], "c": [1, 1, 1, 0]}
ANSWERS = [[1, 0, 1], [0, 0, 1], [1, 1, 1], [0, 1, 0]]
answer_arrays = arrays(
    np.int8, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(-1, 1)
)


def frame(**columns):
    return pd.DataFrame(SCORES | columns)


@given(answer_arrays)
def test_fast_and_recoding_paths_agree(answers):
    fast = read_responses(np.where(answers < 0, np.nan, answers))
    recoded = read_responses(answers + 1, right=2, wrong=1, missing=0)
    for data in (fast, recoded, read_responses(fast.to_frame())):
        assert data.answers.tolist() == answers.tolist()
        assert data.answers.dtype == np.int8
        assert data.n_people == (answers >= 0).any(axis=1).sum()


@given(answer_arrays, st.integers(0, 100))
def test_long_form_in_any_order_equals_wide(answers, seed):
    wide = read_responses(answers, missing=-1).to_frame()
    long = wide.reset_index(names="who").melt("who").sample(frac=1, random_state=seed)
    data = read_responses(long, person="who", item="variable", answer="value")
    assert data.select(wide.columns).answers[data.ids.argsort()].tolist() == answers.tolist()


@given(answer_arrays, st.integers(0, 100))
def test_counts_equal_expanded_rows(answers, seed):
    counts = np.random.default_rng(seed).integers(0, 4, len(answers)) + np.eye(len(answers))[0]
    wide = read_responses(answers, missing=-1).to_frame()
    counted = read_responses(wide.assign(Freq=counts))
    expanded = read_responses(wide.loc[wide.index.repeat(counts.astype(int))])
    assert (counted.n_people, counted.n_missing) == (expanded.n_people, expanded.n_missing)
    assert counted.informative().set_aside == expanded.informative().set_aside


@pytest.mark.parametrize(
    "source",
    [
        [[True, None], [False, True]],
        np.ma.array([[1, 9], [0, 1]], mask=[[0, 1], [0, 0]]),
        pd.DataFrame({"a": [True, False], "b": pd.array([pd.NA, 1], dtype="Int64")}),
        {"a": pd.Categorical([1, 0], categories=[0, 1, 9]), "b": [np.nan, 1]},
    ],
)
def test_booleans_and_every_kind_of_gap(source):
    assert read_responses(source).answers.tolist() == [[1, -1], [0, 1]]


def test_responses_pass_through_and_refuse_recoding():
    data = read_responses(ANSWERS)
    assert read_responses(data) is data
    assert data.informative() is data
    with pytest.raises(DataError, match="read already"):
        read_responses(data, missing=9)


def test_ids_and_text_columns_are_kept_and_named():
    data = read_responses(frame(StudentID=[7, 3, 9, 4], colour=list("rgrg")))
    assert (data.items, data.ids.tolist()) == (("a", "b", "c"), [7, 3, 9, 4])
    assert data.groups["colour"].tolist() == list("rgrg")
    assert "StudentID" in repr(data) and "Kept 'colour'" in repr(data)
    assert read_responses(frame().set_axis(list("wxyz"))).ids.tolist() == list("wxyz")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (frame() + 1, r"'a'.*'2'.*right=2 \(--right 2\) and wrong=1"),
        (frame(b=[0, 9, 1, 1]), r"'b'.*'9'.*row 1.*missing=9 \(--missing 9\)"),
        (frame(b=[0, -99, 1, 1]), r"--missing=-99"),
        (frame(b=[0, "l", 1, 1]), r"'b'.*'l'"),
        (frame(b=["yes", "no", "no", "no"]), r"right='yes'"),
        (frame(b=[0, 0.5, 1, 1]), r"'0.5'"),
        (frame(Female=[0, 1, 0, 1]), r"group='Female' \(--group Female\)"),
        (frame(treatment_group=[True, False] * 2), r"group='treatment_group'"),
        (frame(n=[5, 6, 7, 8]), r"count='n'"),
        (frame(count=[1, -2, 3, 4]), "negative"),
        (frame(count=[1, 2.5, 3, 4]), "whole number"),
        (frame(count=[1, None, 3, 4]), "a blank"),
        (frame(count=1, freq=2), "could each hold"),
        (frame().set_axis(["a", "a", "b"], axis=1), "More than one column"),
        ({"id": [1, 1, 1], "item": list("abc"), "ok": [1, 0, 1]}, r"person='id'"),
        ([[1, 0], [1]], "differ in length"),
        ([1, 0, 1], "two dimensions"),
        (np.empty((0, 3)), "no answers"),
        (np.zeros((2, 2001)), "limit is 2,000"),
        (np.broadcast_to(np.int8(1), (10**7, 60)), "200,000,000"),
    ],
)
def test_doubtful_data_are_refused_with_the_remedy(source, message):
    with pytest.raises(DataError, match=message):
        read_responses(source)


def test_options_settle_a_doubtful_column():
    source = frame(female=[0, 1, 0, 1])
    assert read_responses(source, group="FEMALE").groups["female"].tolist() == [0, 1, 0, 1]
    assert read_responses(source, items=["female", "a"]).items == ("female", "a")
    with pytest.raises(DataError, match="'sex', which is not there"):
        read_responses(source, group="sex")


@pytest.mark.parametrize("omitted", ["missing", "wrong"])
def test_a_person_without_answers_keeps_a_row_but_is_not_counted(omitted):
    data = read_responses([[1, None], [None, None], [0, 1]], omitted=omitted)
    assert data.answers.tolist() == [[1, 0 if omitted == "wrong" else -1], [-1, -1], [0, 1]]
    assert (data.n_people, data.has_gaps) == (2, omitted == "missing")
    assert "No answers in 1 row" in data.notes[0]


def test_constant_items_stay_until_set_aside():
    data = read_responses(frame(b=1, c=0, d=np.nan))
    assert data.n_items == 4
    kept = data.informative()
    assert kept.items == ("a",)
    assert list(kept.set_aside.values()) == [
        "everyone got it right",
        "everyone got it wrong",
        "nobody answered it",
    ]
    with pytest.raises(DataError, match=r"at least 3 items.*'b' \(everyone got it right\)"):
        kept.require(3, 2)
    with pytest.raises(DataError, match="at least 10 people"):
        data.require(3, 10)


def test_an_item_that_varies_late_is_informative():
    answers = np.ones((500, 2))
    answers[-1, 0] = 0
    assert read_responses(answers).informative().items == ("item1",)


def test_take_keeps_rows_together():
    data = read_responses(frame(id=list("wxyz"), sex=list("mfmf"), count=[1, 2, 3, 4])).take([3, 0])
    assert data.to_frame().reset_index().to_numpy().tolist() == [
        ["z", 0, 1, 0, "f", 4],
        ["w", 1, 0, 1, "m", 1],
    ]


@pytest.mark.parametrize("key", [["A", "c"], {"Q2": "C", "q1": "a"}, pd.Series(["A", "C"])])
def test_a_key_scores_options(key):
    data = read_responses({"q1": ["A", "B", None], "q2": ["D", "c", "C"]}, key=key)
    assert data.answers.tolist() == [[1, 0], [0, 1], [-1, 1]]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ([1, 3], "missing=9"),
        ([1], "1 answer for 2 items"),
        (["A", "C"], "No answer matches"),
        ({"q1": 1}, "'q2' is not in the key"),
    ],
)
def test_a_key_does_not_hide_mistakes(key, message):
    with pytest.raises(DataError, match=message):
        read_responses({"q1": [1, 2, 9], "q2": [3, 4, 1]}, key=key)


def test_long_form_refuses_second_answers():
    long = {"p": [1, 1, 1], "i": ["a", "b", "a"], "x": [1, 0, 0]}
    with pytest.raises(DataError, match="'1' answers item 'a' a second time"):
        read_responses(long, person="p", item="i", answer="x")


def test_a_large_array_needs_little_more_than_a_byte_an_answer():
    source = np.random.default_rng(0).integers(0, 2, (100_000, 60)).astype(float)
    tracemalloc.start()
    data = read_responses(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (data.answers == source).all()
    assert peak < 1.5 * source.size


def test_real_options_and_key_give_the_published_scores(shared):
    folder = shared / "items"
    data = read_responses(folder / "sat12_raw.csv", key=folder / "sat12_key.csv", omitted="wrong")
    assert (data.answers == pd.read_csv(folder / "sat12.csv").to_numpy()).all()


def test_real_booklets_and_groups(shared):
    path = shared / "items" / "timss07.csv"
    assert read_responses(path).n_missing == pd.read_csv(path).isna().to_numpy().sum()
    data = read_responses(shared / "items" / "verbal_aggression.csv")
    assert (data.n_people, data.n_items, list(data.groups)) == (316, 24, ["gender"])

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bayesmix.data.tally import as_tally
from bayesmix.errors import DataError
from bayesmix.readers.read_table import read_table

COUNTS = [[5, 7, 1], [2, 0, 9]]
CROSS = "size,lo,mid,hi\nsmall,5,7,1\nlarge,2,0,9\n"
LONG = "size,level,count\nsmall,lo,5\nsmall,mid,7\nsmall,hi,1\nlarge,lo,2\nlarge,hi,9\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_text(text)
        return read_table(tmp_path / "table.csv", **options)

    return read


def labels(table):
    return [table.counts[dim].values.tolist() for dim in table.counts.dims]


@pytest.mark.parametrize(
    "text",
    [
        CROSS,
        LONG,
        LONG.replace("count", "N"),
        LONG.replace("large,lo", "large,LO"),
        LONG + "Total,,24\n",
        "Details,,Values\n" + LONG,
        "Table 1\n\n" + CROSS.replace("size", "").replace(",", ";"),
        "size,lo,mid,hi,Total\nsmall,5,7,1,13\nlarge,2,0,9,11\nTotal,7,7,10,24\n",
        "lo,mid,hi,size\n5,7,1,small\n2,0,9,large\n",
        "size,lo,mid,hi,remarks\nsmall,5,7,1,checked\nlarge,2,0,9,\n",
    ],
)
def test_every_form_gives_the_same_table(read, text):
    table = read(text)
    assert table.counts.values.tolist() == COUNTS
    assert labels(table) == [["small", "large"], ["lo", "mid", "hi"]]
    assert table.n_people == 24


@given(
    arrays(int, array_shapes(max_dims=4, min_side=2, max_side=4), elements=st.integers(1, 50)),
    st.integers(0, 100),
)
def test_shuffled_cells_with_numeric_labels_come_back_in_order(counts, seed):
    levels = [[str(4 * i + 2) for i in range(size)] for size in counts.shape]
    index = pd.MultiIndex.from_product(levels, names=list("abcd")[: counts.ndim])
    series = pd.Series(counts.ravel(), index).sample(frac=1, random_state=seed)
    for source in (series, series.reset_index(name="count")):
        table = read_table(source, totals=False)
        assert (table.counts.values.tolist(), labels(table)) == (counts.tolist(), levels)


def test_pandas_cross_tabulations_and_rows_of_people():
    people = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (200, 3)), columns=list("abc"))
    expected = np.zeros((3, 3, 3))
    np.add.at(expected, tuple(people.to_numpy().T), 1)
    for table in (
        read_table(pd.crosstab([people.a, people.b], people.c, margins=True)),
        read_table(pd.crosstab(people.a, [people.b, people.c], margins=True)),
        read_table(people, variables=list("abc")),
    ):
        assert table.counts.dims == ("a", "b", "c")
        assert (table.counts.values == expected).all()
    with pytest.raises(DataError, match="--variables"):
        read_table(people)


def test_outer_labels_printed_once_and_a_category_called_n(read):
    table = read("sex,dept,y,n\nm,A,1,2\n,B,3,4\nf,A,5,6\n,B,7,8\n")
    assert table.counts.values.tolist() == [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]


def test_categorical_order_is_kept():
    level = pd.Categorical(["hi", "lo"], categories=["lo", "mid", "hi"])
    table = read_table(pd.DataFrame({"level": level, "count": [3, 4]}))
    assert (labels(table), table.counts.values.tolist()) == ([["lo", "mid", "hi"]], [4, 0, 3])


@pytest.mark.parametrize(
    "text", ["f,s,count\nup,down,1\nup,up,8\ndown,up,2\ndown,down,9", ",Down,Up\nup,1,8\ndown,9,2"]
)
def test_a_square_table_has_its_diagonal_in_place(read, text):
    assert read(text).counts.values.tolist() == [[8, 1], [2, 9]]


def test_a_diagonal_through_shifted_labels_is_refused(read):
    with pytest.raises(DataError, match="row 'B' with column 'C'"):
        read(",b,C,D\nA,1,2,3\nB,4,5,7\nC,7,8,2", structural_zeros="diagonal")
    unrelated = read(",X,B,Z\nA,1,2,3\nB,4,5,7\nC,7,8,2", structural_zeros="diagonal")
    assert (unrelated.structural_zeros == np.eye(3)).all()


def test_labels_are_matched_without_a_search_for_each(monkeypatch):
    monkeypatch.setattr(
        "bayesmix.readers.read_table.position_of", lambda *_: pytest.fail("Searched.")
    )
    table = xr.DataArray(np.arange(1, 5), {"kind": list("abcd")})
    for cells in (table > 3)[::-1], [("d",)]:
        assert read_table(table, structural_zeros=cells).structural_zeros.tolist() == [0, 0, 0, 1]


def test_labels_that_differ_in_case_stay_apart_when_each_has_a_count(read):
    table = read("gene,ill,count\nAA,y,1\nAa,y,2\nAA,n,3\nAa,n,4\n")
    assert labels(table)[0] == ["AA", "Aa"]


def test_bare_numbers_and_data_arrays(read):
    array = xr.DataArray(COUNTS, {"x": ["p", "q"], "y": [3, 2, 1]})
    for table in (read("5 7 1\n2 0 9\n"), read_table(pd.DataFrame(COUNTS)), read_table(array)):
        assert table.counts.values.tolist() == COUNTS
    assert labels(table) == [["p", "q"], ["3", "2", "1"]]
    assert read_table(table) is table


def test_variables_name_reorder_or_sum(read):
    assert read_table(COUNTS, variables=["a", "b"]).counts.dims == ("a", "b")
    assert read(LONG, variables=["level", "size"]).counts.values.T.tolist() == COUNTS
    assert read(LONG, variables="level").counts.values.tolist() == [7, 7, 10]


@pytest.mark.parametrize(
    "cells",
    [
        "diagonal",
        "blank",
        [("a", "a"), ("b", "b")],
        np.eye(2, dtype=bool),
        pd.DataFrame([[False, True], [True, False]], ["a", "b"], ["b", "a"]),
    ],
)
def test_structural_zeros(read, cells):
    table = read(",a,b\na,-,3\nb,4,\n", structural_zeros=cells)
    assert table.structural_zeros.tolist() == [[True, False], [False, True]]
    assert table.counts.values.tolist() == [[0, 3], [4, 0]]


def test_counts_in_structural_zeros_are_left_out_aloud():
    source = np.array([[9.0, 1], [2, 9]])
    table = read_table(source, structural_zeros="diagonal")
    assert (table.n_people, source[0, 0]) == (3, 9)
    assert "count of 18" in repr(table)


@pytest.mark.parametrize(("cells", "whole"), [([3 + 1e-7, 5], True), ([1e-8, 3e-8], False)])
def test_a_table_and_its_tally_agree_on_whole_counts(cells, whole):
    table = read_table(cells)
    assert table.is_counts == as_tally(table).counts_people == (not table.notes) == whole


def test_proportions_need_a_sample_size(read):
    text = ";a;b\nx;0,333;0,167\ny;0,25;0,25\n"
    assert not read(text).is_counts
    table = read(text, n=12)
    assert table.is_counts
    assert table.counts.values.tolist() == [[4, 2], [3, 3]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG.replace("7", "-7"), {}, "line 3, is negative"),
        (LONG + "small,lo,1\n", {}, "repeated: at line 2 and line 7"),
        (CROSS.replace("0", ""), {}, "size='large', column='mid' is blank"),
        (CROSS + "Total,7,7,11\n", {}, "is 11, but its cells add up to 10"),
        (",a,b,z\nx,1,2,3\ny,3,4,7\nz,4,6,10\n", {}, "--no-totals"),
        ("a,b,c\n10,20,30\n40,50,60\n", {}, "row labels or counts"),
        ("small,5,7,1\nlarge,2,0,9\n", {}, "labels or counts"),
        (LONG.replace("count", "seen"), {}, "count='seen'"),
        (",a,b\nx,0,0\ny,0,0\n", {}, "Every cell"),
        (CROSS, {"structural_zeros": "diagonal"}, "square"),
        (CROSS, {"structural_zeros": [("small", "top")]}, "'top', which is not there"),
        (CROSS, {"n": 0}, "whole number"),
    ],
)
def test_doubtful_tables_are_refused(read, text, options, message):
    with pytest.raises(DataError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [([[1, -2]], "negative"), ([[1, 2], [3]], "equal length"), (np.ones((400, 400)), "100,000")],
)
def test_bad_arrays_are_refused(source, message):
    with pytest.raises(DataError, match=message):
        read_table(source)

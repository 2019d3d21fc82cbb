import argparse
import subprocess
import sys

import pandas as pd
import pyreadstat
import pytest

from bayesmix.cli import inputs
from bayesmix.errors import DataError
from bayesmix.readers.read_responses import read_responses

CLEAN = "a,b,c\n1,0,1\n0,,1\n1,1,0\n"
ANSWERS = [[1, 0, 1], [0, -1, 1], [1, 1, 0]]
FRAME = pd.DataFrame({"id": ["007", "08", "9"], "a": [1, 0, 1], "b": [0, None, 1], "c": [1, 1, 0]})


@pytest.fixture
def write(tmp_path):
    def write(content, name="answers.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\r\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        "\ufeff" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Spring exam, form B\nExported,2024\n\n" + CLEAN,
        "Part 1,,Part 2\n" + CLEAN,
        "a;b;c\n1,0;0,0;1,0\n0,0;;1,0\n1,0;1,0;0,0\n",
        "a,b,c\nTRUE,false,True\nFALSE,NA,TRUE\nTRUE,TRUE,FALSE\n",
        '"a" "b" "c"\n"1" 1 0 1\n"2" 0 NA 1\n"3" 1 1 0\n',
        ",a,b,c\n0,1,0,1\n1,0,,1\n2,1,1,0\n",
        "name,a,b,c\nAl,1,0,1\nBo,0,.,1\nCy,1,1,0\nTotal,2,1,2\n",
    ],
)
def test_untidy_files_read_like_the_clean_one(write, text):
    data = read_responses(write(text))
    assert (data.items, data.answers.tolist()) == (("a", "b", "c"), ANSWERS)


@pytest.mark.parametrize(
    "text",
    [
        "1,0,1\n0,,1\n1,1,0\n",
        "1  0 1\n 0 . 1\n1 1 0",
        "Al,1,0,1\nBo,0,,1\nCy,1,1,0\n",
        "0,1,2\n1,0,1\n0,,1\n1,1,0\n",
        "1,2,3\n1,0,1\n0,,1\n1,1,0\n",
    ],
)
def test_the_first_row_is_data_unless_it_numbers_the_items(write, text):
    assert read_responses(write(text)).answers.tolist() == ANSWERS


def test_names_and_ids_stay_text(write):
    names = ("<script>alert(1)</script>", "=1+1", "a/b", "$x_$", "NA")
    data = read_responses(write(f"id,{','.join(names)}\n007,1,0,1,0,1\nNA,0,1,1,0,0\n7,,,,,\n"))
    assert (data.items, data.ids.tolist(), data.n_people) == (names, ["007", "NA", "7"], 2)


def test_spellings_of_a_group_are_joined(write):
    data = read_responses(write("a,b,sex\n1,0,Male.\n0,1,male\n1,1,male\n0,0,female\n"))
    assert data.groups["sex"].tolist() == ["male", "male", "male", "female"]


def test_thousands_marks(write):
    assert read_responses(write('a,b,count\n1,0,"1,880"\n0,1,20\n')).n_people == 1900
    assert read_responses(write("a;b;count\n1;0;1.880\n0;1;20\n"), decimal=",").n_people == 1900


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("\n,,\n", "a.csv", "no rows of data"),
        ("a,b,c\n", "a.csv", "no rows of data"),
        (b"\x89PNG\r\n\x1a\n\x00", "a.csv", "not UTF-8 text"),
        (bytes(200), "a.csv", "not UTF-8 text"),
        (CLEAN.encode("utf-16"), "a.txt", "--encoding"),
        (CLEAN, "a.xlsx", "not a readable workbook"),
        (CLEAN, "a.sav", "not a readable SPSS"),
        (CLEAN + "1,0\n", "a.csv", "line 5 has 2 fields"),
        (CLEAN + "1,0,1,1\n", "a.csv", "line 5 has 4 fields"),
        ("Title\n\n" + CLEAN + "1,o,1\n", "a.csv", "'b'.*'o'.*line 7"),
        ("a;b;count\n1;0;1.880\n0;1;20\n", "a.csv", "could be 1880"),
        ("id,a,b,c\ns1,A,B,C\ns2,A,C,C\n", "a.csv", "--no-header"),
        ("x1,1,,,\nx2,1,1,0,1\nx3,1,0,1,0\n", "a.csv", "no name"),
        ("1,2,3\n1,2,3\n2,2,3\n1,3,1\n", "a.csv", "--no-header"),
        (",".join(f"q{i}" for i in range(2100)) + "\n1,1\n", "a.csv", "limit is 2,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_the_cause(write, content, name, message):
    with pytest.raises(DataError, match=message):
        read_responses(write(content, name))


def test_absent_file_and_folder(tmp_path):
    with pytest.raises(DataError, match="no file"):
        read_responses(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="is a folder"):
        read_responses(tmp_path)


def test_a_named_encoding(write):
    path = write(CLEAN.replace("a", "é").encode("cp1252"))
    assert read_responses(path, encoding="cp1252").items[0] == "é"


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "dta"])
def test_other_formats(tmp_path, suffix):
    path = tmp_path / f"answers.{suffix}"
    if suffix == "xlsx":
        FRAME.to_excel(path, index=False, startrow=2, startcol=1)
    else:
        getattr(pyreadstat, f"write_{suffix}")(FRAME, str(path))
    data = read_responses(path)
    assert (data.answers.tolist(), data.ids.tolist()) == (ANSWERS, ["007", "08", "9"])


def test_several_sheets_need_a_choice(tmp_path):
    path = tmp_path / "answers.xlsx"
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="Spring", index=False)
        FRAME[:2].to_excel(book, sheet_name="Autumn", index=False)
    with pytest.raises(DataError, match="--sheet Spring"):
        read_responses(path)
    assert read_responses(path, sheet="autumn").n_people == 2


@pytest.mark.parametrize(
    "key", ["Item,Key\nq2,C\nq1,A\nq3,B\n", "q1,q2,q3\nA,C,B\n", "A,C,B\n", "key\nA\nC\nB\n"]
)
def test_key_files(write, key):
    data = read_responses(write("q1,q2,q3\nA,B,B\nB,C,A\n"), key=write(key, "key.csv"))
    assert data.answers.tolist() == [[1, 0, 1], [0, 1, 0]]


def parse(*words):
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    inputs.add_any_options(parser)
    return parser.parse_args(map(str, words))


def test_command_line_options_reach_the_readers(write):
    path = write("q1,q2,sex\nA,-99,0\nB,C,1\n")
    data = inputs.responses_from(parse(path, "--key", "A,C", "--missing=9,-99", "--group", "sex"))
    assert data.answers.tolist() == [[1, -1], [0, 1]]
    table = inputs.table_from(parse("eye_hair", "--structural-zeros", "Blue,Red"))
    assert table.n_people == 592 - 17
    with pytest.raises(DataError, match="leave out --key"):
        inputs.table_from(parse("eye_hair", "--key", "A,C"))


def test_a_file_wins_over_a_bundled_name(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert inputs.responses_from(parse("lsat7")).n_people == 1000
    write(CLEAN, "lsat7")
    assert inputs.responses_from(parse("lsat7")).n_people == 3


def test_heavy_libraries_are_not_imported():
    code = (
        "import sys, bayesmix; bayesmix.datasets.NAMES; "
        "import bayesmix.cli.inputs; assert 'pandas' not in sys.modules; "
        "import bayesmix.readers.read_responses, bayesmix.readers.read_table; "
        "assert not {'xarray', 'scipy', 'numba', 'pymc'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

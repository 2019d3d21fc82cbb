import io
import json
import subprocess
import sys

import pandas as pd
import pytest

import bayesmix as bm
from bayesmix.cli import commands, main
from bayesmix.cli.models import model_named
from bayesmix.cli.parser import build_parser


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a folder that holds exam.csv, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    frame = bm.datasets.load("stouffer_toby").to_frame().rename(columns={"A": "=1+1"})
    people = {"id": [f"p{row}" for row in range(216)], "sex": ["f", "m"] * 108}
    frame.assign(easy=1, **people).to_csv("exam.csv", index=False)

    def command(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_compare_gives_json_and_files(run):
    files = "--save out.nc --items-csv items.csv --persons-csv persons.csv"
    status, out, _ = run(f"compare exam.csv --seed 1 --json --ci-prob 0.9 {files}")
    content, saved = strict(out), bm.load("out.nc")
    assert status == 0
    assert (content["verdict"], tuple(content["path"])) == (saved.verdict, saved.path)
    assert content["shape"]["answer"] == saved.shape.answer
    assert [row["model"] for row in content["ranking"]] == list(saved.ranking.index)
    assert [test["p_value"] for test in content["tests"]] == list(saved.tests["p_value"])
    figures = saved.intervals(ci_prob=0.9)
    for part in ("estimate", "median", "lower", "upper", "reliable"):
        assert content["lam"][part] == figures[part]["lam"]
        assert content["pi_star"]["lsm"][part] == figures[part]["pi_star[lsm]"]
    assert content["set_aside"] == {"easy": "everyone got it right"} and content["seed"] == 1
    items, persons = (pd.read_csv(f"{name}.csv", index_col=0) for name in ("items", "persons"))
    assert list(items.index) == ["'=1+1", "B", "C", "D"]
    assert {"n", "rasch_difficulty", "lsm_slip"} <= set(items)
    assert list(persons.index) == [f"p{row}" for row in range(216)]
    assert list(persons["lsm_p_master"]) == pytest.approx(saved.fits["lsm"].persons()["p_master"])


def test_a_holdout_without_a_posterior_has_nulls(run):
    _, out, err = run("compare exam.csv --holdout exam.csv --no-posterior --json --quiet")
    content = strict(out)
    assert content["method"] == "two-stage" and content["lam"]["median"] is None
    assert err == ""


def test_a_closed_pipe_does_not_cost_the_files(run, monkeypatch, tmp_path):
    def closed(*_, **__):
        raise BrokenPipeError

    monkeypatch.setattr(commands, "print", closed, raising=False)
    line = "pistar eye_hair --model independence --no-posterior --save out.nc"
    with pytest.raises(BrokenPipeError):
        commands.run(build_parser().parse_args(line.split()))
    assert bm.load(tmp_path / "out.nc").estimate > 0


def test_a_terminal_without_greek_gets_it_spelled(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("compare exam.csv --no-posterior --seed 1 --details")[0] == 0
    assert b"(lambda)" in sys.stdout.buffer.getvalue()


def test_pistar_gives_every_kind_of_limit(run):
    content = strict(run("pistar eye_hair --model Independence --tolerance 0.1 --json --seed 1")[1])
    assert content["estimate"] == pytest.approx(0.2959, abs=1e-4)
    assert 0.1 < content["lower"] < content["median"] < content["upper"]
    assert content["lower_limit"] < content["estimate"] < content["jackknife"]["upper"]
    assert content["p_below"] < 0.01


def test_pistar_compares_models(run):
    models = "--model uniform_association --model log-linear --margins Eye Hair"
    status, out, _ = run(f"pistar eye_hair {models} --tolerance 0.2 --seed 1")
    assert status == 0
    assert "From [Eye][Hair] to uniform association" in out and "under 20%" in out


def test_proportions_get_an_estimate_and_a_reason(run, tmp_path):
    (tmp_path / "shares.csv").write_text("a,b,count\nx,u,.208\nx,v,.162\ny,u,.252\ny,v,.378\n")
    status, out, _ = run("pistar shares.csv --model independence")
    assert status == 0 and "10.0%" in out and "There is no interval" in " ".join(out.split())
    assert strict(run("pistar shares.csv --model independence --json")[1])["lower_limit"] is None


def test_answers_are_not_taken_for_a_table_of_counts(run):
    pd.read_csv("exam.csv", index_col="id")[["B", "C", "D"]].to_csv("bare.csv")
    command = "pistar bare.csv --model independence --no-posterior --json"
    status, _, err = run(command)
    assert status == 1 and "only 0 and 1" in err and "--variables" in err
    assert strict(run(f"{command} --variables B,C")[1])["df"] == 1


def test_dif_gives_words_and_a_table(run):
    status, out, _ = run("dif exam.csv --group sex --reference m --no-posterior --items-csv d.csv")
    assert status == 0 and "above 1 favours 'm'" in " ".join(out.split())
    assert len(pd.read_csv("d.csv")) == 4
    assert strict(run("dif exam.csv --group sex --no-posterior --json")[1])["group"] == "sex"


@pytest.mark.parametrize(
    ("name", "built"),
    [("QUASI_independence", "quasi_independence"), ("2PL", "two_pl"), ("4_Class", "4_class")],
)
def test_model_names_are_forgiving(name, built):
    assert model_named(name).build().name == built


MISTAKES = {
    "compare absent.csv": "no file absent.csv",
    "compare exam.csv --items B,C,D": "at least 4 items",
    "compare exam.csv --holdout absent.csv": "no file absent.csv",
    "compare exam.csv --holdout exam.csv --method joint": "--method two-stage",
    "compare exam.csv --report nowhere/a.html": "folder that exists",
    "compare exam.csv --items-csv ./exam.csv": "overwrite the input",
    "compare exam.csv --report a --save a": "overwrite the output of --report",
    "compare exam.csv --categories B,Z": "names Z",
    "compare exam.csv --models lsm LSM": "named twice",
    "compare exam.csv --alpha 5": "between 0 and 1",
    "compare exam.csv --items-c a.csv": "unrecognized",
    "pistar eye_hair --model 1-class": "Choose from lsm, rasch",
    "pistar eye_hair --model log-linear": "--margins",
    "pistar eye_hair --model independence --tolerance .1 --no-posterior": "needs the posterior",
    "dif exam.csv": "--group COLUMN",
    "dif exam.csv --group sex --reference x": "'x'",
}


@pytest.mark.parametrize(("line", "phrase"), MISTAKES.items())
def test_a_mistake_gets_a_message(run, line, phrase):
    status, out, err = run(line)
    assert status in (1, 2) and out == "" and phrase in err


def test_mistakes_are_found_before_anything_slow_is_imported(run):
    script = f"""
import contextlib, sys
from bayesmix.cli import main
for line in {["--help", *MISTAKES]!r}:
    with contextlib.suppress(SystemExit):
        main(line.split())
    assert not {{"pymc", "numba", "matplotlib"}} & set(sys.modules), line
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr.splitlines()[-1]


def test_ctrl_c_is_quiet_even_from_compiled_code(run, monkeypatch):
    def interrupted(*args, **options):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr(bm, "compare", interrupted)
    assert run("compare exam.csv") == (130, "", "")


def test_the_package_runs_as_a_module():
    command = [sys.executable, "-m", "bayesmix", "--version"]
    assert subprocess.check_output(command, text=True).strip() == f"bayesmix {bm.__version__}"

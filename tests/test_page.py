import base64
from html.parser import HTMLParser

import pandas as pd
import pytest

import bayesmix as bm
from bayesmix.report.text.methods import methods

QUIET = {"random_seed": 7, "progressbar": False}
AWKWARD = ["<script>alert(1)</script>", "=1+1", "a/b", "$x_$"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    frame = bm.datasets.load("stouffer_toby").to_frame().set_axis(AWKWARD, axis=1)
    path = tmp_path_factory.mktemp("answers") / "exam.csv"
    ids, surnames = [f"pupil-{row % 215}" for row in range(216)], ["Smith", "Smith", "SMITH"] * 72
    frame.assign(id=ids, surname=surnames).to_csv(path, index=False)
    return bm.read_responses(path)


@pytest.fixture(scope="module")
def result(answers):
    return bm.compare(answers, **QUIET)


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    return Page(result.to_html(tmp_path_factory.mktemp("page") / "report.html"))


def test_the_page_loads_nothing_and_runs_nothing(page):
    assert not page.tags & {"script", "iframe", "object", "embed"}
    assert all(address.startswith("data:") for address in page.addresses)
    assert "url(" not in page.text and "@import" not in page.text
    images = [a.partition(",")[2] for a in page.addresses if a.startswith("data:image")]
    assert images and all(base64.b64decode(image).startswith(b"\x89PNG") for image in images)


def test_the_page_holds_the_whole_account(page, result):
    assert " ".join(result.summary().split("\n\n")[0].split()) in page.text
    r_hat = result.diagnostics["r_hat"]["pi_star[lsm]"]
    wanted = [*AWKWARD, f"π* of LSM{r_hat:.3f}", "Seed 7", f"bayesmix {bm.__version__}"]
    for phrase in [*wanted, "parametric bootstrap", "Alvord, G.", "Rudas, T., Clogg"]:
        assert phrase in page.text


def test_the_shape_comes_first_and_the_flow_after_the_tables(page):
    parts = ["fits best with one hump", "Why", "The decision flow", "Methods"]
    assert sorted(parts, key=page.text.index) == parts
    assert "bm." not in page.text and "step I" not in page.text


def test_the_page_names_no_person(page, result):
    assert "pupil-0" in result.summary()
    assert "pupil-" not in page.text and "Some IDs repeat" in page.text
    assert "SMITH" in result.summary() and "smith" not in page.text.lower()


def test_the_methods_are_those_that_were_run(answers):
    models = bm.Rasch(priors="flat"), bm.LSM()
    paragraph, references = methods(
        bm.compare(answers, models=models, holdout=answers, posterior=False, alpha=0.1, **QUIET)
    )
    assert "maximum likelihood for Rasch" in paragraph and "α = 0.1" in paragraph
    assert "a second sample of 216 people" in paragraph
    assert "No-U-Turn" not in paragraph and "π*" not in paragraph
    assert not any("Rudas" in work for work in references)


def test_a_failed_page_leaves_the_earlier_one(result, tmp_path, monkeypatch):
    def fail(result):
        raise OSError("No space left")

    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr("bayesmix.report.page.report_figures", fail)
    with pytest.raises(OSError):
        result.to_html(path)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_csv_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    frame = pd.DataFrame(
        {"@sum": [-1.5, 2], "kind": pd.Categorical([" =cmd", "数学"]), "mixed": ["-x", -3]},
        pd.MultiIndex.from_tuples([("=1+1", "+a"), ("a;=b", "c")], names=["=item", "other"]),
    )
    lines = bm.write_csv(frame, tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines == [
        '"\'=item","other","\'@sum","kind","mixed"',
        '"\'=1+1","\'+a",-1.5,"\' =cmd","\'-x"',
        '"a;=b","c",2.0,"数学",-3',
    ]
    assert frame["mixed"].iloc[0] == "-x"

import io
import logging
import textwrap
from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

import bayesmix as bm
from bayesmix.api.result import ALL_TABLES
from bayesmix.report.plots import lettering, palette, report_figures, to_png
from bayesmix.results.findings import Diagnostics, note

from .test_summary import with_outcomes, with_test

NAMES = ["<script>alert(1)</script>", "$x_$", "分数", "_a/b: " + "a very long question " * 5]
PARTS = "observed", "fitted", "residual"
QUIET = {"progressbar": False, "random_seed": 1}
SMALL = {"draws": 100, "chains": 2, **QUIET}

mpl.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def answers():
    data = bm.datasets.load("stouffer_toby")
    return pd.DataFrame(np.repeat(data.answers, data.counts, axis=0), columns=NAMES)


@pytest.fixture(scope="module")
def comparison(answers):
    return bm.compare(answers, method="two-stage", **SMALL)


@pytest.fixture(scope="module")
def table_comparison():
    models = bm.Independence(), bm.UniformAssociation()
    return bm.compare(bm.datasets.load("eye_hair"), models=models, posterior=False, **QUIET)


@pytest.fixture(scope="module")
def index():
    return bm.pi_star(bm.datasets.load("ucb"), bm.Independence(), **QUIET)


@pytest.fixture(scope="module")
def series(comparison):
    table = comparison.intervals().drop("lam").set_axis(list(comparison.pi_star))
    settings = {"ci_prob": 0.95, "tolerance": 0.1}
    return bm.PiStarComparison(table, comparison.pi_star, comparison.idata, settings, Diagnostics())


@pytest.fixture(scope="module")
def study():
    verdicts = ["rasch", "both", "both", "lsm", "rasch", "rasch", "rasch", "neither"]
    rows = {"method": "bootstrap", "n_people": [100] * 4 + [400] * 4, "error": ""}
    settings = {"truth": "rasch", "models": ["rasch", "lsm"], "requested": 8}
    settings["labels"] = {"rasch": "Rasch", "lsm": "LSM"}
    return bm.Study(pd.DataFrame(rows | {"verdict": verdicts}), settings)


@pytest.fixture(scope="module")
def dif():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=800)
    logits = rng.normal(size=(800, 1)) - np.linspace(-1, 1, 8) - np.outer(group, 2 * np.eye(8)[1])
    data = pd.DataFrame((rng.logistic(size=logits.shape) < logits) * 1, columns=[*NAMES, *"EFGH"])
    data["group"] = np.where(group, "女", "$m_$")
    return bm.dif(data, "group", reference="$m_$", posterior=False, **QUIET)


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def line(figure, label):
    return next(one for one in figure.axes[0].lines if one.get_label() == label)


def checks(reliable):
    return Diagnostics(problems=() if reliable else (note("not_finite"),))


def marked(index, reliable, **changes):
    return replace(index, tables=index.tables | {"checks": checks(reliable)}, **changes)


@pytest.mark.parametrize(
    ("name", "n_figures"),
    [
        ("comparison", 10),
        ("table_comparison", 3),
        ("index", 2),
        ("series", 3),
        ("study", 1),
        ("dif", 2),
    ],
)
def test_plots_leave_no_trace(name, n_figures, request, recwarn, caplog, monkeypatch):
    result = request.getfixturevalue(name)
    monkeypatch.setattr(bm.PiStar, "sample", lambda *_, **__: pytest.fail("A plot sampled."))
    plt.close("all")  # Tests in other files may have left theirs open.
    recwarn.clear()
    settings = mpl.rcParams.copy()
    pictures = [to_png(figure, dpi=40) for _, figure in report_figures(result.record(ALL_TABLES))]
    assert len(set(pictures)) == n_figures
    assert not plt.get_fignums()
    overview = result.plot()
    overview.savefig(io.BytesIO(), dpi=40, bbox_inches="tight")
    assert plt.get_fignums() == [overview.number]
    assert mpl.rcParams == settings
    assert not [str(warning.message) for warning in recwarn]
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_mistakes_name_the_choices_and_open_no_figure(comparison, table_comparison):
    with pytest.raises(
        ValueError, match="'shape', 'ranking', 'lambda', 'pi_star', 'scores', 'flow', 'items'"
    ):
        comparison.plot("nope")
    with pytest.raises(ValueError, match="from 'lambda', 'cells', 'flow', or"):
        table_comparison.plot("pi_star")
    with pytest.raises(ValueError, match="no plot 'person_item_map' for this model"):
        comparison.plot("person_item_map", model="lsm")
    with pytest.raises(ValueError, match="one of rasch, lsm"):
        comparison.plot("items", model="2pl")
    with pytest.raises(ValueError, match="items must be among"):
        comparison.plot("items", items=["nope"])
    with pytest.raises(TypeError, match="It takes items, ci_prob, color"):
        comparison.plot("items", colour="red")
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("relative", "path"),
    [
        ((1, 1), ("I-A", "II-B")),
        ((0, 1), ("I-B", "III-A")),
        ((1, 0), ("I-C", "IV-B")),
        ((0, 0), ("I-D",)),
    ],
)
def test_flow_darkens_only_the_path_taken(comparison, relative, path):
    flow = replace(
        comparison.flow, absolute={k: comparison.flow.absolute[k] for k in comparison.fits}
    )
    texts = (
        with_outcomes(replace(comparison, flow=flow), relative, (0, 1)).plot("flow").axes[0].texts
    )
    steps = {t.get_text().split(":")[0]: t.get_color() for t in texts if "-" in t.get_text()[:4]}
    assert len(steps) == 12
    assert tuple(step for step, colour in steps.items() if colour == "#222222") == path


def test_flow_gives_a_simulated_p_value_as_the_summary_does(comparison):
    simulated = with_test(comparison, "relative", "rasch", p_value=0.005, replicates=199)
    assert "Rasch: p at most 0.005" in words(simulated.plot("flow"))


def test_the_2pl_has_a_colour_of_its_own():
    assert palette.model_colour(bm.TwoPL().name) != palette.model_colour("any other")


def test_scores_are_each_models_own_and_keep_its_colour(comparison):
    figure = comparison.plot("scores")
    for name, fit in comparison.fits.items():
        drawn = line(figure, fit.label)
        np.testing.assert_allclose(drawn.get_ydata(), fit.score_distribution()["expected"])
        assert (
            comparison.plot("profile", model=name).axes[0].lines[0].get_color() == drawn.get_color()
        )
    assert line(figure, "Rasch").get_color() != line(figure, "LSM").get_color()


def test_fitted_cells_of_independence_are_products_of_margins(table_comparison):
    counts = bm.datasets.load("eye_hair").counts.values
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)).ravel() / counts.sum()
    drawn = line(table_comparison.fits["independence"].plot(), "independence")
    np.testing.assert_allclose(drawn.get_xdata(), expected, rtol=0.01)


def test_map_puts_items_at_their_difficulties(comparison):
    places = comparison.plot("person_item_map").axes[1].lines[0].get_ydata()
    difficulty = comparison.fits["rasch"].estimates["difficulty"]
    np.testing.assert_allclose(places, np.sort(difficulty), atol=1e-6)


def test_parts_of_a_three_way_table_add_up(index):
    observed, fitted, residual = (
        ax.images[0].get_array() for ax in index.plot("decomposition").axes
    )
    np.testing.assert_allclose(observed, bm.datasets.load("ucb").counts.values.reshape(4, 6))
    np.testing.assert_allclose(fitted + residual, observed, atol=1e-4)
    assert residual.sum() == pytest.approx(index.estimate * index.n_people)


def test_a_one_way_table_keeps_its_order(index):
    parts = {part: getattr(index, part).sum(["Admit", "Gender"]) for part in PARTS}
    ax = replace(index, **parts).plot("decomposition").axes[0]
    assert [text.get_text() for text in ax.get_yticklabels()] == list("ABCDEF")
    residual = index.n_people * index.estimate * parts["residual"]
    np.testing.assert_allclose(ax.containers[1].datavalues, residual)


def test_power_curve_shows_rates_and_their_errors(study):
    curve, _, (bars,) = study.plot("power").axes[0].containers[0]
    assert list(curve.get_ydata()) == [0.25, 0.75]
    assert np.ptp(bars.get_segments()[0][:, 1]) == pytest.approx(2 * np.sqrt(0.25 * 0.75 / 4))


def test_dif_points_to_the_favoured_group(dif):
    shares, deltas = dif.plot().axes
    assert shares.get_yticklabels()[0].get_text() == "$x_$"
    assert deltas.containers[0].datavalues[0] < 0
    assert deltas.get_title("left") == "← favours $m_$"
    failed = replace(dif, table=dif.table.assign(problem="R-hat is 1.5"))
    assert "unreliable" in words(failed.plot())


def test_an_item_without_a_measure_of_dif_is_marked_and_has_no_panel(answers):
    group = np.arange(len(answers)) % 2
    result = bm.dif(
        answers.assign(rare=answers.iloc[:, 0].where(group == 0)), group, posterior=False
    )
    shown = words(result.plot("dif"))
    assert "rare ‡" in shown and "‡ too few scores" in shown and "unreliable" not in shown
    assert len(result.plot("levels").axes) == result.levels.index.unique("item").size


def test_unreliable_posteriors_are_marked_and_not_drawn(comparison):
    for reliable in True, False:
        result = replace(
            comparison,
            lam_checks=checks(reliable),
            indices={name: marked(one, reliable) for name, one in comparison.pi_star.items()},
        )
        for kind in "lambda", "pi_star", "posterior":
            figure = result.plot(kind)
            assert ("unreliable" in words(figure)) != reliable
            assert bool(figure.axes[0].collections) == reliable


def test_a_bound_is_called_one(comparison):
    for is_bound in True, False:
        index = marked(comparison.pi_star["rasch"], True, is_bound=is_bound)
        for kind in "posterior", "profile", "decomposition":
            assert ("at least" in words(index.plot(kind))) == is_bound


def test_remembered_tables_are_enough_without_the_models(comparison):
    def contents(result):
        figures = [result.plot(model="rasch"), result.indices["lsm"].plot(), result.plot()]
        return [words(figure) for figure in figures]

    def stripped(parts):
        return {k: replace(v, model=None, tables=dict(v.tables)) for k, v in parts.items()}

    before = contents(comparison)
    loaded = replace(
        comparison, fits=stripped(comparison.fits), indices=stripped(comparison.indices)
    )
    assert contents(loaded) == before


def test_names_stay_text_with_or_without_a_font(comparison, monkeypatch, recwarn):
    if family := lettering._family_with("分"):
        texts = comparison.plot("items", model="lsm").findobj(Text)
        assert family in next(t for t in texts if t.get_text() == "分数").get_fontfamily()
    monkeypatch.setattr(lettering, "_family_with", lambda char: None)
    for model in comparison.fits:
        figure = comparison.plot("items", model=model)
        figure.savefig(io.BytesIO(), dpi=30)  # "$x_$" is an error as mathtext.
        assert set(NAMES[:3]) <= set(words(figure).splitlines())
    assert not recwarn.list


@given(st.lists(st.text("ab 分\n", max_size=6), unique=True), st.integers(12, 40))
def test_long_names_stay_distinct(middles, width):
    labels = lettering.shortened([f"{'start ' * 9}{m}{' end' * 9}" for m in middles], width)
    assert len(set(labels)) == len(middles)
    assert all(lettering.columns(label) <= width for label in labels)


def test_shortening_keeps_what_differs():
    names = [f"Reading comprehension, question {n} of the spring paper" for n in (7, 12)]
    seven, twelve, plain = lettering.shortened([*names, "Q1"], 24)
    assert "7 of" in seven and "12 of" in twelve and plain == "Q1"


def test_a_notebook_shows_each_figure_once(study, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    study.replicates.to_json(tmp_path / "rows.json")
    start = f"""
        import os
        os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
        import bayesmix as bm, pandas as pd
        study = bm.Study(pd.read_json({str(tmp_path / "rows.json")!r}), {study.settings!r})
        study.plot()
    """
    sources = [textwrap.dedent(start), "study.plot()", "figure = study.plot()", "figure"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook, timeout=120)
    for cell in notebook.cells:
        assert ["image/png" in output.get("data", {}) for output in cell.outputs] == [True]

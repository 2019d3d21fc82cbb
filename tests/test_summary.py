import pickle
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pymc as pm
import pytest

import bayesmix as bm
from bayesmix.report.text import verdict
from bayesmix.report.text.audience import addressed_to
from bayesmix.report.text.document import Document, Section, TextTable
from bayesmix.report.text.methods import methods
from bayesmix.report.text.tests import p_value
from bayesmix.results.findings import Diagnostics, FitTest, note, withheld
from bayesmix.results.flow import Challenge

QUIET = {"random_seed": 1, "progressbar": False}
AWKWARD = ["<script>alert(1)</script>", "=1+1", "$x_$", "[red]数学\x1b[2J"]


def said(result):
    """The summary on one line, since wrapping may split any phrase."""
    text = " ".join(result.summary(full=True).split())
    assert not re.search(r"\b(nan|None|pi_weight)\b", text)
    return text


def headline(result):
    return " ".join(result.summary().split("\n\n")[0].split())


def with_outcomes(result, relative, absolute, **changes):
    """The same result, had each test passed or failed as given."""
    passes = dict(zip(result.flow.by_kind, [*relative, *absolute], strict=True))
    for (kind, name), does in passes.items():
        result = with_test(result, kind, name, p_value=0.5 if does else 0.02, settled=True)
    return replace(result, **changes)


def with_test(result, kind, name, /, **changes):
    tests = getattr(result.flow, kind)
    changed = {kind: tests | {name: replace(tests[name], **changes)}}
    return replace(result, flow=replace(result.flow, **changed))


@pytest.fixture(scope="module")
def result():
    answers = bm.datasets.load("stouffer_toby").to_frame().set_axis(AWKWARD, axis=1)
    return bm.compare(answers.assign(easy=1), **QUIET)


@pytest.fixture(scope="module")
def eye_hair():
    return bm.datasets.load("eye_hair")


def test_the_answer_comes_first_and_the_figures_follow(result):
    assert result.verdict == "both"
    assert "cannot tell" in headline(result)
    text, figures = said(result), result.intervals()
    lam = figures.loc["lam"]
    assert f"λ = {lam['median']:.2f} (95% interval {lam.lower:.2f} to {lam.upper:.2f})" in text
    rasch = figures.loc["pi_star[rasch]"]
    assert f"Rasch model cannot describe about {rasch['median']:.1%}" in text
    assert f"{rasch.lower:.1%} to {rasch.upper:.1%} {rasch.estimate:.1%} best found" in text
    for phrase in ["not a share of people", "their tests did not decide", "bm.study("]:
        assert phrase in text
    assert "Set aside, because everyone got it right: 'easy'" in text


def test_a_summary_is_text_that_shows_as_itself(result):
    summary = result.summary()
    assert isinstance(summary, str)
    assert repr(summary) == repr(result) == summary
    assert pickle.loads(pickle.dumps(summary))._repr_html_() == result._repr_html_()
    assert max(map(len, result.summary(full=True).splitlines())) <= 88
    assert len(summary.splitlines()) <= 24


def with_shape(result, answer):
    """The same result, had one side of the shape led by a wide margin, or neither."""
    fits, lead = result.shape.fits, {"continuum": -9, "classes": 9, "undecided": 0.4}[answer]
    classes = replace(fits["classes"], log_posterior=fits["continuum"].log_posterior + lead)
    shape = replace(result.shape, answer=answer, fits=fits | {"classes": classes})
    return replace(result, shape=shape)


def with_best(result, best, is_clear):
    order = [best, *result.ranking.index.drop(best)]
    close = [True] + [not is_clear] * (len(order) - 1)
    return replace(result, ranking=result.ranking.loc[order].assign(close=close))


@pytest.mark.parametrize("answer", ["continuum", "classes", "undecided"])
@pytest.mark.parametrize("passes", list(product([True, False], repeat=4)))
def test_no_sentence_contradicts_its_figures(result, passes, answer):
    changed = with_outcomes(with_shape(result, answer), passes[:2], passes[2:])
    rivals = [None]
    if changed.verdict == "lsm":
        rivals = [Challenge("2PL", FitTest("cox", p_value=p), p > 0.05) for p in (0.01, 0.3)]
    for challenger in rivals:
        changed = replace(changed, challenger=challenger)
        first, text = headline(changed), " ".join(changed.summary(full=True).split())
        assert re.findall(r"step ([IV]+-[A-D])", text) == list(changed.path)
        assert ("point to a continuum" in text) == (answer == "continuum")
        assert ("point to classes" in text) == (answer == "classes")
        assert ("short of the" in text) == (answer == "undecided")
        assert ("One hump of ability fits better" in text) == (answer == "continuum")
        has_winner = changed.verdict in changed.fits
        assert first.startswith("As a choice") == (has_winner and answer == "undecided")
        assert ("Neither the" in first) == (changed.verdict == "neither")
        assert ("neither is rejected" in first) == (changed.verdict == "both")
        assert ("each of them fits" in first) == (has_winner and all(passes[2:]))
        assert (" does not." in first) == (has_winner and not all(passes[2:]))
        is_opposed = (changed.verdict, answer) in [("rasch", "classes"), ("lsm", "continuum")]
        has_caveat = any(words in first for words in ("different ways", "differ in slope"))
        assert has_caveat == is_opposed
        assert text.count("rejected, p") == 4 - sum(passes) and "just" not in text


@pytest.mark.parametrize("answer", ["continuum", "classes"])
@pytest.mark.parametrize("is_clear", [True, False])
@pytest.mark.parametrize("best", ["rasch", "lsm", "two_pl", "three_pl", "two_dimensions"])
def test_a_richer_model_is_credited_only_with_a_clear_gain(result, best, is_clear, answer):
    text = " ".join(with_best(with_shape(result, answer), best, is_clear).summary().split())
    is_richer = best not in result.fits
    assert ("it adds" in text) == (is_richer and is_clear)
    assert ("too small to be sure of" in text) == (is_richer and not is_clear)
    assert ("steps along a continuum" in text) == (best == "lsm" and answer == "continuum")


@pytest.mark.parametrize(
    ("fits_as_well", "settled", "phrase"),
    [
        (False, True, "does not fit as well"),
        (True, True, "does not show that people fall into classes"),
        (False, False, "too close to call"),
    ],
)
def test_without_a_shape_the_2pl_qualifies_a_win_for_classes(result, fits_as_well, settled, phrase):
    challenge = Challenge("2PL", FitTest("cox", p_value=0.04, settled=settled), fits_as_well)
    won = with_outcomes(result, (False, True), (True, True), challenger=challenge, shape=None)
    assert phrase in headline(won)


def test_stock_sentences_follow_their_numbers(result):
    far = with_test(result, "absolute", "lsm", p_value=1 / 41, replicates=40, settled=False)
    near = with_test(result, "absolute", "lsm", p_value=0.048, replicates=999, settled=False)
    assert "just" not in said(far) and "just rejected" in said(near)
    low = {name: replace(index, estimate=0.0) for name, index in result.pi_star.items()}
    assert "too high" in said(result) and "too high" not in said(replace(result, indices=low))


@pytest.mark.parametrize("who", ["shell", "page"])
@pytest.mark.parametrize("passes", [(True,) * 4, (False,) * 4, (True, False) * 2])
def test_only_python_users_get_python_advice_and_step_labels(result, passes, who):
    code = r"bm\.|result\.|\w\(\)|\w=|\.[a-z]+\(|step I"
    changed = with_outcomes(result, passes[:2], passes[2:], lam_checks=None, indices={}, idata=None)
    assert re.search(code, said(changed))
    with addressed_to(who):
        assert not re.search(code, said(changed).replace("=1+1", "") + changed.summary())


def test_borderline_verdicts_and_failed_refits_are_told(result):
    text = said(with_test(result, "relative", "rasch", settled=False, failed=3))
    assert "is borderline" in text
    assert len(re.findall(r"3 of [\d,]+ simulated samples under Rasch could not", text)) == 1
    assert "borderline" not in said(result)


def test_a_test_without_a_p_value_gives_its_reason(result):
    text = said(with_test(result, "absolute", "lsm", **vars(withheld("too_sparse"))))
    assert "LSM cannot be tested" in text
    assert "for LSM, no p-value: the table is too sparse" in text


def test_simulated_p_values_show_their_precision():
    simulated = FitTest("G2", replicates=120, mc_error=0.02)
    assert p_value(replace(simulated, p_value=1 / 121)) == "at most 0.009"
    assert p_value(replace(simulated, p_value=6 / 121)) == "0.050 ± 0.020"
    assert p_value(FitTest("G2", p_value=1e-9)) == "< 0.001"


def test_unreliable_posteriors_are_withheld(result):
    lam, lsm = (Diagnostics(problems=(note("high_r_hat", r_hat=r),)) for r in (1.2, 1.3))
    indices = result.pi_star
    indices["lsm"].tables["checks"] = lsm
    text = said(replace(result, lam_checks=lam, indices=indices))
    assert "λ is unreliable (R-hat is 1.200)" in text
    assert "π* for LSM is unreliable (R-hat is 1.300)" in text
    assert "LSM withheld unreliable" in text
    assert "λ =" not in text


def test_names_stay_text(result):
    fit = result.fits["rasch"]
    assert "$x_$" in fit.summary() and "[red]数学" in fit.summary()
    assert "\x1b" not in fit.summary()
    html = fit._repr_html_()
    assert "<script" not in html and "&lt;script&gt;alert(1)" in html
    assert "tex2jax_ignore mathjax_ignore" in html


def test_wide_characters_keep_columns_aligned():
    grid = TextTable([{"Item": "数学", "x": "1"}, {"Item": "abcd", "x": "2"}], ["Item"])
    assert Document("", Section("", grid)).text().splitlines()[-2:] == ["数学  1", "abcd  2"]


def test_without_a_posterior_nothing_is_sampled(eye_hair):
    index = bm.pi_star(eye_hair, bm.Independence(), progressbar=False)
    text = said(index)
    assert index.idata is None
    assert "29.6% of the people in this sample" in text and "too high" in text
    assert "proved" in text and "lower limit: 23.6%" in text and "Blue | Blond" in text


def test_clear_misfit_is_headed_by_its_posterior(eye_hair):
    index = bm.pi_star(eye_hair, bm.Independence(), progressbar=False)
    index.sample(**QUIET)
    assert headline(index).endswith(f"about {index.interval()['median']:.1%} of people.")


def test_dif_names_the_item_and_withholds_what_failed():
    answers = bm.datasets.load("lsat7").to_frame()
    answers = answers.loc[answers.index.repeat(answers.pop("count"))]
    found = bm.dif(answers, ["f", "m"] * 500, posterior=False, **QUIET)
    assert headline(found).startswith("No item clearly works differently")
    table = found.table.assign(no_dif_median=0.1, no_dif_lower=0.05, no_dif_upper=0.2)
    table["reliable"], table["flagged"] = [True] * 4 + [False], [True] + [False] * 4
    table.loc[table.index[-1], ["no_dif_median", "no_dif_lower", "no_dif_upper"]] = np.nan
    table.loc[table.index[-1], "problem"] = "R-hat is 1.300"
    text = said(replace(found, table=table, settings=found.settings | {"posterior": True}))
    assert text.startswith("1 of 5 items works differently")
    assert f"{table.index[0]!r}. 1 could not be fully judged." in text
    assert f"{table.index[-1]} withheld unreliable" in text


def test_a_bound_is_called_one():
    answers = bm.datasets.load("lsat7")
    blocks = [["item1", "item2"], "item3", "item4", "item5"]
    index = bm.pi_star(answers, bm.Rasch(), categories=blocks, progressbar=False)
    assert f"at least {index.estimate:.1%}" in headline(index)
    assert "does not show that a model fits" in said(index)


def test_a_nested_pair_of_table_models(eye_hair):
    models = bm.Independence(), bm.UniformAssociation()
    text = said(bm.compare(eye_hair, models=models, posterior=False, **QUIET))
    assert "4 × 4 table of 592 people" in text and "Vuong" not in text
    assert "skill" not in text and "TwoPL" not in text


def test_a_fit_to_proportions_says_why_it_is_untested(eye_hair):
    fit = bm.fit(eye_hair.counts / 592, bm.Independence(), progressbar=False)
    assert "cannot be tested: the table holds proportions" in headline(fit)


def test_a_distribution_shows_its_parameters():
    parameters = {"n": 3, "p": pm.Uniform.dist()}
    index = bm.pi_star_distribution(
        range(4), pm.Binomial, parameters, counts=[30, 30, 30, 10], progressbar=False
    )
    assert "20.0%" in headline(index) and " p 0.500" in said(index)


def test_a_study_gives_its_rates_and_failures(result):
    study = bm.study(result.fits["rasch"], 300, replicates=2, n_jobs=1, **QUIET)
    rows = study.replicates.assign(verdict=["rasch", None], error=["", "No optimum."])
    text = said(replace(study, replicates=rows, settings=study.settings | {"requested": 4}))
    assert "finds it in 50% of samples of 300 people" in text
    assert "stopped after 2 analyses of 4" in text and "1 failed" in text
    assert "before any data set" in said(replace(study, replicates=rows[:0]))


def test_the_headline_and_methods_do_not_need_the_models(result):
    lsm = result.fits["lsm"]
    fits = {"two_pl": bm.fit(lsm.data, bm.TwoPL(priors="flat")), "lsm": lsm}
    won = with_outcomes(result, (False, True), (False, True), challenger=None)
    renamed = [
        dict(zip(fits, tests.values(), strict=True))
        for tests in (won.flow.relative, won.flow.absolute)
    ]
    live = replace(won, flow=replace(won.flow, relative=renamed[0], absolute=renamed[1]), fits=fits)
    bare = replace(live, fits={name: replace(fit, model=None) for name, fit in live.fits.items()})
    assert verdict.headline(bare) == verdict.headline(live)
    assert methods(bare) == methods(live)


def test_a_loaded_result_reads_the_same_without_its_model(tmp_path):
    models = bm.Rasch(), bm.LSM(priors={"master_share": pm.Beta.dist(2, 2)})
    answers = bm.datasets.load("stouffer_toby")
    compared = bm.compare(answers, models=models, method="two-stage", posterior=False, **QUIET)
    for original in compared, bm.pi_star(answers, models[1], progressbar=False):
        loaded = bm.load(original.save(tmp_path / "result.nc"))
        assert loaded.summary() == original.summary()
    assert loaded.model is None

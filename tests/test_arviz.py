"""Every tree works in ArviZ as it is."""

import arviz as az
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayesmix as bm

from . import oracles

SMALL = {"draws": 100, "chains": 2, "random_seed": 1, "progressbar": False}

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning:arviz", "ignore::bayesmix.errors.UnreliableWarning"
)
mpl.use("agg")


@pytest.fixture(scope="module")
def trees():
    answers, table = bm.datasets.load("stouffer_toby"), bm.datasets.load("occupational_status")
    gaps = oracles.blanked(answers.answers, 0.1, 0)
    fits = {
        "rasch": bm.fit(answers, bm.Rasch()),
        "lsm": bm.fit(answers, bm.LSM()),
        "gaps": bm.fit(gaps, bm.Rasch()),
        "table": bm.fit(bm.datasets.load("eye_hair"), bm.Independence()),
    }
    nested = [bm.Independence(), bm.UniformAssociation()]
    return {
        k: fit.add_predictive(fit.sample(**SMALL), random_seed=1) for k, fit in fits.items()
    } | {
        "comparison": bm.compare(answers, method="two-stage", **SMALL).idata,
        "pi_star": bm.pi_star(table, bm.Independence()).sample(**SMALL | {"draws": 20}),
        "series": bm.compare_pi_star(bm.datasets.load("eye_hair"), nested, **SMALL).idata,
        "dif": bm.dif(answers, ["a", "b"] * 108, **SMALL | {"draws": 20}).idata,
    }


def is_drawn(collection):
    axes = collection.viz["figure"].item().axes
    plt.close("all")
    return any(ax.has_data() for ax in axes)


@pytest.mark.parametrize("name", ["rasch", "table", "comparison", "pi_star", "series", "dif"])
def test_the_bare_calls(trees, name):
    assert len(az.summary(trees[name])) == sum(v[0, 0].size for v in trees[name].posterior.values())
    for plot in az.plot_forest, az.plot_dist, az.plot_ridge, az.plot_trace:
        assert is_drawn(plot(trees[name]))


@pytest.mark.parametrize(("name", "counted"), [("rasch", "score"), ("table", "counts")])
def test_loo_and_priors(trees, name, counted):
    tree = trees[name]
    assert list(az.summary(tree).index) == list(az.psense_summary(tree).index)
    assert az.loo(tree).n_data_points == tree["log_likelihood"].sizes["person"]
    assert is_drawn(az.plot_psense_dist(tree)) and is_drawn(az.plot_prior_posterior(tree))
    assert is_drawn(az.plot_ppc_rootogram(tree, var_names=counted))


@pytest.mark.parametrize("name", ["lsm", "gaps"])
def test_predictive_checks(trees, name):
    assert az.loo_pit(trees[name], var_names="score")["score"].mean() == pytest.approx(
        0.5, abs=0.06
    )
    assert is_drawn(az.plot_ppc_pava(trees[name], var_names="right"))
    assert is_drawn(az.plot_ppc_rootogram(trees[name], var_names="score"))


def test_gaps_are_nan(trees):
    seen, predicted = (trees["gaps"][group] for group in ("observed_data", "posterior_predictive"))
    assert seen["answers"].min() == predicted["answers"].min() == predicted["right"].min() == 0
    assert (predicted["answers"].isnull() == seen["answers"].isnull()).all()
    assert seen["right"].size == seen["answers"].count() < seen["answers"].size


def test_compare(trees):
    ranking = az.compare({name: trees[name] for name in ("rasch", "lsm")})
    assert set(ranking.index) == {"rasch", "lsm"}


def test_deviance_is_from_the_log_likelihood(trees):
    total = trees["table"]["log_likelihood"]["counts"].sum("person")
    np.testing.assert_allclose(trees["table"]["posterior"]["deviance"], -2 * total)

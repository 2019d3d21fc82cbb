"""Simulation studies: rates, workers, failures and interruptions."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from dask.distributed import Client, LocalCluster

import bayesmix as bm
from bayesmix.api.study_replicate import Replicate
from bayesmix.report.text.methods import methods
from bayesmix.selection import pipeline

from .studies.designs import lsm_c, rasch, rasch_b

OPTIONS = {"replicates": 6, "random_seed": 0, "intervals": "lam"}


@pytest.fixture(scope="module")
def serial():
    return bm.study(lsm_c(5), [40, 1200], n_jobs=1, **OPTIONS)


def test_rates_are_those_of_the_replicates(serial):
    large = serial.replicates.query("n_people == 1200")
    rate = (large["verdict"] == "lsm").mean()
    row = serial.verdicts().loc["bootstrap", 1200, "lsm"]
    assert tuple(row) == pytest.approx((rate, np.sqrt(rate * (1 - rate) / 6), 6))
    assert serial.rejections().loc[("bootstrap", 1200, "relative_rasch"), "rate"] == 1
    assert serial.coverage().loc[("bootstrap", 1200, "lam_excludes_other"), "rate"] == 1
    assert 40 < serial.people_needed(0.6) <= 1200 and serial.people_needed(1.01) is None


def test_any_workers_give_the_same_results(serial):
    pd.testing.assert_frame_equal(
        bm.study(lsm_c(5), [40, 1200], n_jobs=2, **OPTIONS).replicates, serial.replicates
    )
    cluster = LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        remote = bm.study(lsm_c(5), [40, 1200], client=client, **OPTIONS)
    pd.testing.assert_frame_equal(remote.replicates, serial.replicates)


def test_a_failed_replicate_is_counted():
    study = bm.study(rasch(1.0, [-30, 0, 0, 0]), 50, replicates=2, n_jobs=1, random_seed=0)
    assert study.n_failed == 2 and study.verdicts().loc[("bootstrap", 50, "failed"), "rate"] == 1


def test_a_numerical_failure_counts_against_its_own_method(monkeypatch):
    def analyse(self, tally, method, rng):
        if method == "joint":
            raise np.linalg.LinAlgError
        return {"verdict": "both"}

    def failed():
        study = bm.study(rasch_b(5), 50, replicates=1, method=["joint", "two-stage"], n_jobs=1)
        assert study.is_complete and "joint and two-stage" in methods(study)[0]
        return study.verdicts()["rate"].xs("failed", level="outcome").tolist()

    monkeypatch.setattr(Replicate, "analyse", analyse)
    assert failed() == [1, 0]
    monkeypatch.setattr(bm.Population, "simulate", lambda *_, **__: 1 / 0)
    assert failed() == [1, 1]


def test_a_study_has_the_rules_of_a_comparison(monkeypatch):
    quick = {"replicates": 1, "n_jobs": 1, "random_seed": 0}
    with pytest.raises(ValueError, match="two models"):
        bm.study(rasch_b(5), 50, models=[bm.TwoPL()], **quick)
    with pytest.raises(ValueError, match="alpha must lie"):
        bm.study(rasch_b(5), 50, alpha=1e-5, **quick)
    assert "at least 4 items" in bm.study(rasch_b(3), 50, **quick).replicates["error"][0]

    def report_priors(fits, *_):
        raise bm.DataError(f"Flat: {[fit.model.is_flat for fit in fits]}")

    monkeypatch.setattr(pipeline, "split_posterior", report_priors)
    models = bm.Rasch(priors="flat"), bm.LSM()
    flat = bm.study(lsm_c(5), 1200, models=models, intervals="lam", **quick)
    assert flat.replicates["error"][0] == "Flat: [False, False]"


def test_neither_is_not_called_right_when_a_model_contains_the_truth(monkeypatch):
    monkeypatch.setattr(Replicate, "analyse", lambda *_: {"verdict": "two_pl"})
    study = bm.study(rasch_b(5), 50, replicates=1, models=(bm.TwoPL(), bm.LSM()), n_jobs=1)
    text = " ".join(study.summary().split())
    assert "special case of the 2PL model" in text and "right verdict" not in text


def test_an_interrupted_study_keeps_its_work_and_resumes(serial, tmp_path, monkeypatch):
    calls, real, path = [], Replicate.__call__, tmp_path / "study.jsonl"

    def interrupted_once(self, *task):
        calls.append(task)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return real(self, *task)

    monkeypatch.setattr(Replicate, "__call__", interrupted_once)
    partial, resumed = (
        bm.study(lsm_c(5), [40, 1200], n_jobs=1, checkpoint=path, **OPTIONS) for _ in "ab"
    )
    assert not partial.is_complete and len(partial.replicates) == 7 and len(calls) == 13
    pd.testing.assert_frame_equal(resumed.replicates, serial.replicates)
    with pytest.raises(bm.DataError, match="not a checkpoint of this study"):
        bm.study(rasch_b(5), [40, 1200], checkpoint=path, **OPTIONS)


def test_a_checkpoint_knows_the_parameters_of_priors(tmp_path, monkeypatch):
    def run(name, scale=None):
        priors = scale and {"discrimination": pm.HalfNormal.dist(scale)}
        options = {"models": (bm.Rasch(priors=priors), bm.LSM()), "checkpoint": tmp_path / name}
        bm.study(rasch_b(5), 50, replicates=1, n_jobs=1, random_seed=0, **options)

    monkeypatch.setattr(Replicate, "analyse", lambda *_: {})
    run("own", 2)
    run("own", 2)
    with pytest.raises(bm.DataError, match="not a checkpoint of this study"):
        run("own", 0.1)
    # Users have checkpoints that begin like this.
    (tmp_path / "plain").write_text('{"study": "aea17629b4c5e6f08eaf1cb084d3ea19", "seed": 0}')
    run("plain")


def test_pi_star_is_checked_against_the_populations_own():
    study = bm.study(lsm_c(5), 5000, replicates=1, intervals="pi_star", n_jobs=1, random_seed=0)
    row = study.replicates.iloc[0]
    assert row["pi_star_lsm_true"] < 1e-6 and row["pi_star_rasch_true"] == pytest.approx(
        0.255, abs=0.003
    )
    assert row["pi_star_rasch_median"] == pytest.approx(0.255, abs=0.05)

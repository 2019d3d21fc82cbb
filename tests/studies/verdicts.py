"""Size and power of the tests, the verdicts of every rule, and the coverage of λ."""

import pandas as pd

from .designs import lsm_c, lsm_d, rasch_a, rasch_b, two_pl
from .settings import percent, show

PAPER = {"A": rasch_a, "B": rasch_b, "C": lsm_c, "D": lsm_d}


def designs():
    """Name, population and sample size."""
    for name, make in PAPER.items():
        for size in (300, 1200, 5000):
            yield name, make(5), size
    for name in "AD":
        yield f"{name}, 10 items", PAPER[name](10), 500
    for name in "BC":
        for size in (30, 100):
            yield f"{name}, 4 items", PAPER[name](4), size


def run(settings):
    size_rows, verdict_rows, lam_rows, everything = [], [], [], []
    for name, truth, size in designs():
        options = {"method": ["bootstrap", "two-stage"], "intervals": ["lam"] * (size >= 1200)}
        study = settings.study(f"verdicts {name} {size}", truth, size, 500, **options)
        true = truth.model.name
        wrong = "lsm" if true == "rasch" else "rasch"
        rows = study.replicates.assign(
            relative=lambda rows: rows[f"p_relative_{true}"] <= 0.05,  # noqa: B023
            absolute=lambda rows: rows[f"p_absolute_{true}"] <= 0.05,  # noqa: B023
        )
        everything.append(rows)
        default, published = (rows[rows["method"] == method] for method in options["method"])
        design = {"Design": name, "People": size}
        size_rows.append(design | _sizes(rows))
        outcomes = {
            "Default": default["verdict"],
            "Two-stage": published["verdict"],
            "Vuong": default["vuong"],
            "BIC": default["bic"],
        }
        cells = {k: f"{percent(v == true)} / {percent(v == wrong)}" for k, v in outcomes.items()}
        verdict_rows.append(
            design | cells | {"Default: both": percent(default["verdict"] == "both")}
        )
        if size >= 1200:
            rates = study.coverage()["rate"]["bootstrap", size] * 100
            holds, excludes = (f"{rates[key]:.1f}" for key in rates.index)
            lam_rows.append(
                design | {"Holds the true end": holds, "Leaves out the other": excludes}
            )
    size_rows.append({"Design": "All", "People": ""} | _sizes(pd.concat(everything)))
    show("True model rejected, %", size_rows)
    show("Verdict is the true model / the wrong model, %", verdict_rows)
    show("95% interval of λ, %", lam_rows)

    continuum = two_pl([0.6, 1.2, 2.0, 3.0], [-0.9, -0.3, 0.3, 0.9])
    rows = settings.study("verdicts 2PL", continuum, 300, 500).replicates
    claims = percent(rows["challenger_fits"].eq(False))
    shares = {
        'Verdict "lsm"': percent(rows["verdict"] == "lsm"),
        "... and 2PL rejected": claims,
    }
    show("A 4-item 2PL with unequal slopes, 300 people, %", [shares])


def _sizes(rows):
    default, published = (rows[rows["method"] == method] for method in ("bootstrap", "two-stage"))
    return {
        "Relative": percent(default["relative"]),
        "Absolute": percent(default["absolute"]),
        "Two-stage relative": percent(published["relative"]),
        "Two-stage absolute": percent(published["absolute"]),
        "Failed": f"{(default['error'] != '').sum()} / {(published['error'] != '').sum()}",
    }

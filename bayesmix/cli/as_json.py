"""Results as strict JSON: a figure that is withheld or was not worked out is null."""

import argparse
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..api.compare_result import Comparison
from ..api.dif_result import Dif
from ..api.pi_star_bound import PiStarBound
from ..api.pi_star_result import PiStar, PiStarComparison
from ..api.shape import Shape
from ..report.text.comparison import notes
from ..report.text.notes import problem
from ..report.text.pi_star import needs_counts
from ..report.text.verdict import headline

_NO_POSTERIOR = dict.fromkeys(("median", "lower", "upper", "reliable"))


def as_json(result: Any, args: argparse.Namespace) -> str:
    if result.kind == "pi_star":
        content = _pi_star(result, args.tolerance)
    else:
        makers: dict = {"comparison": _comparison, "pi_star_comparison": _series, "dif": _dif}
        makers |= {"pi_star_bound": _one_bound, "pi_star_bounds": _bounds}
        content = makers[result.kind](result)
    return json.dumps(_plain(content | {"seed": args.seed}), indent=2, allow_nan=False)


def _comparison(result: Comparison) -> dict:
    ci_prob, lam = result.settings["ci_prob"], {"estimate": result.lam, **_NO_POSTERIOR}
    if result.lam_checks is not None:
        lam |= result.intervals().loc["lam", list(_NO_POSTERIOR)].to_dict()
        lam |= (
            {} if result.lam_checks.reliable else {"problem": problem(result.lam_checks.problems)}
        )
    return {
        "shape": result.shape and _shape(result.shape),
        "ranking": result.ranking,
        "verdict": result.verdict,
        "answer": headline(result),
        "path": result.path,
        "borderline": result.borderline,
        "degenerate": result.degenerate,
        "tests": result.tests,
        "challenge": result.challenge,
        "lam": lam,
        "pi_star": {name: _index(index, ci_prob) for name, index in result.indices.items()}
        | {name: _bound(bound, ci_prob) for name, bound in result.bounds.items()},
        "parsimony": result.parsimony,
        "vuong": result.vuong,
        "set_aside": result.set_aside,
        "opposed": getattr(next(iter(result.fits.values())).data, "opposed", ()),
        "notes": notes(result),
        **{name: result.settings[name] for name in ("method", "alpha", "ci_prob")},
    }


def _shape(shape: Shape) -> dict:
    figures = {name: getattr(shape, name) for name in ("answer", "lead", "margins", "n_people")}
    return figures | {"fits": {side: vars(fit) for side, fit in shape.fits.items()}}


def _index(index: PiStar, ci_prob: float = 0.95) -> dict:
    content: dict = {"at_least": None, "estimate": index.estimate, **_NO_POSTERIOR}
    if index.idata is not None:
        content |= {**index.interval(ci_prob=ci_prob), "reliable": index.is_reliable}
        content["at_least"] = index.at_least
        if not index.is_reliable:
            content["problem"] = index.idata["posterior"].attrs["problem"]
    return content | _basis(index)


def _bound(bound: PiStarBound, ci_prob: float = 0.95) -> dict:
    names = "at_least", "estimate", "is_bound", "n_people", "n_items", "witnesses"
    return {
        **{name: getattr(bound, name) for name in (*names, "items", "patterns")},
        **bound.interval(ci_prob=ci_prob),
        **bound.seen(ci_prob=ci_prob)[["expected", "found"]],
        "reliable": True,
    }


def _one_bound(bound: PiStarBound) -> dict:
    return {"model": bound.name, **_bound(bound), "set_aside": bound.set_aside}


def _bounds(result: Any) -> dict:
    ci_prob = result.settings["ci_prob"]
    return {
        "pi_star": {name: _bound(bound, ci_prob) for name, bound in result.bounds.items()},
        "set_aside": next(iter(result.bounds.values())).set_aside,
        **result.settings,
    }


def _basis(index: PiStar) -> dict:
    names = "is_bound", "is_proved", "df", "categories", "people"
    return {name: getattr(index, name) for name in names}


def _pi_star(index: PiStar, tolerance: float | None) -> dict:
    has_counts = index.table.counts_people
    return {
        "model": index.name,
        **_index(index),
        "lower_limit": index.lower_limit() if has_counts else None,
        "jackknife": index.jackknife().to_dict() if has_counts else None,
        "tolerance": tolerance,
        "p_below": index.probability_below(tolerance) if tolerance and not index.is_bound else None,
        "set_aside": index.set_aside,
        "notes": [] if has_counts else [needs_counts()],
    }


def _series(result: PiStarComparison) -> dict:
    reliable = result.checks.reliable
    rows = result.table.to_dict("index")
    return {
        "pi_star": {
            name: {**rows[name], "reliable": reliable, **_basis(index)}
            for name, index in result.indices.items()
        },
        "set_aside": next(iter(result.indices.values())).set_aside,
        **result.settings,
    }


def _dif(result: Dif) -> dict:
    return {"items": result.table, **result.settings, "notes": result.notes}


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        value = value.reset_index().to_dict("records")
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value

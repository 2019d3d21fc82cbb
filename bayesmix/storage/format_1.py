"""Files of format 1, which held tests and notes as finished sentences, as today's records."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

import pandas as pd
import xarray as xr

from ..data.messages import PrivateNote
from ..results.dif import RANKED_BY, judged
from ..results.findings import Diagnostics, FitTest, Note, note
from ..results.flow import Challenge, FlowTests

type Builders = Mapping[str, Callable[..., Any]]

_RENAMED = {
    "rasch": "Rasch", "lsm": "LSM", "two_pl": "TwoPL", "latent_class": "LatentClass",
    "mixture": "GeometricMixture", "fixed": "Fixed", "independence": "Independence",
    "quasi_independence": "QuasiIndependence", "uniform_association": "UniformAssociation",
    "quasi_uniform_association": "QuasiUniformAssociation", "log_linear": "LogLinear",
    "study": "Study", "table": "Table", "tally": "Tally", "events": "Events", "space": "Space",
}  # fmt: skip
_TESTS: dict[str, Any] = {
    "G²": "G2", "M2": "M2", "G² on score categories": "G2_on_scores", "held-out G²": "held_out_G2",
    "signed root of difference χ²": "signed_root", "Cox's likelihood ratio": "cox",
    "nested difference": "nested", "difference": "difference",
    "held-out difference": "held_out_difference",
}  # fmt: skip
_REASONS: dict[str, Any] = {
    "degrees of freedom": "no_df", "sparse": "too_sparse", "proportions": "not_counts",
    "contains": "contains_rival",
}  # fmt: skip
_PERSONAL = {
    r"^The IDs .* repeat;": "Some IDs repeat;",
    r", gave .* the usual spelling\.$": ", gave some values the usual spelling.",
    r"(?<=above the data): .*": ".",
}


def migrations(today: Builders) -> Builders:
    """What builds each type of format 1 from its fields."""
    changed: dict[str, tuple[str, Callable[..., dict]]] = {
        "responses": ("Responses", lambda notes, **same: {"notes": _private(notes), **same}),
        "fit": ("Fit", _fit),
        "pi_star": ("PiStar", _pi_star),
        "pi_star_comparison": ("PiStarComparison", _series),
        "comparison": ("Comparison", _comparison),
        "dif": ("Dif", _dif),
    }

    def builder(name: str, migrate: Callable[..., dict]) -> Callable[..., Any]:
        return lambda **old: today[name](**migrate(**old))

    same = {old: today[name] for old, name in _RENAMED.items()}
    return same | {old: builder(*how) for old, how in changed.items()}


def _fit(notes: tuple[str, ...], memo: dict, **same: Any) -> dict:
    tables = {_table_name(key): table for key, table in memo.items()}
    if "goodness_of_fit" in tables:
        rows = tables.pop("goodness_of_fit").to_dict("index")
        tables["fit_tests"] = {name: replace(_test(row), name=name) for name, row in rows.items()}
    model = same["model"]  # The first files lack what the summary says of it.
    challenger = model and model.challenger()
    priors = "flat" if model and model.is_flat else "default"
    return same | {
        "latent": tables.pop("latent"),
        "priors": tables.pop("priors", "own" if not model or model.has_own_priors else priors),
        "challenger": tables.pop("challenger", challenger and challenger.name),
        "unidentified": (),
        "cautions": _texts(notes),
        "gaps": _texts(tables.pop("gap_notes", ())),
        "tables": tables,
    }


def _pi_star(memo: dict, **same: Any) -> dict:
    tables = {_table_name(key): table for key, table in memo.items()}
    if (idata := tables.get("idata")) is not None:
        posterior, tables["checks"] = idata["posterior"].dataset, _checks(idata["posterior"].attrs)
        idata["residual_posterior"] = posterior[["residual"]].drop_attrs()
        idata["posterior"] = posterior.drop_dims("cell")
    return same | {"tables": tables}


def _series(idata: xr.DataTree, **same: Any) -> dict:
    return same | {"idata": _by_component(idata), "checks": _checks(idata["posterior"].attrs)}


def _comparison(tests: pd.DataFrame, challenge: dict | None, **old: Any) -> dict:
    relative, absolute = (
        {name: _test(row) for (own, name), row in tests.iterrows() if own == kind}
        for kind in ("relative", "absolute")
    )
    checks = old.pop("diagnostics")
    for name in "verdict", "path", "borderline":  # These follow from the tests.
        del old[name]
    new = {
        "flow": FlowTests(relative, absolute, old["settings"]["alpha"]),
        "degenerate": None,
        "challenger": challenge
        and Challenge(challenge["model"], _test(challenge), bool(challenge["fits_as_well"])),
        "findings": _texts(old.pop("notes")),
        "indices": old.pop("pi_star"),
        "idata": old["idata"] and _by_component(old["idata"]),
        "lam_checks": None if checks is None else _checks(checks.loc["lam"]),
    }
    return old | new


def _dif(table: pd.DataFrame, settings: dict, notes: tuple[str, ...], **same: Any) -> dict:
    return same | {
        "table": judged(table.assign(trend_p=float("nan"))),
        "settings": settings | {"ranked_by": RANKED_BY, "opposed": []},
        "reading_notes": _private(notes),
        "set_aside": {},
        "findings": (),
    }


def _test(row: Any) -> FitTest:
    how = row["method"]
    reason = next((why for words, why in _REASONS.items() if words in how), None)
    figures = {f.name: row[f.name] for f in fields(FitTest) if pd.notna(row.get(f.name))}
    figures |= {name: int(figures[name]) for name in ("replicates", "failed") if name in figures}
    return FitTest(_TESTS.get(how.partition(", ")[0]), reason=reason, **figures)


def _checks(row: Any) -> Diagnostics:
    figures = row["r_hat"], row["ess_bulk"], row["ess_tail"], int(row["divergences"])
    return Diagnostics(*figures, _texts(filter(None, [row["problem"]])))


def _by_component(idata: xr.DataTree) -> xr.DataTree:
    if "model" in idata["posterior"].dims:
        idata["posterior"] = idata["posterior"].to_dataset().rename(model="component")
    return idata


def _table_name(key: str) -> str:
    return re.sub(r"^(item_curves|lower_limit) 0\.95$|^(\w+) 0(\.0)?$", r"\1\2", key)


def _texts(sentences: Iterable[str]) -> tuple[Note, ...]:
    return tuple(note("text", text=sentence) for sentence in sentences)


def _private(notes: Iterable[str]) -> tuple[str, ...]:
    def marked(text: str) -> str:
        public = text
        for pattern, replacement in _PERSONAL.items():
            public = re.sub(pattern, replacement, public, flags=re.DOTALL)
        return text if public == text else PrivateNote(text, public)

    return tuple(map(marked, notes))

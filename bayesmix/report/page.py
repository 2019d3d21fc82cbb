"""One self-contained page for a result: it runs no script and loads nothing."""

import base64
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..storage.atomic import replacing
from .plots import report_figures, tables_of_figures, to_png
from .summary import describe, tables_of
from .text.audience import addressed_to
from .text.document import Bullets, Section, TextTable, render
from .text.methods import methods
from .text.notes import problem
from .text.words import number, opening

_TITLES = {
    "comparison": "Comparison of two models",
    "fit": "Fitted model",
    "pi_star": "Mixture index of fit",
    "pi_star_comparison": "Mixture index of fit, model by model",
    "pi_star_bound": "Mixture index of fit",
    "pi_star_bounds": "Mixture index of fit, model by model",
    "dif": "Differential item functioning",
    "shape": "Continuum or classes",
    "study": "Simulation study",
}
_PACKAGES = ("bayesmix", "pymc", "nutpie", "arviz", "numpy")


def tables_of_page(result: Any) -> set[str]:
    return {*tables_of(result), *tables_of_figures(result)}


def write_page(result: Any, path: Path) -> Path:
    """Write the summary in full, the plots, diagnostics and methods. It names no person."""
    with replacing(path) as scratch, addressed_to("page"):
        scratch.write_text(_page(result), encoding="utf-8")
    return path


def _page(result: Any) -> str:
    paragraph, references = methods(result)
    return render(
        "page.html",
        title=_TITLES[result.kind],
        document=describe(result, full=True),
        figures=[
            (plot.caption, base64.b64encode(to_png(figure)).decode(), plot.is_detail)
            for plot, figure in report_figures(result)
        ],
        closing=[
            Section("Sampling diagnostics", _diagnostics(result)),
            Section("Methods", paragraph),
            Section("References", Bullets(references)),
            Section("To repeat this", _provenance(getattr(result, "settings", {}))),
        ],
    )


def _diagnostics(result: Any) -> TextTable:
    checks = {"π*": result.checks} if getattr(result, "checks", None) else {}
    if result.kind == "comparison":
        each = {f"π* of {index.label}": index.checks for index in result.indices.values()}
        checks = {"λ": result.lam_checks, **each} if result.idata else {}
    rows = [
        {
            "Posterior": name,
            "R-hat": number(check.r_hat, 3),
            "Bulk ESS": number(check.ess_bulk, 0),
            "Tail ESS": number(check.ess_tail, 0),
            "Divergences": number(check.divergences, 0),
            "Checks": "Passed" if check.reliable else f"Unreliable: {problem(check.problems)}",
        }
        for name, check in checks.items()
    ]
    return TextTable(rows, ["Posterior", "Checks"])


def _provenance(settings: Mapping[str, Any]) -> str:
    seed = f"seed {settings['seed']}. " if "seed" in settings else ""
    lead = "Run with" if "versions" in settings else "This page was written with"
    versions = settings.get("versions") or {name: version(name) for name in _PACKAGES}
    return f"{opening(seed)}{lead} {', '.join(' '.join(pair) for pair in versions.items())}."

"""One self-contained page for a result: it runs no script and loads nothing."""

import base64
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .atomic import replacing
from .document import Bullets, Grid, Section, render
from .methods import methods, references
from .summary import describe
from .words import number, opening

_TITLES = {
    "comparison": "Comparison of two models",
    "fit": "Fitted model",
    "pi_star": "Mixture index of fit",
    "pi_star_comparison": "Mixture index of fit, model by model",
    "dif": "Differential item functioning",
    "study": "Simulation study",
}
_PACKAGES = ("bayesmix", "pymc", "nutpie", "arviz", "numpy")


def write_page(result: Any, path: Path) -> Path:
    """Write the summary in full, the plots, diagnostics and methods. It names no person."""
    with replacing(path) as scratch:
        scratch.write_text(_page(result), encoding="utf-8")
    return path


def _page(result: Any) -> str:
    from .plots import report_figures, to_png

    paragraph = methods(result)
    return render(
        "page.html",
        title=_TITLES[result.kind],
        document=describe(result, full=True),
        figures=[
            (caption, base64.b64encode(to_png(figure)).decode())
            for caption, figure in report_figures(result)
        ],
        closing=[
            Section("Sampling diagnostics", _diagnostics(result)),
            Section("Methods", paragraph),
            Section("References", Bullets(references(paragraph))),
            Section("To repeat this", _provenance(getattr(result, "settings", {}))),
        ],
    )


def _diagnostics(result: Any) -> Grid:
    checks: dict[str, Any] = {}
    if (table := getattr(result, "diagnostics", None)) is not None and result.idata:
        names = {f"pi_star[{name}]": f"π* of {fit.label}" for name, fit in result.fits.items()}
        checks = table.rename(index={"lam": "λ", **names}).to_dict("index")
    elif (idata := getattr(result, "idata", None)) is not None:
        checks = {"π*": idata["posterior"].attrs}
    rows = [
        {
            "Posterior": name,
            "R-hat": number(check.get("r_hat"), 3),
            "Bulk ESS": number(check.get("ess_bulk"), 0),
            "Tail ESS": number(check.get("ess_tail"), 0),
            "Divergences": number(check.get("divergences"), 0),
            "Checks": f"Unreliable: {check['problem']}" if check["problem"] else "Passed",
        }
        for name, check in checks.items()
    ]
    return Grid(rows, ["Posterior", "Checks"])


def _provenance(settings: Mapping[str, Any]) -> str:
    seed = f"seed {settings['seed']}. " if "seed" in settings else ""
    lead = "Run with" if "versions" in settings else "This page was written with"
    versions = settings.get("versions") or {name: version(name) for name in _PACKAGES}
    return f"{opening(seed)}{lead} {', '.join(' '.join(pair) for pair in versions.items())}."

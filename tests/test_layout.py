"""Imports run one way, and the light entry points stay light."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import bayesmix

LAYERS = [
    "cli",
    "api",
    "report",
    "selection misfit",
    "inference",
    "models",
    "data",
    "errors limits progress threads caches",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
PACKAGE = Path(bayesmix.__file__).parent


def runtime_imports(node):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not (isinstance(child, ast.If) and "TYPE_CHECKING" in ast.unparse(child.test)):
            yield from runtime_imports(child)


def full_names(node, package):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    module = resolve_name("." * node.level + (node.module or ""), package)
    return [f"{module}.{alias.name}" for alias in node.names]


def imports():
    """Each import as its file's package, the full name imported, and whether it runs on loading."""
    for path in PACKAGE.glob("*/**/*.py"):
        package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
        for node in runtime_imports(ast.parse(path.read_text(encoding="utf-8"))):
            for name in full_names(node, package):
                yield package, name, node.col_offset == 0


def test_imports_run_down_the_layers():
    upward = []
    for package, name, _ in imports():
        if name.startswith("bayesmix."):
            layer, target = package.split(".")[1], name.split(".")[1]
            if target not in (layer, "__version__") and DEPTH[target] <= DEPTH[layer]:
                upward.append(f"{package} imports {name}")
    assert not upward


def test_only_plotting_loads_matplotlib():
    plots = "bayesmix.report.plots"
    assert not [
        f"{package} imports {name}"
        for package, name, on_loading in imports()
        if on_loading and package != plots and name.startswith((plots, "matplotlib"))
    ]


@pytest.mark.parametrize("code", ["bm.datasets.load('lsat7')", "bm.pi_star_correlation(0.6)"])
def test_pymc_is_imported_only_when_needed(code):
    script = f"import sys, bayesmix as bm; {code}; assert 'pymc' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)

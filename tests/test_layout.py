"""Imports run one way, and the light entry points stay light."""

import ast
import subprocess
import sys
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
    "errors progress threads",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
PACKAGE = Path(bayesmix.__file__).parent


def runtime_imports(node):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield child
        elif not (isinstance(child, ast.If) and "TYPE_CHECKING" in ast.unparse(child.test)):
            yield from runtime_imports(child)


def test_imports_run_down_the_layers():
    upward = []
    for path in PACKAGE.glob("*/**/*.py"):
        layer, *rest = path.relative_to(PACKAGE).parts
        for node in runtime_imports(ast.parse(path.read_text(encoding="utf-8"))):
            if node.level == len(rest) + 1 and node.module:
                target = node.module.split(".")[0]
                if DEPTH[target] <= DEPTH[layer] and target != layer:
                    upward.append(f"{path.name} imports {node.module}")
    assert not upward


@pytest.mark.parametrize("code", ["bm.datasets.load('lsat7')", "bm.pi_star_correlation(0.6)"])
def test_pymc_is_imported_only_when_needed(code):
    script = f"import sys, bayesmix as bm; {code}; assert 'pymc' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)

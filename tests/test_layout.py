"""Imports run one way, and the light entry points stay light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import bayesmix

LAYERS = [
    "__main__",
    "cli",
    "api",
    "storage report",
    "selection",
    "misfit",
    "checks",
    "engine",
    "models",
    "readers",
    "results",
    "data",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
PACKAGE = Path(bayesmix.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
}
PRIVATE = (
    *("llvmlite", "nutpie", "numba.core", "numba.extending", "numba.types"),
    *("pytensor.link", "pytensor.compile", "pytensor.graph.op", "pytensor.graph.rewriting"),
    "pymc.initial_point",
)


def imports(module):
    """Every name imported, also in a function or for type checks."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{base}.{alias.name}" for alias in node.names)


def own_imports(module):
    for name in imports(module):
        parent = name.rpartition(".")[0]
        files = name, f"{name}.__init__", parent, f"{parent}.__init__"
        yield from [file for file in files if file in MODULES][:1]


def test_no_files_or_folders_import_each_other():
    files = {module: set(own_imports(module)) for module in MODULES}
    folders = {}
    for module, used in files.items():
        own, *others = (name.rpartition(".")[0] for name in (module, *used))
        if module != "bayesmix.__main__":
            folders.setdefault(own, set()).update(set(others) - {own})
    for graph in files, folders:
        assert set(TopologicalSorter(graph).static_order()) >= set(graph)  # A circle raises.


def test_imports_run_down_the_layers():
    def depth(module):
        return DEPTH.get(module.split(".")[1], len(LAYERS))

    pairs = [(module, used) for module in MODULES for used in own_imports(module)]
    assert not [(module, used) for module, used in pairs if depth(used) < depth(module)]
    read_by_report = {used for module, used in pairs if module.startswith("bayesmix.report")}
    assert not [used for used in read_by_report if DEPTH["report"] < depth(used) < DEPTH["results"]]


def test_private_interfaces_are_used_in_one_folder():
    assert not [
        (module, name)
        for module in MODULES
        for name in imports(module)
        if name.startswith(PRIVATE) or ("._" in name and not name.startswith("bayesmix"))
        if not module.startswith("bayesmix.engine.fast")
    ]


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("bm.datasets.load('lsat7')", "pymc"),
        ("bm.pi_star_correlation(0.6)", "pymc"),
        ("import bayesmix.cli.commands", "pymc"),
        ("str(bm.fit(bm.datasets.load('lsat7')))", "matplotlib"),
    ],
)
def test_heavy_packages_are_imported_only_when_needed(code, heavy):
    script = f"import sys, bayesmix as bm; {code}; assert {heavy!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)

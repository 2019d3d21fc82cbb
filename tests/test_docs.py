"""The examples in the manual, the README and the docstrings."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

import bayesmix as bm
from bayesmix.cli.parser import build_parser

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "bayesmix").rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


def blocks(page, language):
    """Each fenced block, padded so that a traceback gives its line in the page."""
    text = page.read_text(encoding="utf-8")
    found = re.finditer(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in found]


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    yield
    plt.close("all")


@pytest.mark.filterwarnings("error::bayesmix.errors.UnreliableWarning")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_a_page_runs_from_top_to_bottom(page, empty_folder):
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), namespace)


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_docstring_examples(module, empty_folder):
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted and not outcome.failed


def test_the_commands_shown_are_valid():
    shell = (ROOT / "docs" / "command-line.md", "sh")
    commands = [line for block in blocks(*shell) for line in block.splitlines() if line]
    assert commands
    for command in commands:
        build_parser().parse_args(shlex.split(command)[1:])


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    paths = re.findall(r"^::: (\S+)$", reference, re.MULTILINE)
    listed = {path.rpartition(".")[2] for path in paths}
    assert {name for name in bm.__all__ if callable(getattr(bm, name))} <= listed

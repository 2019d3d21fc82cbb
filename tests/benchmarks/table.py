"""Targets, and the rows of the Markdown table."""

import os
import platform
from dataclasses import dataclass
from importlib.metadata import distributions

COLUMNS = ("Task", "Data", "bayesmix", "Peers", "Ratio to best peer", "Target", "Result")
PACKAGES = {"bayesmix", "cmdstanpy", "girth", "mirt", "nutpie", "pymc", "stepmix"}


@dataclass(frozen=True)
class Target:
    """A floor on bayesmix's speed, or a ceiling on its time, as a multiple of the best peer's."""

    bound: float
    of: str  # "speed" or "time"
    unit: str = "s"

    def ratio(self, ours, peers):
        speedup = min(peers) / ours if self.unit == "s" else ours / max(peers)
        return speedup if self.of == "speed" else 1 / speedup

    def met(self, ratio):
        return ratio >= self.bound if self.of == "speed" else ratio <= self.bound

    def __str__(self):
        return f"{'≥' if self.of == 'speed' else '≤'} {self.bound:g}×"


def _line(*cells):
    return "| " + " | ".join(str(cell).replace("|", "/") for cell in cells) + " |"


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cell(run, unit):
    parts = []
    if run.value is not None:
        parts.append(f"{_number(run.value)} {unit} ({run.megabytes:,.0f} MB)")
    if run.problem:
        parts.append(f"*{run.problem}; not in the ratio*")
    return " ".join(parts)


def header():
    versions = sorted({f"{d.name} {d.version}" for d in distributions() if d.name in PACKAGES})
    return "\n".join(
        [
            f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"Python {platform.python_version()}; {', '.join(versions)}.",
            "In brackets: peak resident memory of the measurement's largest process.\n",
            _line(*COLUMNS),
            _line(*["---"] * len(COLUMNS)),
        ]
    )


def row(task, data, target, ours, peers):
    usable = [run.value for run in peers.values() if not run.problem]
    if ours.problem:
        ratio, result = "", "**failed**"
    elif not usable:
        ratio, result = "", "no peer"
    else:
        value = target.ratio(ours.value, usable)
        ratio = f"{_number(value)}× its {target.of}"
        result = "met" if target.met(value) else "**missed**"
    others = "<br>".join(f"{name}: {_cell(run, target.unit)}" for name, run in peers.items())
    return _line(task, data, _cell(ours, target.unit), others, ratio, target, result)


def skipped(task, data, reason):
    return _line(task, data, "", "", "", "", f"skipped: {reason}")

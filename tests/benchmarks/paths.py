"""Where the data and the caches are."""

import os
from pathlib import Path

from .protocol import SIMULATED

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bayesmix-benchmarks"
SETTINGS = HERE / "settings.json"
UNBUNDLED = Path("..", "shared", "data", "items")


def data_file(name):
    """The bundled or unbundled file of this name, or None."""
    candidates = [*(ROOT / "bayesmix").rglob(f"{name}.csv"), ROOT / UNBUNDLED / f"{name}.csv"]
    return next((path for path in candidates if path.exists()), None)


def why_absent(name):
    """The reason that these data cannot be had, or None."""
    if name in SIMULATED or data_file(name):
        return None
    return f"{name}.csv is neither bundled nor in {UNBUNDLED}"

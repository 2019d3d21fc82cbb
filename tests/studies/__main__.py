"""Run the studies behind docs/evidence.md: python -m tests.studies [NAME ...]."""

import argparse
import importlib
from pathlib import Path

import bayesmix as bm

from .settings import Settings

STUDIES = (
    "shape",
    "real_data",
    "verdicts",
    "seeds",
    "long_tests",
    "bounds",
    "limits",
    "selection",
    "keying",
    "pairs",
    "pi_star",
    "calibration",
    "dif",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"among {', '.join(STUDIES)}")
    parser.add_argument("--folder", type=Path, default=Path("build/studies"), help="checkpoints")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the data sets to run")
    args = parser.parse_args()
    settings = Settings(args.folder / bm.__version__, args.jobs, args.seed, args.scale)
    for name in args.names or STUDIES:
        importlib.import_module(f"tests.studies.{name}").run(settings)

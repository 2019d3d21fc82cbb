"""Time bayesmix and its peers in one run, and print a Markdown table."""

import argparse
import compileall
import time

from . import table
from .groups import GROUPS
from .paths import ROOT


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    names = parser.parse_args().only

    compileall.compile_dir(ROOT / "bayesmix", quiet=1)  # as installing it would, and did for peers
    print(table.header(), flush=True)
    durations = []
    for name in names:
        start = time.perf_counter()
        for row in GROUPS[name]():
            print(row, flush=True)
        durations.append(f"{name} {time.perf_counter() - start:.0f} s")
    print(f"\nThis run took: {', '.join(durations)}.")


if __name__ == "__main__":
    main()

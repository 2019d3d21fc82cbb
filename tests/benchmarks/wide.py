"""Time and memory of every public function and command, as people and items grow.

python -m tests.benchmarks.wide [--only WORD ...]
"""

import argparse
import ctypes
import gc
import tempfile
import threading
import time
from pathlib import Path

import psutil

import bayesmix as bm

from .wide_tasks import tasks

SIZES = [(3000, 20), (30_000, 20), (3000, 40)]
FIRST = 500, 20


def memory(process):
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))


def measure(function):
    """Seconds, and the most megabytes by which this process and its children grew."""
    gc.collect()
    if psutil.LINUX:  # Otherwise freed memory is used again unseen.
        ctypes.CDLL(None).malloc_trim(0)
    process, done = psutil.Process(), threading.Event()
    sizes = [memory(process)]

    def watch():
        while not done.wait(0.05):
            try:
                sizes.append(memory(process))
            except psutil.NoSuchProcess:  # A child ended meanwhile.
                continue

    threading.Thread(target=watch).start()
    began = time.perf_counter()
    try:
        result = function()
    finally:
        done.set()
    seconds = time.perf_counter() - began
    text = f"{seconds:.{2 if seconds < 100 else 3}g} s, {(max(sizes) - sizes[0]) / 2**20:.0f} MB"
    # A p-value near α takes many times the replicates, which would pass for growth.
    if function.func is bm.compare and result.settings["method"] == "bootstrap":
        text += f", {result.tests['replicates'].groupby('model').max().sum():,.0f} refits"
    return text


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.wide", description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="tasks with one of these words")
    words = parser.parse_args().only
    sizes = " | ".join(f"{people:,} × {items}" for people, items in SIZES)
    print(f"| Task | {FIRST[0]} × {FIRST[1]}, first call | {sizes} |")
    print("|---" * (len(SIZES) + 2) + "|")
    with tempfile.TemporaryDirectory() as folder:
        columns = [tasks(*size, Path(folder)) for size in (FIRST, *SIZES)]
        for name in columns[0]:
            if any(word in name for word in words):
                cells = (measure(column[name]()) for column in columns)
                print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

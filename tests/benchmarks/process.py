"""Measure one subprocess.

Nothing heavy is imported here: on Linux a child's peak memory starts at its parent's.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace

from .paths import CACHE, ROOT

WARM_CACHE = CACHE / "compiled"
TIME_LIMIT = 600
RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Run:
    """What a process did. A `problem` keeps its `value` out of every ratio."""

    value: float | None = None
    megabytes: float | None = None
    problem: str | None = None
    output: str = ""
    results: dict = field(default_factory=dict)

    def pick(self, key):
        """This run, valued by one of the results that its task returned."""
        return replace(self, value=self.results.get(key))


def _environment(cache):
    flags = [os.environ.get("PYTENSOR_FLAGS"), f"base_compiledir={cache}/pytensor"]
    return os.environ | {
        "NUMBA_CACHE_DIR": f"{cache}/numba",
        "PYTENSOR_FLAGS": ",".join(filter(None, flags)),
    }


def python(*arguments, cache=WARM_CACHE, limit=TIME_LIMIT):
    """Run Python with these arguments; the value is the wall time in seconds."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=ROOT,
            env=_environment(cache),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,  # so that stopping it stops its workers too
        )
        timer = threading.Timer(limit, os.killpg, (child.pid, signal.SIGKILL))
        timer.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().strip()

    if seconds >= limit:
        return Run(problem=f"stopped at the {limit} s limit")
    problem = None
    if child.returncode:
        last_line = output.rpartition("\n")[2].removeprefix(f"{sys.executable}: ")
        problem = f"failed: {last_line[:120] or child.returncode}"
    return Run(seconds, usage.ru_maxrss / RSS_PER_MB, problem, output)


def task(name, *arguments, **options):
    """Call `module.function` of the tasks package in a new process."""
    with tempfile.NamedTemporaryFile("r") as results:
        module = f"{__package__}.tasks"
        run = python("-m", module, name, json.dumps(arguments), results.name, **options)
        if run.problem:
            return Run(problem=run.problem, output=run.output)
        return replace(run, results=json.load(results))


def warm(measure, *arguments):
    """Measure again if the first attempt still had something to compile."""
    before = set(WARM_CACHE.rglob("*"))
    run = measure(*arguments)
    if run.problem or set(WARM_CACHE.rglob("*")) <= before:
        return run
    return measure(*arguments)

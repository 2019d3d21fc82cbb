"""Many independent analyses, on local cores or a Dask cluster, that survive an interruption."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ..errors import BayesmixError, DataError, was_interrupted
from ..progress import showing, stage
from ..threads import exclusively

type Task = tuple[int, int]
type Analysis = Callable[[int, np.random.SeedSequence], list[dict]]

#: What an awkward data set can cause, as against a mistake in the code.
FAILURES = (BayesmixError, ArithmeticError, RuntimeError, ValueError)


def run_replicates(
    analyse: Analysis,
    sizes: Sequence[int],
    n_replicates: int,
    seed: int,
    *,
    n_jobs: int = -1,
    client: Any = None,
    checkpoint: str | Path | None = None,
    fingerprint: str = "",
) -> pd.DataFrame:
    """The rows that `analyse` gives for each sample size and replicate finished.

    Each replicate has a seed of its own, so the number of workers changes nothing. After Ctrl-C
    the finished ones are returned. They are also appended to `checkpoint`, to resume from.
    """
    header = {"study": fingerprint, "seed": seed}
    finished = _resume(Path(checkpoint), header) if checkpoint else {}
    tasks = [(int(size), at) for at in range(n_replicates) for size in sizes]
    waiting = [task for task in tasks if task not in finished]
    with ExitStack() as stack:
        if client is not None:
            stack.enter_context(joblib.parallel_config(backend="dask", client=client))
        log = stack.enter_context(open(checkpoint, "a", encoding="utf-8")) if checkpoint else None
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered")
        try:
            for task, done in parallel(joblib.delayed(_run)(analyse, t, seed) for t in waiting):
                finished[task] = done
                if log:
                    log.write(f"\n{json.dumps([task, done])}")
                    log.flush()
                stage("Running the study", f"({len(finished)} of {len(tasks)} data sets)")
        except KeyboardInterrupt:
            pass
    rows = [
        {"n_people": task[0], "replicate": task[1], **row}
        for task in sorted(tasks)
        for row in finished.get(task, [])
    ]
    return pd.DataFrame(rows, columns=None if rows else ["n_people", "replicate", "error"])


def failure_row(error: Exception) -> dict:
    if was_interrupted(error):
        raise KeyboardInterrupt
    # An empty message would read as a success.
    return {"error": str(error) or type(error).__name__}


def _run(analyse: Analysis, task: Task, seed: int) -> tuple[Task, list[dict]]:
    try:
        with showing(False, override=True), exclusively():
            rows = analyse(task[0], np.random.SeedSequence(seed, spawn_key=task))
    except FAILURES as error:
        rows = [failure_row(error)]
    return task, [{"error": "", **row} for row in rows]


def _resume(path: Path, header: dict) -> dict[Task, list[dict]]:
    if not path.exists() or not path.stat().st_size:
        path.write_text(json.dumps(header), encoding="utf-8")
    first, *lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    if first != json.dumps(header):
        raise DataError(
            f"{path} is not a checkpoint of this study with this seed, and was left as it is. "
            "Give the same settings and random_seed to resume, or name another file."
        )
    finished = {}
    for line in lines:
        try:
            task, rows = json.loads(line)
        except ValueError:  # A line cut short by a crash; its replicate runs again.
            continue
        finished[tuple(task)] = rows
    return finished

"""Control of threads: ours, for compiled code on several cores, and linear algebra's."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from .errors import was_interrupted

# Starting threads takes a fraction of a millisecond, which less work than this would not repay.
_MIN_SECONDS = 0.002
_MIN_ANSWERS = 50_000
_TURN = threading.RLock()


def for_each_sample[T, R](function: Callable[[T], R], samples: Sequence[T], size: int) -> list[R]:
    """Map array code over samples of `size` answers. On small ones it would mostly hold the GIL."""
    return _in_threads(function, samples) if size > _MIN_ANSWERS else list(map(function, samples))


def by_slices(
    function: Callable[[slice], tuple[np.ndarray, ...]], n_rows: int, seconds: float
) -> tuple[np.ndarray, ...]:
    """Give each core a slice of independent rows, and join the arrays that come back.

    `function` must release the GIL for most of the `seconds` that all the rows would take.
    """
    n_parts = min(n_rows, n_cores())
    if seconds < _MIN_SECONDS or n_parts < 2:
        return function(slice(0, n_rows))
    slices = [slice(n_rows * at // n_parts, n_rows * (at + 1) // n_parts) for at in range(n_parts)]
    return tuple(map(np.concatenate, zip(*_in_threads(function, slices), strict=True)))


def _in_threads[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2:
        return list(map(function, items))
    pool = ThreadPoolExecutor(n_cores())
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C should not wait for the work.


@cache
def n_cores() -> int:
    import joblib  # Both are slow to import, and not needed to read a file.
    import numba

    # joblib lowers numba's limit in the workers of a study.
    return min(joblib.cpu_count(), numba.config.NUMBA_NUM_THREADS)


@contextmanager
def exclusively() -> Iterator[None]:
    """Take turns with a user's other threads, and set what the process shares as we need it.

    PyTensor's settings, its compiled functions and matplotlib's style serve one thread at a time.
    Our matrices are small, so BLAS threads cost time, and their number sways the last digits.
    """
    import pytensor

    with _TURN, _thread_pools().limit(limits=1), pytensor.config.change_flags(floatX="float64"):
        try:
            yield
        except Exception as error:
            if was_interrupted(error):
                raise KeyboardInterrupt from None
            raise


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded to be found.

    return ThreadpoolController()

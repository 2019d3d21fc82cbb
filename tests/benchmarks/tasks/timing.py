"""Clocks for the tasks."""

import statistics
import time


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def median_time(function, *arguments, budget=1.5):
    """Repeat a quick call for `budget` seconds, since a single timing of it is noise."""
    times = []
    while sum(times) < budget:
        seconds, result = timed(function, *arguments)
        times.append(seconds)
    return statistics.median(times), result

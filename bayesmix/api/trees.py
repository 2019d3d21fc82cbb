"""Draws as the groups of a DataTree."""

import warnings
from collections.abc import Mapping

import numpy as np
import xarray as xr

from ..errors import UnreliableWarning
from ..report.text.notes import diagnostics_row, problem
from ..results.findings import Diagnostics, Note

SAMPLE_DIMS = ("chain", "draw")


def draws_dataset(variables: Mapping, coords: Mapping | None = None) -> xr.Dataset:
    """A group of draws. Each variable is an array, or a pair of further dimensions and an array."""
    pairs = {k: v if isinstance(v, tuple) else ((), v) for k, v in variables.items()}
    group = xr.Dataset({k: ((*SAMPLE_DIMS, *dims), v) for k, (dims, v) in pairs.items()}, coords)
    return with_draw_coords(group)


def with_draw_coords(group: xr.Dataset) -> xr.Dataset:
    return group.assign_coords({dim: np.arange(group.sizes[dim]) for dim in SAMPLE_DIMS})


def checked_tree(groups: Mapping[str, xr.Dataset], checks: Diagnostics, what: str) -> xr.DataTree:
    """Record the diagnostics on the posterior, and warn if they failed."""
    tree = xr.DataTree.from_dict(groups)
    tree["posterior"].attrs |= diagnostics_row(checks) | {"reliable": int(checks.reliable)}
    if not checks.reliable:
        advice = "Do not report it; try more draws, or firmer priors."
        message = f"The posterior of {what} is unreliable: {problem(checks.problems)}. {advice}"
        warnings.warn(message, UnreliableWarning, stacklevel=3)
    return tree


def problem_attrs(problems: Mapping[str, tuple[Note, ...]]) -> dict:
    """The attributes of a posterior that joins several runs."""
    failed = [f"{name}: {problem(own)}" for name, own in problems.items() if own]
    return {"reliable": int(not failed), "problem": "; ".join(failed)}

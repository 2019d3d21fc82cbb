"""Reading count tables from files, DataFrames and arrays."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..data.cell_text import as_text
from ..data.limits import check_cell_limit
from ..data.messages import listing, option
from ..data.names import as_list, column_name, position_of
from ..data.table import Table, are_whole, refuse_shifted_diagonal
from ..errors import DataError
from .files import read_file
from .raw_table import RawTable, default_names
from .table_forms import frame_cells, heads_table, sheet_cells
from .tabulate import tabulate

_NOT_WHOLE = f"These are not whole counts; intervals need {option('n', ...)}."


def read_table(
    source: Any,
    *,
    count: Any = None,
    variables: Any = None,
    structural_zeros: Any = None,
    n: int | None = None,
    totals: bool | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a table of counts, of any dimension, with its labels and their order.

    Parameters
    ----------
    source
        A file or DataFrame with a row for each cell or with a cross-tabulation, a Series
        indexed by the variables, an array, a DataArray, or a `Table`.
    count
        The column of counts in long form. By default, one named ``count``, ``freq`` or
        ``frequency``.
    variables
        The variables to keep, in order; counts are summed over the others. For an array or a
        cross-tabulation, one name for each variable names them instead.
    structural_zeros
        Cells that cannot occur: ``"diagonal"``, ``"blank"`` (the blank cells), a list of tuples
        of labels, or a boolean mask. Any counts in them are left out.
    n
        The sample size behind proportions or percentages, which become whole counts with
        this sum.
    totals
        Whether the table has totals. By default, categories with names such as ``Total`` are
        checked against the cells and left out.
    header
        Whether a file's first row holds labels. By default, it does unless it is all numbers.
    sheet
        The name, or position from 0, of a workbook's sheet.
    sep, decimal, encoding
        A text file's separator, decimal mark and encoding (UTF-8 by default).

    Returns
    -------
    Table
        The counts. Its ``notes`` say what reading did.

    Raises
    ------
    DataError
        If the table cannot be read, or could be read in ways that change the result.

    Examples
    --------
    >>> read_table([[0.1, 0.2], [0.3, 0.4]], n=50).counts.values.tolist()
    [[5.0, 10.0], [15.0, 20.0]]
    """
    names = as_list(variables)
    if isinstance(source, pd.Series):
        source, count = source.rename_axis(_index_names(source)).to_frame("count"), "count"
    if isinstance(source, str | os.PathLike):
        rule = heads_table if header is None else header
        columns = read_file(
            source, header=rule, sheet=sheet, sep=sep, encoding=encoding, decimal=decimal
        )
        raw = tabulate(sheet_cells(columns, count, names), totals)
    elif any(value is not None for value in (header, sheet, sep, decimal, encoding)):
        raise DataError("header=, sheet=, sep=, decimal= and encoding= apply only to files.")
    elif isinstance(source, pd.DataFrame):
        raw = tabulate(frame_cells(source, count, names), totals)
    elif count is not None:
        raise DataError(f"{option('count', count)} applies only to files and DataFrames.")
    elif isinstance(source, Table):
        if not names and structural_zeros is None and n is None and totals is None:
            return source
        raw = _array_cube(source.counts, bool(totals))
        raw.notes[:0] = source.notes
        if source.structural_zeros.any():
            if names or totals:
                raise DataError("Choose the variables and totals before the structural zeros.")
            structural_zeros = source.structural_zeros | _impossible_cells(raw, structural_zeros)
    else:
        raw = _array_cube(source, totals)
    _refuse_bad_counts(raw)
    _choose_variables(raw, [as_text(name) for name in names])
    return _finish(raw, _impossible_cells(raw, structural_zeros), n)


def _index_names(series: pd.Series) -> list[Any]:
    usual = default_names(series.index.nlevels)
    return [name or fallback for name, fallback in zip(series.index.names, usual, strict=True)]


def _array_cube(source: Any, totals: bool | None) -> RawTable:
    try:
        check_cell_limit(getattr(source, "shape", ()))
        if isinstance(source, np.ma.MaskedArray):
            source = np.where(np.ma.getmaskarray(source), np.nan, source.data)
        counts = np.array(source, dtype=float)
    except DataError:
        raise
    except TypeError, ValueError:
        raise DataError(
            f"Cannot read this {type(source).__name__} as a table of counts. Give a path, a "
            "DataFrame, or an array of numbers with rows of equal length."
        ) from None
    if not counts.ndim or not counts.size:
        raise DataError(f"A table needs cells, but these data have shape {counts.shape}.")
    check_cell_limit(counts.shape)
    labels = [[str(number + 1) for number in range(size)] for size in counts.shape]
    raw = RawTable(counts, default_names(counts.ndim), labels)
    if hasattr(source, "dims"):
        raw.names = [str(dim) for dim in source.dims]
        for axis, dim in enumerate(source.dims):
            if dim in source.coords:
                labels[axis] = [as_text(label) for label in source[dim].to_index()]
            if len(set(labels[axis])) < len(labels[axis]):
                raise DataError(f"The labels of {dim!r} repeat. Give each category its own.")
        raw.align_square()
    if totals:
        raw.drop_last_as_totals()
    elif totals is None and raw.may_end_in_totals():
        raw.notes.append(
            "The last row and column are the sums of the others. They were read as categories; "
            "pass totals=True if they are totals."
        )
    return raw


def _refuse_bad_counts(raw: RawTable) -> None:
    faulty = (raw.counts < 0) | np.isinf(raw.counts)
    if faulty.any():
        value = raw.counts[faulty][0]
        problem = "negative" if value < 0 else "infinite"
        raise DataError(
            f"The count {value:g} at {raw.cell(faulty)} is {problem}. Counts must be 0 or more: "
            "correct that cell."
        )


def _choose_variables(raw: RawTable, names: list[str]) -> None:
    known = {name.casefold() for name in raw.names}
    if len(names) == len(raw.names) and not {name.casefold() for name in names} <= known:
        raw.names = names
    elif names:
        axes = [position_of(name, raw.names, "variables") for name in names]
        others = [axis for axis in range(raw.counts.ndim) if axis not in axes]
        if len(set(axes)) < len(axes):
            raise DataError(f"{option('variables', names)} names a variable twice.")
        if others:
            raw.notes.append(f"Summed over {listing(raw.names[axis] for axis in others)}.")
        raw.counts = raw.counts.transpose(others + axes).sum(tuple(range(len(others))))
        raw.names, raw.labels = [raw.names[i] for i in axes], [raw.labels[i] for i in axes]
    if len(set(raw.names)) < len(raw.names):
        raise DataError(f"The variables ({listing(raw.names)}) need different names.")


def _impossible_cells(raw: RawTable, cells: Any) -> np.ndarray:
    shape = raw.counts.shape
    mask = np.zeros(shape, dtype=bool)
    if cells is None:
        return mask
    if isinstance(cells, str) and cells == "blank":
        return np.isnan(raw.counts)
    if isinstance(cells, str) and cells == "diagonal":
        if len(shape) < 2 or shape[0] != shape[1]:
            raise DataError(
                f"Only a square table has a diagonal, and this is {' x '.join(map(str, shape))}. "
                f"List the cells in {option('structural_zeros', ...)} instead."
            )
        refuse_shifted_diagonal(*raw.labels[:2])
        mask[np.diag_indices(shape[0])] = True
        return mask
    usage = (
        f"{option('structural_zeros', ...)} takes 'diagonal', 'blank', a boolean mask of shape "
        f"{shape}, or a list of cells, each a tuple with a label of {listing(raw.names)}."
    )
    if isinstance(cells, pd.DataFrame) or hasattr(cells, "dims"):
        return _labelled_mask(raw, cells, usage)
    given = np.array(cells, dtype=object)
    if given.size and all(isinstance(value, bool | np.bool_) for value in given.flat):
        if given.shape != shape:
            raise DataError(usage)
        return given.astype(bool)
    if isinstance(cells, tuple) and given.shape == (len(shape),):
        given = given[None]
    if given.size and (given.ndim != 2 or given.shape[1] != len(shape)):
        raise DataError(usage)
    if given.size:
        mask[tuple(map(_positions, given.T, raw.labels, strict=True))] = True
    return mask


def _labelled_mask(raw: RawTable, cells: Any, usage: str) -> np.ndarray:
    """Match a mask by its labels, since reading may have reordered the categories."""
    if isinstance(cells, pd.DataFrame):
        axes = list(cells.axes)
    else:
        if set(cells.dims) == set(raw.names):
            cells = cells.transpose(*raw.names)
        axes = [cells.indexes.get(dim) for dim in cells.dims]
    mask = np.asarray(cells)
    if mask.dtype != bool or mask.shape != raw.counts.shape:
        raise DataError(usage)
    for axis, (index, labels) in enumerate(zip(axes, raw.labels, strict=True)):
        if index is not None and not isinstance(index, pd.RangeIndex):
            own = [as_text(label) for label in index]
            mask = mask.take(_positions(labels, own), axis)
    return mask


def _positions(wanted: Iterable[Any], labels: list[str]) -> list[int]:
    """Exact matches come from a look-up, since a search for each is slow on a long axis."""
    counts = Counter(labels)
    known = {label: at for at, label in enumerate(labels) if counts[label] == 1}
    return [
        known[text] if text in known else position_of(text, labels, "structural_zeros")
        for text in map(column_name, wanted)
    ]


def _finish(raw: RawTable, impossible: np.ndarray, n: int | None) -> Table:
    blank = np.isnan(raw.counts) & ~impossible
    if blank.any():
        raise DataError(
            f"The cell {raw.cell(blank)} is blank. Write 0 if nobody fell there, or pass "
            f"{option('structural_zeros', 'blank')} if blank cells cannot occur."
        )
    counts = np.nan_to_num(raw.counts)
    if not counts[~impossible].any():
        raise DataError("Every cell of the table is 0. Give the counts that were observed.")
    # Shares multiplied by a total land a rounding error away from whole numbers.
    if (abs(counts - counts.round()) <= 1e-12 * counts).all():
        counts = counts.round()
    if n is not None:
        counts = _scaled(counts, n, raw.notes)
    elif not are_whole(counts):
        raw.notes.append(_NOT_WHOLE)
    if left_out := counts[impossible].sum():
        raw.notes.append(f"Left out a count of {left_out:.10g} in the structural zeros.")
        counts[impossible] = 0

    import xarray as xr

    coords = dict(zip(raw.names, raw.labels, strict=True))
    return Table(xr.DataArray(counts, coords, raw.names), impossible, tuple(raw.notes))


def _scaled(shares: np.ndarray, n: Any, notes: list[str]) -> np.ndarray:
    """Whole counts that add up to `n`, by largest remainders."""
    if not isinstance(n, int | float | np.integer | np.floating) or not 1 <= n < 2**53 or n % 1:
        raise DataError(f"{option('n', ...)} must be a whole number of people, not {n!r}.")
    exact = (shares * (n / shares.sum())).ravel()
    counts = np.floor(exact)
    counts[np.argsort(counts - exact, kind="stable")[: int(n - counts.sum())]] += 1
    rounded = "" if np.allclose(counts, exact, rtol=1e-9) else ", rounding to whole counts"
    notes[:] = [note for note in notes if note != _NOT_WHOLE]
    notes.append(f"Scaled the table to {int(n):,} people{rounded}.")
    return counts.reshape(shares.shape)

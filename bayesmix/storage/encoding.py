"""Any value as JSON, whose tables and arrays are set aside in netCDF groups.

Every JSON object has a ``type``. `decoding` undoes all that is done here.
"""

import datetime
import decimal
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.messages import PrivateNote
from .netcdf import Writer, as_bytes

_LONGEST_INLINE = 256


@dataclass(frozen=True)
class Encoder:
    """`describe` gives the type and fields of a value unknown here, or None if it has none."""

    writer: Writer
    describe: Callable[[Any], tuple[str, dict[str, Any]] | None]

    def encode(self, value: Any, path: tuple[str, ...] | None = ()) -> Any:
        """`path` leads to the value by fields and keys. It is None inside a table."""
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, list):
            return [self.encode(each, None) for each in value]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if path is not None and isinstance(value, dict):
            values = [self.encode(each, (*path, str(key))) for key, each in value.items()]
            return {"type": "dict", "keys": self.encode(list(value)), "values": values}
        if described := self.describe(value):
            kind, fields = described
            parts = {
                k: self.encode(v, path if path is None else (*path, k)) for k, v in fields.items()
            }
            return {"type": kind, **parts}
        if path is not None:
            self.writer.add_table(path, value)
        # What is left can only be a label of the user's own type, such as a UUID.
        kind, fields = _parts(value) or ("text", {"text": str(value)})
        return {"type": kind, **{name: self.encode(field, None) for name, field in fields.items()}}

    def _array(self, array: np.ndarray) -> dict:
        node = {"type": "array", "dtype": array.dtype.str, "shape": list(array.shape)}
        if array.dtype.kind in "mM":
            array = array.astype(np.int64)
        is_long = array.size > _LONGEST_INLINE
        if array.dtype.kind in "biuf" and (is_long or self.writer.holds(array)):
            return node | {"numbers_at": self.writer.put(array)}
        values = self.encode(array.ravel().tolist())
        if is_long:
            return node | {"json_at": self.writer.put(as_bytes(values))}
        return node | {"values": values}


def _parts(value: Any) -> tuple[str, dict[str, Any]] | None:
    match value:
        case tuple():
            return "tuple", {"items": list(value)}
        case dict():
            return "dict", {"keys": list(value), "values": list(value.values())}
        case PrivateNote():
            return "private_note", {"text": str(value), "public": value.public}
        case np.generic():
            return "scalar", {"value": np.asarray(value)}
        case pd.RangeIndex():
            return "range", {"range": [value.start, value.stop, value.step], "name": value.name}
        case pd.MultiIndex():
            parts = {"levels": list(value.levels), "codes": list(value.codes)}
            return "multi_index", parts | {"names": list(value.names)}
        case pd.Index():
            return "index", {"values": _column(value), "name": value.name}
        case pd.Series():
            return "series", {"values": _column(value), "index": value.index, "name": value.name}
        case pd.DataFrame():
            columns = [_column(column) for _, column in value.items()]
            return "frame", {"values": columns, "index": value.index, "columns": value.columns}
        case pd.Categorical():
            parts = {"codes": value.codes, "categories": value.categories}
            return "categorical", parts | {"ordered": value.ordered}
        case pd.api.extensions.ExtensionArray():
            return "column", {"values": np.asarray(value, dtype=object), "dtype": str(value.dtype)}
    return _labelled_parts(value) or _label_parts(value)


def _labelled_parts(value: Any) -> tuple[str, dict[str, Any]] | None:
    match value:
        case xr.Variable():
            return "variable", {"dims": value.dims, "values": value.values, "attrs": value.attrs}
        case xr.DataArray():
            coords = dict(value.coords.variables)
            return "data_array", {"variable": value.variable, "coords": coords, "name": value.name}
        case xr.Dataset():
            variables = {name: array.variable for name, array in value.data_vars.items()}
            coords = dict(value.coords.variables)
            return "dataset", {"variables": variables, "coords": coords, "attrs": value.attrs}
        case xr.DataTree():
            groups = {node.path: node.to_dataset(inherit=False) for node in value.subtree}
            return "tree", {"groups": groups}
    return None


def _label_parts(value: Any) -> tuple[str, dict[str, Any]] | None:
    if value is pd.NA or value is pd.NaT:
        return "missing", {"is_time": value is pd.NaT}
    match value:
        case datetime.datetime():
            return "timestamp", {"text": value.isoformat()}
        case datetime.date():
            return "date", {"text": value.isoformat()}
        case decimal.Decimal():
            return "decimal", {"text": str(value)}
        case bytes():
            return "bytes", {"text": value.hex()}
        case pd.Interval():
            return "interval", {"left": value.left, "right": value.right, "closed": value.closed}
    return None


def _column(values: pd.Index | pd.Series) -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array

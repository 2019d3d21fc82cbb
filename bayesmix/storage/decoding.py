"""Values from the JSON that `encoding` wrote. Only the types listed can be built."""

import datetime
import decimal
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.messages import PrivateNote
from .netcdf import Reader


@dataclass(frozen=True)
class Decoder:
    """`builders` make the types that are unknown here, from their fields."""

    reader: Reader
    builders: Mapping[str, Callable[..., Any]]

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(each) for each in node]
        if not isinstance(node, dict):
            return node
        if node["type"] == "array":
            return self._array(node)
        build = _BUILDERS.get(node["type"]) or self.builders[node["type"]]
        return build(**{name: self.decode(part) for name, part in node.items() if name != "type"})

    def _array(self, node: dict) -> np.ndarray:
        dtype = np.dtype(node["dtype"])
        if "numbers_at" in node:
            return self.reader.get(node["numbers_at"]).astype(dtype).reshape(node["shape"])
        if "json_at" in node:
            values = json.loads(self.reader.get(node["json_at"]).tobytes())
        else:
            values = node["values"]
        return np.fromiter(self.decode(values), dtype, len(values)).reshape(node["shape"])


def _frame(values: list, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    by_position = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(values)}
    frame = pd.DataFrame(by_position, pd.RangeIndex(len(index)))
    return frame.set_axis(index).set_axis(columns, axis=1)


def _column(values: np.ndarray, dtype: str) -> Any:
    try:
        return pd.array(values, dtype=dtype)
    except TypeError, ValueError, NotImplementedError:  # A dtype that its name does not rebuild.
        return values


_BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda items: tuple(items),
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "scalar": lambda value: value[()],
    "text": lambda text: text,
    "private_note": PrivateNote,
    "missing": lambda is_time: pd.NaT if is_time else pd.NA,
    "timestamp": lambda text: pd.Timestamp(text),
    "date": lambda text: datetime.date.fromisoformat(text),
    "decimal": lambda text: decimal.Decimal(text),
    "bytes": lambda text: bytes.fromhex(text),
    "interval": lambda left, right, closed: pd.Interval(left, right, closed),
    "range": lambda range, name: pd.RangeIndex(*range, name=name),
    "multi_index": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "index": lambda values, name: pd.Index(values, values.dtype, name=name, tupleize_cols=False),
    "series": lambda values, index, name: pd.Series(values, index, values.dtype, name),
    "frame": _frame,
    "categorical": lambda codes, categories, ordered: pd.Categorical.from_codes(
        codes, categories, ordered
    ),
    "column": _column,
    "variable": lambda dims, values, attrs: xr.Variable(dims, values, attrs),
    "data_array": lambda variable, coords, name: xr.DataArray(variable, coords, name=name),
    "dataset": lambda variables, coords, attrs: xr.Dataset(variables, coords, attrs),
    "tree": lambda groups: xr.DataTree.from_dict(groups),
}

"""The saved file: netCDF groups for ArviZ, a JSON manifest with its arrays, and a checksum."""

import hashlib
import json
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from .. import __version__
from ..errors import DataError
from .atomic import replacing

FORMAT = 2

_GROUP, _FORMAT_ATTRIBUTE = "bayesmix", "bayesmix_format"
_MANIFEST = f"{_GROUP}/manifest"
_COMPRESSION = {"zlib": True, "complevel": 4, "shuffle": True}
_WORTH_COMPRESSING = 256
# HDF5 ignores what follows its own end. A checksum there covers the file's structure too, and is
# checked before the library, which can crash on a damaged file, reads any of it. A program that
# opens the file for writing drops the checksum, and the file then loads without that check.
_TRAILER = re.compile(rb"\nbayesmix format (\d{4}) sha256 ([0-9a-f]{64})")
_DIGEST_LENGTH, _TRAILER_LENGTH = 64, 93


class Writer:
    """Gathers tables and arrays, and then writes the file."""

    def __init__(self) -> None:
        self._groups: dict[str, xr.Dataset] = {}
        self._arrays: dict[str, np.ndarray] = {}
        self._places: dict[tuple, str] = {}

    def add_table(self, path: tuple[str, ...], table: object) -> None:
        """Give a pandas or xarray object a group. The result's own draws go at the top."""
        if isinstance(table, xr.DataTree):
            for name, node in table.children.items():
                self._add_group(
                    (name,) if path in (("idata",), ("tables", "idata")) else (_GROUP, *path, name),
                    node.dataset,
                )
        elif isinstance(table, xr.DataArray):
            self._add_group((_GROUP, *path), table.to_dataset(name=path[-1]))
        elif isinstance(table, xr.Dataset):
            self._add_group((_GROUP, *path), table)
        elif isinstance(table, pd.DataFrame | pd.Series) and table.size:
            flat = pd.DataFrame(table).reset_index(allow_duplicates=True)
            columns = {str(name): ("row", column.to_numpy()) for name, column in flat.items()}
            self._add_group((_GROUP, *path), xr.Dataset(columns))

    def _add_group(self, path: tuple[str, ...], table: xr.Dataset) -> None:
        place = "/".join(map(_safe_name, path))
        self._groups[place] = group = _with_safe_names(table)
        for key, variable in group.data_vars.items():
            if variable.dtype.kind in "biuf":
                self._places.setdefault(_identity(variable.values), f"{place}/{key}")

    def holds(self, array: np.ndarray) -> bool:
        return _identity(array) in self._places

    def put(self, array: np.ndarray) -> str:
        """Where in the file these numbers will be."""
        identity = _identity(array)
        if identity not in self._places:
            name = f"array_{len(self._arrays)}"
            self._arrays[name], self._places[identity] = array.ravel(), f"{_GROUP}/{name}"
        return self._places[identity]

    def write(self, path: Path, kind: str, manifest: Any) -> None:
        arrays = {"manifest": as_bytes(manifest), **self._arrays}
        own = xr.Dataset({name: (f"{name}_position", array) for name, array in arrays.items()})
        groups = {**self._groups, _GROUP: own}
        tree = xr.DataTree.from_dict(groups)
        tree.attrs = {_FORMAT_ATTRIBUTE: FORMAT, "bayesmix_version": __version__, "kind": kind}
        encoding: Any = {
            f"/{name}": {
                key: _COMPRESSION
                for key, variable in group.variables.items()
                if variable.size > _WORTH_COMPRESSING and variable.dtype.kind in "biuf"
            }
            for name, group in groups.items()
        }
        # HDF5 crashes the process if the disk fills under it, so it writes to memory.
        content = tree.to_netcdf(engine="h5netcdf", encoding=encoding)
        with replacing(path) as scratch:
            scratch.write_bytes(content)
            _seal(scratch)


class Reader:
    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self.format = int(np.ravel(file.attrs[_FORMAT_ATTRIBUTE])[0])

    def get(self, place: str) -> np.ndarray:
        return np.asarray(self._file[place][()])

    def manifest(self) -> Any:
        return json.loads(self.get(_MANIFEST).tobytes())


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """Open a saved file, once it is known to be whole and of a format that this version reads."""
    try:
        _verify(path)
    except OSError as error:
        raise DataError(
            f"Cannot read {path}: {error.strerror}. Name a file that a result's save() wrote."
        ) from error
    try:
        with h5py.File(path, "r") as file:
            if (reader := Reader(file)).format > FORMAT:
                raise DataError(
                    f"{path} was saved in format {reader.format} by a newer bayesmix, and this one "
                    f"({__version__}) reads up to format {FORMAT}. Upgrade bayesmix."
                )
            yield reader
    except OSError as error:
        raise _damaged(path) from error


def as_bytes(content: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(content, separators=(",", ":")).encode(), np.uint8)


def _seal(path: Path) -> None:
    with path.open("ab+") as file:
        file.write(f"\nbayesmix format {FORMAT:04} sha256 ".encode())
        file.seek(0)
        file.write(hashlib.file_digest(file, "sha256").hexdigest().encode())


def _verify(path: Path) -> None:
    if not path.stat().st_size:
        raise DataError(f"{path} is empty. Use another copy, or save the result again.")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        trailer = _TRAILER.fullmatch(content[-_TRAILER_LENGTH:])
        is_ours = content[:4] == b"\x89HDF" and content.find(_FORMAT_ATTRIBUTE.encode()) >= 0
        with memoryview(content) as view:
            digest = hashlib.sha256(view[:-_DIGEST_LENGTH]).hexdigest().encode()
    if not trailer and not is_ours:
        raise DataError(
            f"{path} is not a saved bayesmix result. Read answers with read_responses, tables "
            "with read_table, and other netCDF files with arviz.from_netcdf."
        )
    if trailer and trailer[2] != digest:
        raise _damaged(path)


def _damaged(path: Path) -> DataError:
    return DataError(
        f"{path} is damaged: it was cut short or changed after it was saved. Use another copy, or "
        "save the result again."
    )


def _identity(array: np.ndarray) -> tuple:
    return array.dtype.str, hashlib.sha256(array.tobytes()).digest()


def _with_safe_names(group: xr.Dataset) -> xr.Dataset:
    """The same group, with only such names and text as netCDF can hold."""

    def variables(named: Any) -> dict:
        return {
            _safe_name(name): ([*map(_safe_name, v.dims)], _safe_values(v.values), _safe_attrs(v))
            for name, v in named.items()
        }

    return xr.Dataset(variables(group.data_vars), variables(group.coords), _safe_attrs(group))


def _safe_name(name: Any) -> str:
    return quote(str(name), safe=":").replace(".", "%2E") or "%"


def _safe_text(text: Any) -> str:
    return str(text).replace("\0", "\ufffd").encode(errors="replace").decode()


def _safe_values(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "biuf":
        return values
    return np.array([*map(_safe_text, values.ravel())], dtype=str).reshape(values.shape)


def _safe_attrs(holder: Any) -> dict:
    def plain(value: Any) -> Any:
        if isinstance(value, bool | np.bool_):
            return int(value)
        return value if isinstance(value, int | float | np.number) else _safe_text(value)

    return {_safe_name(name): plain(value) for name, value in holder.attrs.items()}

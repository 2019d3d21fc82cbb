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

import h5netcdf
import numpy as np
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
# checked before the library, which can crash on a damaged file, reads any of it.
_TRAILER = re.compile(rb"\nbayesmix format (\d{4}) sha256 ([0-9a-f]{64})")
_DIGEST_LENGTH, _TRAILER_LENGTH = 64, 93


class Writer:
    """Gathers arrays, each distinct one once, and then writes the file."""

    def __init__(self, idata: xr.DataTree | None) -> None:
        self._groups: dict[str, xr.Dataset] = {}
        self._arrays: dict[str, np.ndarray] = {}
        self._places: dict[tuple, str] = {}
        for name, node in {} if idata is None else idata.children.items():
            group = self._groups[_safe_name(name)] = _for_arviz(node.to_dataset())
            for key, variable in group.data_vars.items():
                if variable.dtype.kind in "biuf":
                    self._places[_identity(variable.values)] = f"{_safe_name(name)}/{key}"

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
    def __init__(self, file: h5netcdf.File) -> None:
        self._file = file

    def get(self, place: str) -> np.ndarray:
        return np.asarray(self._file[place][...])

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
    with h5netcdf.File(path, "r") as file:
        yield Reader(file)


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
    if not trailer or trailer[2] != digest:
        raise DataError(
            f"{path} is damaged: it was cut short or changed after it was saved. Use another "
            "copy, or save the result again."
        )
    if int(trailer[1]) > FORMAT:
        raise DataError(
            f"{path} was saved in format {int(trailer[1])} by a newer bayesmix, and this one "
            f"({__version__}) reads up to format {FORMAT}. Upgrade bayesmix."
        )


def _identity(array: np.ndarray) -> tuple:
    return array.dtype.str, hashlib.sha256(array.tobytes()).digest()


def _for_arviz(group: xr.Dataset) -> xr.Dataset:
    """The same group, with only such names and text as netCDF can hold."""

    def variables(named: Any) -> dict:
        return {
            _safe_name(name): ([*map(_safe_name, v.dims)], _safe_values(v.values), _safe_attrs(v))
            for name, v in named.items()
        }

    return xr.Dataset(variables(group.data_vars), variables(group.coords), _safe_attrs(group))


def _safe_name(name: Any) -> str:
    return quote(str(name), safe=":")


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

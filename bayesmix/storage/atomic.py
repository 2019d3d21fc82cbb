"""Writing a file so that a failure leaves any earlier one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import DataError


def writable(path: Path, flag: str = "") -> Path:
    """The real path, if a regular file can be put there."""
    given, target = path.expanduser(), path.expanduser().resolve()
    cannot = f"Cannot write {f'{flag} {path}'.lstrip()}"
    if given.exists() and not (given.is_file() or given.is_dir()):
        raise DataError(f"{cannot}: it is a device or a pipe, not a regular file. Name another.")
    if not target.parent.is_dir() or target.is_dir():
        raise DataError(f"{cannot}. Name a file in a folder that exists.")
    if not os.access(target.parent, os.W_OK):
        raise DataError(f"{cannot}: its folder is read-only. Name another.")
    if target.exists() and not os.access(target, os.W_OK):
        raise DataError(f"{cannot}: it is read-only. Name another file.")
    return target


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if no error is raised."""
    target = writable(path)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bayesmix-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)

"""Writing a file so that a failure leaves any earlier one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import DataError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if no error is raised."""
    target = path.expanduser().resolve()
    if not target.parent.is_dir() or target.is_dir():
        raise DataError(f"Cannot write {path}. Name a file in a folder that exists.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bayesmix-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)

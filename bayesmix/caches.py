"""Somewhere to keep compiled code when the home folder cannot be written to."""

import os
import stat
import tempfile
from pathlib import Path


def find_room() -> None:
    """Point the libraries' caches elsewhere if need be. They read these variables on import."""
    home = Path(os.path.expanduser("~"))
    if os.name != "posix" or all(map(_is_writable, (home / ".pytensor", home / ".cache"))):
        return
    folder, flags = _private_folder(), os.environ.get("PYTENSOR_FLAGS", "")
    if "compiledir" not in flags:
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={folder / 'pytensor'},{flags}"
    os.environ.setdefault("XDG_CACHE_HOME", str(folder))  # For numba and ArviZ.
    os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))


def _is_writable(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _private_folder() -> Path:
    """A cache holds code that will be run, so it must be one that nobody else can write to."""
    folder = Path(tempfile.gettempdir(), f"bayesmix-{os.getuid()}")
    if not os.path.lexists(folder):
        folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
        return folder
    return Path(tempfile.mkdtemp(prefix="bayesmix-"))

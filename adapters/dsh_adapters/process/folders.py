"""The temporary folders that stores live in."""

import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from dsh_adapters.base import AdapterError

FOLDER_VARIABLE = "DSH_CONFORMANCE_DIR"
_PREFIX = "dsh-conformance-"
# This file holds its folder's name, which a copy or a namesake lacks. Its run keeps it locked.
_MARKER = ".dsh-conformance-run"
_MEMORY = Path("/dev/shm")
_ROOM_NEEDED = 2**29
_LEAST_ROOM = 2**20
_held_markers: dict[Path, BinaryIO] = {}


def make_folder() -> Path:
    """Make a folder for one run, and remove those that dead runs left in the same place."""
    try:
        parent = _choose_parent()
        if shutil.disk_usage(parent).free < _LEAST_ROOM:
            raise AdapterError(f"the temporary folder {parent} is full. Make room, or set TMPDIR to another")
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    except OSError as error:
        raise AdapterError(f"the temporary folder is unusable ({error}). Set TMPDIR to another") from None
    # Where files cannot be locked, the marker stays empty, and no other run touches the folder.
    with suppress(OSError):
        marker = _held_markers[folder] = (folder / _MARKER).open("wb", buffering=0)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(marker, fcntl.LOCK_EX)
        marker.write(folder.name.encode())
    return folder


def _choose_parent() -> Path:
    # A process that a suite started uses the folder that this suite will clear away.
    given = os.environ.get(FOLDER_VARIABLE)
    # A run makes a thousand stores, and on a disk their flushes take longer than all their calls.
    if not given and "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK):
        _remove_dead_runs(_MEMORY)
        if shutil.disk_usage(_MEMORY).free >= _ROOM_NEEDED:
            return _MEMORY
    parent = Path(given or tempfile.gettempdir())
    _remove_dead_runs(parent)
    return parent


def _remove_dead_runs(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        # An error means that the folder is in use, or is not ours.
        with suppress(OSError):
            if folder not in _held_markers and _is_ours(folder):
                _check_unused(folder / _MARKER)
                remove_folder(folder)


def _is_ours(folder: Path) -> bool:
    if folder.is_symlink() or (sys.platform != "win32" and folder.stat().st_uid != os.getuid()):
        return False
    return (folder / _MARKER).is_file() and (folder / _MARKER).read_bytes() == os.fsencode(folder.name)


def _check_unused(marker: Path) -> None:
    """Raise OSError if a run holds the marker. Unlike a process id, this works across containers."""
    if sys.platform == "win32":
        # Windows refuses to delete an open file.
        marker.unlink()
    else:
        import fcntl

        with marker.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def remove_folder(folder: Path) -> None:
    if marker := _held_markers.pop(folder, None):
        marker.close()
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # Whatever a store made read-only is still there.
    for parent, folders, files in os.walk(folder) if not folder.is_symlink() else ():
        for path in (Path(parent, name) for name in (".", *folders, *files)):
            if not path.is_symlink() and (path.is_dir() or os.name == "nt"):
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)

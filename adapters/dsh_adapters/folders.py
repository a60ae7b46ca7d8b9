"""The folders that stores live in: made, damaged on request, and removed."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

FOLDER_VARIABLE = "DSH_CONFORMANCE_DIR"
_MEMORY = Path("/dev/shm")
_ROOM_NEEDED = 2**29
_BLOCK = 4096
_SMALLEST_GARBAGE = 512
_GARBAGE = b"\xff\xfe\xc0\xde"


def make_folder() -> Path:
    """A temporary folder. In a process that a suite started, it goes where that suite will clear it away."""
    return Path(
        tempfile.mkdtemp(prefix="dsh-conformance-", dir=os.environ.get(FOLDER_VARIABLE) or _in_memory())
    )


def _in_memory() -> Path | None:
    """A run makes a thousand stores, and on a disk their flushes take longer than all their calls."""
    is_usable = "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK)
    return _MEMORY if is_usable and shutil.disk_usage(_MEMORY).free >= _ROOM_NEEDED else None


def remove_folder(folder: Path) -> None:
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


def files_in(folder: Path) -> Iterator[Path]:
    """Every regular file below the folder. Links are not followed, as they may lead to someone's data."""
    if folder.is_symlink() or not folder.is_dir():
        return
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISREG(mode):
            yield path
        elif stat.S_ISDIR(mode):
            yield from files_in(path)


def damage(folder: Path, start: float, end: float) -> None:
    """Overwrite the same fraction of each file: all of it for 0..1, otherwise whole inner blocks."""
    for path in files_in(folder):
        size = path.stat().st_size
        blocks = size // _BLOCK
        if (start, end) == (0, 1):
            offset, length = 0, max(size, _SMALLEST_GARBAGE)
        elif blocks >= 3:
            first = min(max(int(start * blocks), 1), blocks - 1)
            offset, length = first * _BLOCK, max(ceil(end * blocks) - first, 1) * _BLOCK
        else:
            continue
        with path.open("r+b") as file:
            file.seek(offset)
            file.write((_GARBAGE * ceil(length / len(_GARBAGE)))[:length])

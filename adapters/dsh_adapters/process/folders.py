"""The folders that stores live in: made, damaged on request, and removed."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

FOLDER_VARIABLE = "DSH_CONFORMANCE_DIR"
_MEMORY = Path("/dev/shm")
_ROOM_NEEDED = 2**29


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

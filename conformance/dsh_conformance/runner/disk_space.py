"""Tells when the folder for stores is too full for a store's failures to be its own."""

import shutil
import tempfile
from pathlib import Path

_LEAST_FREE_MIB = 16


def shortage(folder: Path | None) -> str:
    """What is wrong with the folder, or nothing."""
    if folder is None:
        return ""
    try:
        # A quota, or a lack of inodes, shows only in a write.
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"0")
        free = shutil.disk_usage(folder).free / 2**20
        cause = f"it has {free:.1f} MiB free, and needs {_LEAST_FREE_MIB}" if free < _LEAST_FREE_MIB else ""
    except OSError as error:
        cause = error.strerror or str(error)
    advice = "Make room, or set TMPDIR to another folder."
    return cause and f"the temporary folder is full, so the store's failures prove nothing: {cause}. {advice}"

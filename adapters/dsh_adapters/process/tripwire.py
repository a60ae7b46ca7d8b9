"""Has Linux stop a store's threads whenever a file in some folders changes.

A directory notification sends any signal to any thread, from inside the system call that made the change.
With SIGSTOP as that signal, the writer never reaches its next system call, however busy the machine is.
"""

import fcntl
import os
import signal
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path

assert sys.platform == "linux"

_CHANGES = fcntl.DN_MODIFY | fcntl.DN_CREATE | fcntl.DN_DELETE | fcntl.DN_RENAME | fcntl.DN_MULTISHOT
_F_SETOWN_EX = 15
_F_OWNER_TID, _F_OWNER_PGRP = 0, 2
# Each takes a file descriptor, and a process may often hold only 1024.
_MOST_WATCHES = 500

Owner = tuple[int, int]


class Tripwire:
    """Where the kernel lacks these notifications, it does nothing."""

    def __init__(self, group: int) -> None:
        self._group = group
        self._watches: dict[tuple[Owner, int], int] = {}

    def cover(self, folders: Iterable[Path], threads: list[int]) -> None:
        """Watch these folders for these threads, and no others."""
        by_inode = {}
        for folder in folders:
            with suppress(OSError):
                by_inode[folder.stat().st_ino] = folder
        # The signal to the group reaches the processes and threads that have yet to start.
        owners = [(_F_OWNER_PGRP, self._group), *((_F_OWNER_TID, thread) for thread in threads)]
        wanted = list(product(owners, by_inode))[:_MOST_WATCHES]
        for key in self._watches.keys() - wanted:
            os.close(self._watches.pop(key))
        for owner, inode in wanted:
            if (owner, inode) not in self._watches:
                with suppress(OSError):
                    self._watches[owner, inode] = _watch(by_inode[inode], owner)


def _watch(folder: Path, owner: Owner) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        # The owner comes first. Without one, the signal would stop the suite itself.
        fcntl.fcntl(descriptor, _F_SETOWN_EX, struct.pack("ii", *owner))
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(descriptor, fcntl.F_NOTIFY, _CHANGES)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor

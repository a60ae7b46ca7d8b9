"""Sees that a child process ends even if the suite is killed outright."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _EXTENDED_LIMITS = 9
    _KILL_ON_JOB_CLOSE = 0x2000
    _SET_QUOTA_AND_TERMINATE = 0x0101

    def end_with_suite(pid: int, folder: Path) -> Callable[[], None]:
        """Put the process in a job, which Windows ends when our handle closes. Returns what closes it."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION as 32-bit words. LimitFlags follows two 64-bit times.
        limits = (wintypes.DWORD * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        process = wintypes.HANDLE(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)

        def release() -> None:
            kernel.CloseHandle(job)

        return release

else:
    # `read` returns when the suite's end of the pipe closes, which it does however the suite dies.
    _WATCH = 'read -r _; kill -s KILL -- "-$1"; sleep 0.1; rm -rf -- "$2"'

    def end_with_suite(pid: int, folder: Path) -> Callable[[], None]:
        """Start a watcher that outlives the suite to end the process group. Returns what calls it off."""
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, "dsh-conformance-watcher", str(pid), str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": "/usr/bin:/bin"},
            start_new_session=True,
        )

        def release() -> None:
            with watcher:
                watcher.kill()

        return release

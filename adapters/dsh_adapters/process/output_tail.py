"""Keeps the end of a store's output, however much there is."""

import io
from typing import Any

from dsh_adapters.base import Listener

_KEPT_BYTES = 2000


class OutputTail(io.RawIOBase):
    name = "<output of the store>"

    def __init__(self, listener: Listener | None = None) -> None:
        self.listener = listener
        self._kept = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._kept = (self._kept + bytes(data[-_KEPT_BYTES:]))[-_KEPT_BYTES:]
        if listener := self.listener:
            listener(bytes(data))
        return len(data)

    def fileno(self) -> int:
        # For a store that passes sys.stderr on to a child process.
        return 2

    def close(self) -> None:
        """Stay open: a store that closes sys.stdout must not break the next one."""

    def clear(self) -> None:
        self._kept = b""

    def text(self) -> str:
        return ("..." if len(self._kept) == _KEPT_BYTES else "") + self._kept.decode(errors="replace")

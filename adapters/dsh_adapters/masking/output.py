"""Masks a store's output as it comes."""

import threading

from dsh_adapters.base import Listener
from dsh_adapters.masking.text import Masker

_LONGEST_LINE = 2**14


class MaskedLines:
    """A listener that passes on whole lines only, because a secret may come in two writes."""

    def __init__(self, listener: Listener, masker: Masker) -> None:
        self._listener, self._masker = listener, masker
        self._unfinished = b""
        self._lock = threading.RLock()

    def __call__(self, output: bytes) -> None:
        with self._lock:
            lines, newline, self._unfinished = (self._unfinished + output).rpartition(b"\n")
            if newline:
                self._pass_on(lines)
            if len(self._unfinished) > _LONGEST_LINE:
                self.flush(b"...")

    def flush(self, cut: bytes = b"") -> None:
        """The masker finds both halves of a secret by the mark of a cut."""
        with self._lock:
            if self._unfinished:
                self._pass_on(self._unfinished + cut)
            self._unfinished = cut

    def _pass_on(self, lines: bytes) -> None:
        self._listener(f"{self._masker.mask(lines.decode(errors='replace'))}\n".encode())

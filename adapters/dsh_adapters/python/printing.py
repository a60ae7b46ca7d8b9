"""Takes what a store in the suite's own process prints."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from dsh_adapters.process.output_tail import OutputTail
from dsh_adapters.python import debugger


class Printer(io.TextIOWrapper):
    """Stands in for stdout and stderr while the store works, until a debugger wants the terminal."""

    def __init__(self, output: OutputTail) -> None:
        super().__init__(output, "utf-8", "backslashreplace", write_through=True)
        self._streams: tuple[TextIO, TextIO] = sys.stdout, sys.stderr

    def write(self, text: str) -> int:
        if not debugger.is_at_work(sys._getframe()):
            return super().write(text)
        if sys.stdout is self:
            sys.stdout, sys.stderr = self._streams
        print(text, end="", flush=True)
        return len(text)

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        self._streams = sys.stdout, sys.stderr
        sys.stdout = sys.stderr = self
        try:
            yield
        finally:
            sys.stdout, sys.stderr = self._streams

"""Follows Node's inspector by what it prints, so that no time limit runs while someone is debugging."""

import re
import sys

_NEWS = re.compile(rb"^Debugger (listening on ws://[\w.:/\[\]-]+|attached|ending)", re.MULTILINE)


class Inspector:
    def __init__(self) -> None:
        self._is_listening = self._is_attached = self._has_answered = False

    @property
    def holds_the_store(self) -> bool:
        """With --inspect-brk, Node waits for a debugger before it runs anything."""
        return self._is_attached or (self._is_listening and not self._has_answered)

    def note_output(self, output: bytes) -> None:
        for news in _NEWS.findall(output):
            if news.startswith(b"listening"):
                self._is_listening = True
                # The user needs the address, and a store's output is not shown while it starts.
                print(f"Debugger {news.decode()}", file=sys.stderr, flush=True)
            else:
                self._is_attached = news == b"attached"

    def note_answer(self) -> None:
        self._has_answered = True

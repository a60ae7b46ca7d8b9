"""Decides when a store's output is shown or kept, and when a debugger may stop in it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TextIO

from dsh_adapters.base import Listener
from dsh_adapters.python import debugger
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import Probe, Stopped
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.single_case import play
from dsh_reports.text import printable

_KEPT_AT_EACH_END = 2000


@dataclass(frozen=True)
class Console:
    """What the person at the terminal has asked for."""

    live_output: bool = False
    post_mortem: bool = False
    released: Callable[[], AbstractContextManager[object]] = nullcontext
    """Frees the terminal for a prompt, if something is capturing it."""
    tell: Callable[[str], None] = lambda _: None
    """Shows a line while the run goes on."""

    @property
    def follows_the_store(self) -> bool:
        """Whether the person watches the store's output or stops in it, which takes one case at a time."""
        return self.live_output or self.post_mortem or debugger.is_attached()


class Excerpt:
    """A listener that keeps the start and the end of the output. Cuts fall between lines if they can."""

    def __init__(self) -> None:
        self._start, self._end, self._is_cut = b"", b"", False

    def __call__(self, output: bytes) -> None:
        room = _KEPT_AT_EACH_END - len(self._start)
        self._start += output[:room]
        end = self._end + output[room:]
        self._is_cut |= len(end) > _KEPT_AT_EACH_END
        self._end = end[-_KEPT_AT_EACH_END:]

    def text(self) -> str:
        start, end = self._start, self._end
        if self._is_cut:
            start = (start.rpartition(b"\n")[0] or start) + b"\n...\n"
            end = end.partition(b"\n")[2] or end
        return (start + end).decode(errors="replace").rstrip()


def shown_on(stream: TextIO) -> Listener:
    return partial(_show, stream)


def _show(stream: TextIO, output: bytes) -> None:
    # The bar keeps a CI system from taking a line of the store's for a command of its own.
    lines = output.decode(errors="replace").splitlines()
    text = "".join(f"| {printable(line.expandtabs())}\n" for line in lines)
    encoding = stream.encoding or "utf-8"
    with suppress(OSError, ValueError):
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="", file=stream, flush=True)


class Debugging:
    """The user wants to see and to stop in their own cases, and not in the calls that the suite adds."""

    def __init__(self, link: Link, console: Console) -> None:
        self._link, self._console = link, console
        self._listener = shown_on(sys.stdout) if console.live_output else None
        self._examined: set[str] = set()

    @contextmanager
    def aside(self, listener: Listener | None = None) -> Iterator[list[None]]:
        """Keep the store's output out of sight, and pass over `breakpoint()`. The list counts those."""
        earlier, self._listener = self._listener, listener
        self._link.adapter.listen(listener)
        try:
            with debugger.breakpoints_skipped() as skipped:
                yield skipped
        finally:
            self._listener = earlier
            self._link.adapter.listen(earlier)

    @contextmanager
    def probing(self) -> Iterator[None]:
        """The probes run aside. If the store fails them there will be no case, so they stand in for one."""
        excerpt = Excerpt()
        try:
            with self.aside(excerpt) as skipped:
                yield
        except Stopped as stop:
            add_output(stop.result, excerpt.text())
            is_the_store = stop.result.problem and stop.result.problem["party"] == "store"
            if is_the_store and (skipped or self._console.post_mortem):
                self._probe_again()
            raise

    def catch_up(self) -> None:
        """Show all that the store has printed so far."""
        if self._listener:
            self._link.adapter.listen(self._listener)

    def with_output(self, witness: Witness) -> Witness:
        """Run the case once more, and keep what the store prints."""
        with self.aside(excerpt := Excerpt()):
            play(self._link, witness.case, javascript=False, call_by_call=True)
        violation = witness.violation._replace(output=excerpt.text())
        return replace(witness, violations={**witness.violations, witness.clause: violation})

    def examine(self, result: CaseResult) -> None:
        """If asked to, run a failed case again and stop at its exception. Each place gets one stop."""
        # Only a store in this process can be stopped in, and its adapter never has a request under way.
        if not (self._console.post_mortem and result.case and self._link.adapter.window == 1):
            return
        for violation in result.violations.values():
            place = debugger.where(violation.stack)
            if place and place not in self._examined:
                self._examined.add(place)
                with self.aside(), self._console.released(), debugger.post_mortem_at(violation.stack):
                    play(self._link, result.case, javascript=False, call_by_call=True)

    def _probe_again(self) -> None:
        self._link.restart()
        with ExitStack() as stack, suppress(Stopped):
            stack.enter_context(self._console.released())
            if self._console.post_mortem:
                stack.enter_context(debugger.post_mortem_at(""))
            probe = Probe(self._link)
            probe.run()


def add_output(result: CaseResult, output: str) -> None:
    if result.problem and result.problem["stderr"]:
        return
    result.violations = {clause: each._replace(output=output) for clause, each in result.violations.items()}
    if result.problem and not result.violations:
        result.problem["stderr"] = output

"""Opens what a crash or a full disk left, and records what the store makes of it."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count

from dsh_adapters.base import AdapterError, Breakdown
from dsh_conformance import calls
from dsh_conformance.oracle.aftermath import Aftermath, Visit
from dsh_conformance.oracle.transcript import AUDIT_EVERYTHING
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.storage.files import Image, StoreFiles
from dsh_conformance.runner.storage.watcher import control_of
from dsh_conformance.vocabulary import WireCall
from dsh_fixtures.cases import Budgets, Call

LIST: Call = {"op": "listEntries"}
AUDIT: Call = {"op": "auditList", "limit": AUDIT_EVERYTHING}
CLOSE: Call = {"op": "close"}
DESTROY: Call = {"op": "destroy"}
_WRITE = calls.session("s-further", "/work/further", "a")
_TRIES_IN_ONE_PROCESS = 2
_MOST_RESTARTS = 30


@dataclass(eq=False)
class CrashPoint:
    store: str
    files: StoreFiles
    image: Image
    aftermath: Aftermath
    had_new_process: bool = False


class Visitor:
    def __init__(self, link: Link, budgets: Budgets) -> None:
        self._link = link
        self._open: Call = {"op": "open", "budgets": budgets}
        self._serials = count(1)

    def further_add(self) -> Call:
        """No two have the same text, so a store that remembers an earlier visit gives itself away."""
        return calls.add(("agent", "user-global"), f"further write {next(self._serials)}.", _WRITE)

    def visit(self, store: str, add: Call, *, then_destroy: bool) -> Visit | str:
        """The replies, or how the store broke down. In that case the adapter is restarted."""
        sent: list[WireCall] = [self._open, LIST, AUDIT, add, CLOSE, self._open, LIST]
        try:
            replies = self._link.exchange(store, [*sent, DESTROY] if then_destroy else sent)
        except Breakdown as breakdown:
            self._link.restart()
            return str(breakdown)
        opened, entries, audit, added, _, reopened, entries_again = replies[: len(sent)]
        return Visit(add["input"]["text"], opened, entries, audit, added, reopened, entries_again)

    def visit_image(self, point: CrashPoint, *, in_new_process: bool) -> None:
        try:
            if in_new_process:
                # The old process must not see the files change, and the new one must not start before.
                with control_of(self._link).frozen():
                    point.files.restore(point.image)
                    self._link.restart()
            else:
                point.files.restore(point.image)
        except OSError as error:
            raise AdapterError(f"cannot put a copy of the store's files back: {error}") from None
        # The process may wait for a lock that names it. A failure here does not count, so the wait is short.
        with nullcontext() if in_new_process else self._link.impatient():
            point.aftermath.visit = self.visit(point.store, self.further_add(), then_destroy=True)
        point.had_new_process = in_new_process

    def visit_images(self, points: list[CrashPoint], failing: Callable[[], Iterable[Aftermath]]) -> None:
        """Visit them in one process, and let no failure stand that a new process does not repeat.

        A process may remember a store by its path, or be named in its lock file. After a real crash it
        would be gone. `failing` judges the visits so far.
        """

        def doubted() -> list[CrashPoint]:
            failed = set(failing())
            return [point for point in points if point.aftermath in failed and not point.had_new_process]

        is_shared = any(point.files.changes_shared_files(point.image) for point in points)
        for _ in range(0 if is_shared else _TRIES_IN_ONE_PROCESS):
            self._visit_each([point for point in points if not point.had_new_process], in_new_process=False)
            suspects = doubted()
            if not suspects:
                return
            self._visit_each(suspects, in_new_process=True)
            is_confirmed = not set(failing()).isdisjoint(point.aftermath for point in suspects)
            visits = [point.aftermath.visit for point in points]
            is_over = all(visits) or any(isinstance(visit, str) for visit in visits)
            if is_confirmed and is_over and not doubted():
                return
        rest = [point for point in points if not point.had_new_process]
        for point in rest:
            point.aftermath.visit = None
        stride = max(1.0, len(rest) / _MOST_RESTARTS)
        sample = [rest[int(number * stride)] for number in range(min(len(rest), _MOST_RESTARTS))]
        self._visit_each(sample, in_new_process=True)

    def _visit_each(self, points: list[CrashPoint], *, in_new_process: bool) -> None:
        """A breakdown ends the round, because each further one could take a whole time limit."""
        for point in points:
            point.aftermath.visit = None
        for point in points:
            self.visit_image(point, in_new_process=in_new_process)
            if isinstance(point.aftermath.visit, str):
                return

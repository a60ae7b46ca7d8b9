"""Moves a limit on the size of files through a write. Each limit gets a twin of the case's store."""

import stat
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from dsh_adapters.base import AdapterError, Breakdown
from dsh_conformance.oracle.aftermath import Aftermath, Outcome, Visit
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.storage.files import Image, StoreFiles, Survey
from dsh_conformance.runner.storage.visits import CLOSE, DESTROY, LIST, CrashPoint, Visitor
from dsh_conformance.runner.storage.watcher import Watcher, control_of
from dsh_conformance.vocabulary import Reply, WireCall

_MOST_LIMITS = 10


def limits_within(images: list[Image]) -> list[int]:
    """Zero, and for each file the first, middle and last of the bytes that change between these images."""
    spans: dict[Path, tuple[int, int]] = {}
    for old, new in pairwise(images):
        for path, item in new.items.items():
            before = old.items[path].content if path in old.items else b""
            if stat.S_ISREG(item.mode) and item.content and item.content != before:
                first, end = spans.get(path, (len(item.content), 0))
                spans[path] = min(first, _common_length(before, item.content)), max(end, len(item.content))
    limits = sorted(
        {0, *(each for first, end in spans.values() for each in (first, (first + end) // 2, end - 1))}
    )
    if len(limits) <= _MOST_LIMITS:
        return limits
    return [limits[number * (len(limits) - 1) // (_MOST_LIMITS - 1)] for number in range(_MOST_LIMITS)]


def _common_length(first: bytes, second: bytes) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def set_limit(link: Link, size: int | None) -> None:
    try:
        control_of(link).limit_file_size(size)
    except OSError as error:
        raise AdapterError(f"cannot limit the size of the store's files: {error}") from None


def outcome_of(reply: Reply) -> Outcome:
    return "acknowledged" if "result" in reply else "failed"


def _went_well(visit: Visit | str | None) -> bool:
    return isinstance(visit, Visit) and all("result" in reply for reply in visit[1:])


class Trials:
    def __init__(
        self, link: Link, root: Path, visitor: Visitor, setup: list[WireCall], write: WireCall
    ) -> None:
        """`setup` is the calls that bring a new store to the state before the write."""
        self._link, self._root, self._visitor = link, root, visitor
        self._setup, self._write = setup, write
        self._has_waited = False
        self.crash_points: list[CrashPoint] = []
        """The files at the moment when a write had been cut short, before the store could tidy up."""

    def run(self, limits: list[int], *, takes_images: bool) -> Iterator[Aftermath]:
        # A further write can hide a fault by saving everything anew, and can show one, so both are tried.
        for limit in limits:
            for goes_on in (True, False):
                yield (
                    aftermath := self.attempt(limit, goes_on=goes_on, keeps_image=takes_images and goes_on)
                )
                # Each further trial would cost a wait or a restart, and show the same.
                if self._has_waited or not _went_well(aftermath.visit):
                    return

    def attempt(self, limit: int, *, goes_on: bool, keeps_image: bool = False) -> Aftermath:
        """A hang is held against the store only once it has recurred."""
        for _ in range(2):
            try:
                return self._attempt(limit, goes_on, keeps_image)
            except Breakdown as breakdown:
                self._link.restart()
                cause = str(breakdown)
        return Aftermath("full disk", f"files limited to {limit} bytes", "unanswered", visit=cause)

    def _attempt(self, limit: int, goes_on: bool, keeps_image: bool) -> Aftermath:
        link, store = self._link, self._link.new_store()
        files = StoreFiles(self._root, store)
        then = "then lifted for a further add" if goes_on else "until the store was closed"
        aftermath = Aftermath("full disk", f"files limited to {limit} bytes, {then}", "unanswered")
        link.exchange(store, self._setup)
        try:
            set_limit(link, limit)
            aftermath.outcome = outcome_of(self._make_write(store, files, limit, keeps_image=keeps_image))
            if goes_on:
                set_limit(link, None)
                [aftermath.listing] = link.exchange(store, [LIST])
                add = self._visitor.further_add()
                aftermath.further[add["input"]["text"]] = "unanswered"
                aftermath.further[add["input"]["text"]] = outcome_of(link.exchange(store, [add])[0])
            link.exchange(store, [CLOSE])
        except Breakdown as breakdown:
            # A store may exit, as SIGXFSZ makes many do. It may not hang.
            if breakdown.timed_out:
                raise
            link.restart()
        finally:
            set_limit(link, None)
        self._visit(store, aftermath)
        return aftermath

    def _make_write(self, store: str, files: StoreFiles, limit: int, *, keeps_image: bool) -> Reply:
        def is_cut_short(survey: Survey) -> bool:
            sizes = (status.st_size for status in survey.values() if stat.S_ISREG(status.st_mode))
            return keeps_image and limit > 0 and limit in sizes

        def make_room() -> None:
            """A store may wait until there is room again."""
            self._has_waited = True
            set_limit(self._link, None)

        watcher = Watcher(self._link, store, files)
        try:
            watched = watcher.watch(self._write, is_cut_short, make_room)
        finally:
            watcher.release()
        if watched.images and not watched.start:
            moment = f"killed just after a full disk had cut a file short at {limit} bytes"
            self.crash_points.append(
                CrashPoint(store, files, watched.images[0], Aftermath("crash", moment, "unanswered"))
            )
        return watched.reply

    def _visit(self, store: str, aftermath: Aftermath) -> None:
        """A store may refuse all work until its process is started again."""
        add = self._visitor.further_add()
        visit = self._visitor.visit(store, add, then_destroy=False)
        if not _went_well(visit):
            if isinstance(visit, Visit):
                self._link.restart()
            outcome = outcome_of(visit.added) if isinstance(visit, Visit) else "unanswered"
            aftermath.further[add["input"]["text"]] = outcome
            visit = self._visitor.visit(store, self._visitor.further_add(), then_destroy=False)
        aftermath.visit = visit
        self._link.exchange(store, [DESTROY])

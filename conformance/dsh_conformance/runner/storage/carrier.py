"""Carries the calls of a storage case to its store, and does what the case asks for between them."""

import stat
import time
from collections.abc import Sequence

from dsh_adapters.base import AdapterError
from dsh_adapters.python.files import cut_short, overwrite
from dsh_conformance.oracle.aftermath import Aftermath
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.walk import judge_case
from dsh_conformance.runner.link import Link, weight
from dsh_conformance.runner.script import ROOMY, Script
from dsh_conformance.runner.storage.files import Image, StoreFiles
from dsh_conformance.runner.storage.full_disk import Trials, limits_within
from dsh_conformance.runner.storage.novelty import Novelty
from dsh_conformance.runner.storage.visits import CrashPoint, Visitor
from dsh_conformance.runner.storage.watcher import Watched, Watcher
from dsh_conformance.vocabulary import Reply, WireCall, budgets_of, limits_of

_ROOM_FOR_FURTHER_WRITES = 100
_TIMEOUTS_PER_CASE = 3
_SLOWDOWN = 10
_FILES_NAMED = 3
_READS = ("entries", "budgets", "audit")


class Carrier:
    def __init__(self, link: Link, store: str, script: Script) -> None:
        self._link, self._store, self._script = link, store, script
        root = link.adapter.folder
        self._known_files = StoreFiles(root, store) if root else None
        self._watcher: Watcher | None = None
        limits = limits_of(script.case.get("budgets", ROOMY))
        self._visitor = Visitor(
            link, budgets_of({layer: limit + _ROOM_FOR_FURTHER_WRITES for layer, limit in limits.items()})
        )
        self._novelty = Novelty()
        self._points: list[CrashPoint] = []
        self._trials: list[tuple[Step, Trials, list[int]]] = []
        self._made: list[WireCall] = []
        """The calls so far, without the runner's reads."""
        self._deadline = time.monotonic() + _TIMEOUTS_PER_CASE * link.timeout + link.warm_up_seconds

    @property
    def _files(self) -> StoreFiles:
        if self._known_files is None:
            raise AdapterError("this case needs a store whose folder the suite knows")
        return self._known_files

    def exchange(self, calls: Sequence[WireCall], slots: Sequence[tuple[Step, str]]) -> list[Reply]:
        replies: list[Reply] = []
        started = time.monotonic()
        try:
            for position, (call, (step, slot)) in enumerate(zip(calls, slots, strict=True)):
                if call["op"] == "damage":
                    is_special = "how" in call
                else:
                    is_special = slot not in _READS and ("crash" in step.call or "diskFull" in step.call)
                if is_special:
                    replies += self._plain(calls[len(replies) : position])
                    replies.append(self._damage(call) if call["op"] == "damage" else self._watch(call, step))
                if slot not in _READS and call["op"] != "damage":
                    self._made.append(call)
            replies += self._plain(calls[len(replies) :])
        finally:
            self._release()
        self._keep_pace(calls, started)
        return replies

    def finish(self) -> None:
        """Do what may end the store's process. Call it once the case's own store has been destroyed."""
        for step, trials, limits in self._trials:
            step.aftermaths += trials.run(limits, takes_images="crash" in step.call)
            for point in trials.crash_points:
                self._keep(step, point)

        def failing() -> list[Aftermath]:
            return list(judge_case(self._script.steps, now_ms=time.time() * 1000).aftermaths.values())

        if self._points:
            self._visitor.visit_images(self._points, failing)

    def _plain(self, calls: Sequence[WireCall]) -> list[Reply]:
        if not calls:
            return []
        self._release()
        return self._link.exchange(self._store, calls)

    def _release(self) -> None:
        if self._watcher:
            self._watcher.release()

    def _keep_pace(self, calls: Sequence[WireCall], started: float) -> None:
        """A store whose calls slow down as it grows is legal, and must not run into a time limit."""
        link, now, load = self._link, time.monotonic(), weight(calls)
        self._deadline += _SLOWDOWN * load * link.seconds_per_call
        if self._novelty.is_pointless:
            self._script.end_rounds("")
        elif now > self._deadline or now - started > link.time_limit(calls, load) / 2:
            self._script.end_rounds("the store grew too slow")

    def _watch(self, call: WireCall, step: Step) -> Reply:
        watcher = self._watcher = self._watcher or Watcher(self._link, self._store, self._files)
        if step.index is not None and self._script.case["calls"][step.index]["op"] == "repeat":
            self._novelty.start_call()
            watched = watcher.watch(call, self._novelty.is_wanted)
        else:
            watched = watcher.watch(call)
        if "diskFull" in step.call:
            trials = Trials(self._link, self._files.root, self._visitor, list(self._made), call)
            limits = limits_within([watched.start, *watched.images] if watched.start else [])
            self._trials.append((step, trials, limits))
        else:
            self._keep_crash_points(call, step, watched)
        return watched.reply

    def _keep_crash_points(self, call: WireCall, step: Step, watched: Watched) -> None:
        previous = watched.start
        for number, image in enumerate(watched.images, 1):
            if image is not watched.answered:
                moment = f"killed at change {number} of {len(watched.images)} in {call['op']}"
                aftermath = Aftermath("crash", moment + _changes(previous, image), "unanswered")
                self._keep(step, CrashPoint(self._store, self._files, image, aftermath))
            previous = image
        if watched.answered:
            aftermath = Aftermath("crash", f"killed just after {call['op']} had answered", "acknowledged")
            self._keep(step, CrashPoint(self._store, self._files, watched.answered, aftermath))

    def _keep(self, step: Step, point: CrashPoint) -> None:
        step.aftermaths.append(point.aftermath)
        self._points.append(point)

    def _damage(self, call: WireCall) -> Reply:
        paths = self._files.named_for_the_store()
        try:
            if call["how"] == "cut":
                changed = [cut_short(path, call["from"]) for path in paths]
            else:
                changed = [overwrite(path, call["from"], call["to"], b"\0") for path in paths]
        except OSError as error:
            raise AdapterError(f"cannot damage the store's files: {error}") from None
        return {"result": {"files": sum(changed)}}


def _changes(old: Image | None, new: Image) -> str:
    if old is None:
        return ""
    words = [f"{path.name} gone" for path in old.items if path not in new.items] + [
        f"{path.name} at {len(item.content)} bytes"
        for path, item in new.items.items()
        if stat.S_ISREG(item.mode) and item != old.items.get(path)
    ]
    return f", with {' and '.join(words[:_FILES_NAMED])}" if words else ""

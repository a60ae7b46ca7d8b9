"""Finds out what the suite can do to this store: kill it, copy its files, limit them and damage them."""

import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from dsh_adapters.base import AdapterError, Breakdown
from dsh_conformance import calls
from dsh_conformance.oracle.aftermath import Aftermath, Visit
from dsh_conformance.oracle.model.values import member
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import FIRST_WRITE, LAYER, WRITE, Claims, Probe, Stopped
from dsh_conformance.runner.script import ROOMY
from dsh_conformance.runner.storage.files import MOST_FILES, MOST_MIB, StoreFiles
from dsh_conformance.runner.storage.full_disk import Trials
from dsh_conformance.runner.storage.visits import AUDIT, CLOSE, DESTROY, LIST, CrashPoint, Visitor
from dsh_conformance.runner.storage.watcher import control_of
from dsh_conformance.vocabulary import Reply, WireCall

_OPEN: WireCall = {"op": "open", "budgets": ROOMY}
_SECOND_WRITE = calls.replace(LAYER, "probe", "a second text", WRITE)
# A store that saves just after it has answered is at fault, and its copies are what shows that.
_PAUSE: WireCall = {"op": "sleep", "ms": 50}
_FREEZES = 5
_NO_CHILD = "The suite kills a Python provider in a child process, and could not use one here"


class Unavailable(Exception):
    """The message says why."""


def start_child_early(link: Link, wanted: Collection[str] | None) -> None:
    """Let a Python provider's child process start while the first calls are made."""
    if wanted is None or "restart" in wanted:
        with suppress(AdapterError):
            link.killable()


def with_storage(link: Link, claims: Claims, wanted: Collection[str] | None) -> Claims:
    found = _settle(link, claims.capabilities, wanted)
    capabilities = {*claims.capabilities} - {"restart"} | {name for name, why in found.items() if not why}
    lacks = {name: why for name, why in found.items() if why}
    return replace(claims, capabilities=sorted(capabilities), lacks=lacks)


def _settle(link: Link, claimed: Collection[str], wanted: Collection[str] | None) -> dict[str, str]:
    """For each storage facility, why it is missing, or "" if it is there.

    A facility that is not `wanted` is not tried out. One that is left out is missing for the usual reason.
    """
    found: dict[str, str] = {}

    def settle(name: str, attempt: Callable[[Link], None], on: Link) -> None:
        found[name] = ""
        try:
            if wanted is None or name in wanted:
                attempt(on)
        except (Unavailable, AdapterError) as reason:
            found[name] = str(reason)
        except Breakdown as breakdown:
            on.restart()
            found[name] = f"The store broke down when the suite tried this out: {breakdown}."

    if not {"core", "persistence"} <= set(claimed):
        return found
    if "damage" in claimed:
        settle("folder", _find_files, link)
    if "restart" not in claimed:
        return found
    if wanted is not None and "restart" not in wanted:
        return found | dict.fromkeys(("restart", "images", "file-limit"), "")
    try:
        killable = link.killable()
        if killable is None:
            return found
        if killable is not link:
            _check_child(killable)
    except (Unavailable, AdapterError) as reason:
        return found | dict.fromkeys(("restart", "file-limit"), f"{_NO_CHILD}: {reason}.")
    # An image that brings a store back also shows that it outlives its process.
    wanted = wanted and {*wanted, "images"}
    settle("images", _restore_image, killable)
    found["restart"] = ""
    if killable is not link and found["images"]:
        settle("restart", _outlive_process, killable)
    if found["restart"]:
        return {**found, "images": found["restart"], "file-limit": found["restart"]}
    settle("file-limit", _meet_limit, killable)
    return found


def _check_child(child: Link) -> None:
    """The store may depend on what the suite's process has set up, even to stay away from real memories."""
    probe = Probe(child)
    try:
        probe.run()
    except Stopped as stop:
        assert stop.result.problem
        last_words = stop.result.problem["stderr"].strip().rpartition("\n")[2]
        raise Unavailable(f"{stop} ({last_words})" if last_words else str(stop)) from None


def _files(link: Link, store: str) -> StoreFiles:
    if link.adapter.folder is None:
        raise Unavailable("The suite does not know where this store keeps its files.")
    return StoreFiles(link.adapter.folder, store)


def _require_control(link: Link) -> None:
    if link.adapter.control() is None:
        what = "this adapter gives no hold on them" if sys.platform == "linux" else "that takes Linux"
        raise Unavailable(f"The suite has to freeze and limit the store's processes, and {what}.")


def _find_files(link: Link) -> None:
    store = link.new_store()
    files = _files(link, store)
    link.exchange(store, [_OPEN, FIRST_WRITE, CLOSE])
    found = files.named_for_the_store()
    link.exchange(store, [DESTROY])
    if not found:
        raise Unavailable("No file in the run's folder has the store's name in its path.")


def _restore_image(link: Link) -> None:
    """Putting a copy of the files back has to take the whole store back to that moment."""
    _require_control(link)
    store = link.new_store()
    files = _files(link, store)
    *_, entries, audit = link.exchange(store, [_OPEN, FIRST_WRITE, _PAUSE, LIST, AUDIT])
    image = None
    for _ in range(_FREEZES):
        with control_of(link).frozen() as is_frozen:
            image = files.copy(files.survey()) if is_frozen else None
        if image:
            break
    link.exchange(store, [_SECOND_WRITE, DESTROY])
    if image is None:
        raise Unavailable(
            f"Its processes did not stop, or its folder holds more than {MOST_MIB} MiB or {MOST_FILES} files."
        )
    point = CrashPoint(store, files, image, Aftermath("crash", "", "acknowledged"))
    for in_new_process in (True,) if files.changes_shared_files(image) else (False, True):
        Visitor(link, ROOMY).visit_image(point, in_new_process=in_new_process)
        visit = point.aftermath.visit
        if isinstance(visit, Visit) and "result" in visit.added:
            same_entries = _column(visit.entries, "text") == _column(entries, "text")
            if same_entries and _column(visit.audit, "entryId") == _column(audit, "entryId"):
                return
    raise Unavailable("A copy of its folder did not bring it back, so it may keep data elsewhere.")


def _outlive_process(link: Link) -> None:
    store = link.new_store()
    link.exchange(store, [_OPEN, FIRST_WRITE, CLOSE])
    link.restart()
    _, entries, _ = link.exchange(store, [_OPEN, LIST, DESTROY])
    if not _column(entries, "text"):
        raise Unavailable(f"{_NO_CHILD}: a store that one process has closed is not found by the next.")


def _meet_limit(link: Link) -> None:
    _require_control(link)
    assert link.adapter.folder
    add = calls.add(LAYER, "a second text", WRITE)
    trials = Trials(link, link.adapter.folder, Visitor(link, ROOMY), [_OPEN, FIRST_WRITE], add)
    aftermath = trials.attempt(0, goes_on=False)
    texts = _column(aftermath.visit.entries, "text") if isinstance(aftermath.visit, Visit) else []
    if aftermath.outcome == "acknowledged" and add["input"]["text"] in texts:
        raise Unavailable(
            "A limit on the size of files does not stop this store's writes. "
            "They go to a server or to mapped memory, or wait until there is room."
        )


def _column(reply: Reply, name: str) -> list[str]:
    records = reply.get("result")
    values = (member(record, name) for record in (records if isinstance(records, list) else ()))
    return sorted(str(value) for value in values if value is not None)

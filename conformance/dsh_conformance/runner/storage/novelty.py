"""Picks the few calls of a long run in which a store does something new, such as compacting its log."""

import os
import stat
from collections import Counter

from dsh_conformance.runner.storage.files import Survey

_TIMES_NEW = 2
_FREE_WORK = 40
_WORK_PER_CALL = 5
_FILES_PER_UNIT_OF_WORK = 10
_FREE_REWRITES = 10


class Novelty:
    def __init__(self) -> None:
        self._files: Survey = {}
        self._seen: Counter[frozenset[str]] = Counter()
        self._is_new = False
        self._calls = self._work = self._rewrites = 0

    @property
    def is_pointless(self) -> bool:
        """Whether the store is no log: it saves everything at each call, or does as much as a database."""
        return (
            self._rewrites > _FREE_REWRITES + self._calls / 2
            or self._work > _FREE_WORK + _WORK_PER_CALL * self._calls
        )

    def start_call(self) -> None:
        self._calls += 1
        self._is_new = False

    def is_wanted(self, survey: Survey) -> bool:
        """Whether this call has changed the files in a way that earlier ones seldom did."""
        old = self._files
        new = self._files = {path: each for path, each in survey.items() if not stat.S_ISDIR(each.st_mode)}
        changes = {path: _change(old.get(path), new.get(path)) for path in old.keys() | new.keys()}
        if kind := frozenset(changes.values()) - {""}:
            self._seen[kind] += 1
            self._is_new = self._is_new or self._seen[kind] <= _TIMES_NEW
            self._work += 1 + len(new) // _FILES_PER_UNIT_OF_WORK
            most = max((status.st_size for status in old.values()), default=0)
            self._rewrites += any(
                changes[path] in ("replaced", "emptied") and 2 * status.st_size > most
                for path, status in old.items()
            )
        return self._is_new


def _change(old: os.stat_result | None, new: os.stat_result | None) -> str:
    if old is None or new is None:
        return "made" if new else "removed"
    if old.st_ino != new.st_ino:
        return "replaced"
    if new.st_size < old.st_size:
        return "shrunk" if new.st_size else "emptied"
    return "written" if (old.st_size, old.st_mtime_ns) != (new.st_size, new.st_mtime_ns) else ""

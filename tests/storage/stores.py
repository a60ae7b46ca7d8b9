"""Sound and faulty ways of keeping the example store in files: `--impl=python:tests.storage.stores:Log`."""

import json
import os
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from adapters.examples import provider as example
from dsh_conformance.reference.provider import Provider

CHANGING = ("add", "replace", "remove", "consolidate", "seed", "query")


def encoded(value):
    return json.dumps(value, ensure_ascii=False).encode(errors="surrogatepass")


def decoded(data):
    return json.loads(data.decode(errors="surrogatepass"))


def replace_file(path, data):
    path.with_suffix(".new").write_bytes(data)
    path.with_suffix(".new").replace(path)


class Renames:
    """Saves everything to a new file, and renames that. A change that cannot be saved is taken back."""

    def __init__(self, options):
        self.path = Path(options["dbPath"])
        self.store = store = example.make_provider(options)
        try:
            store.entries, store.audit = self.load() if self.path.exists() else ([], [])
        except (ValueError, KeyError, TypeError) as error:
            raise example.StoreError("STORE_CORRUPT", str(error), path=str(self.path)) from None
        self.budgets, self.list_entries, self.audit_list = store.budgets, store.list_entries, store.audit_list
        for op in CHANGING:
            setattr(self, op, partial(self.call, op))

    def call(self, op, *args):
        store, rows = self.store, len(self.store.audit)
        # A query changes its hits in place.
        entries = [dict(entry) for entry in store.entries] if op == "query" else list(store.entries)
        try:
            return getattr(store, op)(*args)
        finally:
            old, new = ({entry["id"]: entry for entry in each} for each in (entries, store.entries))
            change = {
                "gone": [key for key in old if key not in new],
                "put": [entry for key, entry in new.items() if old.get(key) != entry],
                "rows": store.audit[rows:],
            }
            try:
                if any(change.values()):
                    self.save(change)
            except OSError:
                self.take_back(entries, rows)
                raise

    def take_back(self, entries, rows):
        self.store.entries = entries
        del self.store.audit[rows:]

    def everything(self):
        return encoded([self.store.entries, self.store.audit])

    def load(self):
        return decoded(self.path.read_bytes())

    def save(self, change):
        replace_file(self.path, self.everything())


def replayed(changes):
    entries, rows = {}, []
    for change in changes:
        for key in change["gone"]:
            entries.pop(key, None)
        entries.update({entry["id"]: entry for entry in change["put"]})
        rows += change["rows"]
    return list(entries.values()), rows


class Log(Renames):
    """Appends a line for each change, and compacts after a thousand."""

    lines = 0

    def load(self):
        *lines, tail = self.path.read_bytes().split(b"\n")
        if tail and not lines:
            raise ValueError("the first line is not whole")
        self.lines, state = len(lines), replayed(map(decoded, lines))
        self.drop_tail(len(tail))
        return state

    def drop_tail(self, length):
        if length:
            os.truncate(self.path, self.path.stat().st_size - length)

    def save(self, change):
        if self.lines >= 1000 or not self.path.exists():
            self.compact()
            self.lines = 1
            return
        size = self.path.stat().st_size
        try:
            with self.path.open("ab") as file:
                file.write(encoded(change) + b"\n")
        except OSError:
            self.cut_back(size)
            raise
        self.lines += 1

    def cut_back(self, size):
        os.truncate(self.path, size)

    def snapshot(self):
        return encoded({"gone": [], "put": self.store.entries, "rows": self.store.audit}) + b"\n"

    def compact(self):
        replace_file(self.path, self.snapshot())


class Folder(Renames):
    """Keeps each change in a file of its own, below a link that holds the folder's whole path."""

    count = 0

    def load(self):
        files = sorted(self.path.glob("*/*.json"))
        self.count = len(files)
        return replayed(decoded(file.read_bytes()) for file in files)

    def save(self, change):
        folder = self.path.with_name("changes") / f"{self.count // 100:04}"
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.path.symlink_to(folder.parent)
        replace_file(folder / f"{self.count:08}.json", encoded(change))
        self.count += 1


class Locks(Renames):
    """Refuses to open while the process that its lock file names is alive, even if that is its own."""

    def __init__(self, options):
        self.lock = Path(options["dbPath"]).with_suffix(".lock")
        if self.lock.exists() and psutil.pid_exists(int(self.lock.read_text())):
            raise RuntimeError("the store is in use")
        super().__init__(options)
        self.lock.write_text(str(os.getpid()))

    def close(self):
        self.lock.unlink()


class Caches(Renames):
    """Reads a path once in the life of its process."""

    known = {}  # noqa: RUF012

    def load(self):
        return self.known.get(self.path) or super().load()

    def save(self, change):
        super().save(change)
        self.known[self.path] = list(self.store.entries), list(self.store.audit)


class Exits(Log):
    def cut_back(self, size):
        os._exit(1)


class KeepsAuditElsewhere(Renames):
    """Its audit rows are in the folder that ELSEWHERE names, where a copy of its own folder misses them."""

    def audit_file(self):
        return Path(os.environ["ELSEWHERE"], self.path.parent.name)

    def load(self):
        entries, length = super().load()
        return entries, decoded(self.audit_file().read_bytes())[:length]

    def save(self, change):
        replace_file(self.audit_file(), encoded(self.store.audit))
        replace_file(self.path, encoded([self.store.entries, len(self.store.audit)]))

    def destroy(self):
        self.audit_file().unlink(missing_ok=True)


class RollbackJournal(Provider):
    def __init__(self, options):
        super().__init__(options)
        self.database.run("PRAGMA journal_mode = DELETE")


# Faulty stores


class SavesInPlace(Renames):
    def save(self, change):
        self.path.write_bytes(self.everything())


class RemovesBeforeRenaming(Renames):
    def save(self, change):
        self.path.with_suffix(".new").write_bytes(self.everything())
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".new").replace(self.path)


class SavesInPlaceOnClose(Renames):
    def close(self):
        self.path.write_bytes(self.everything())


class SavesThroughACommand(Renames):
    def save(self, change):
        subprocess.run(["tee", self.path], input=self.everything(), stdout=subprocess.DEVNULL, check=True)


class ChangesMemoryFirst(Renames):
    def take_back(self, entries, rows):
        pass


class HidesFailedSave(Renames):
    def save(self, change):
        with suppress(OSError):
            super().save(change)


class KeepsHalfALine(Log):
    def cut_back(self, size):
        pass


class AppendsToTornTail(Log):
    def drop_tail(self, length):
        pass


class CompactsInPlace(Log):
    def compact(self):
        if self.path.exists():
            self.path.write_bytes(self.snapshot())
        else:
            super().compact()


class CompactionForgetsRemovals(Log):
    def snapshot(self):
        lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        changes = [{**decoded(line), "gone": []} for line in lines]
        entries, _ = replayed([*changes, {"gone": [], "put": self.store.entries, "rows": []}])
        return encoded({"gone": [], "put": entries, "rows": self.store.audit}) + b"\n"


class KeepsNewestAuditRows(Log):
    def __init__(self, options):
        super().__init__(options)
        self.audit_list = lambda limit: self.store.audit_list(min(limit, 5000))


class DecodesChunkByChunk(Renames):
    def load(self):
        with self.path.open("rb") as file:
            chunks = iter(partial(file.read, 2**20), b"")
            return json.loads("".join(chunk.decode(errors="replace") for chunk in chunks))


class ReadsBrokenJsonAsEmpty(Renames):
    def load(self):
        try:
            return super().load()
        except json.JSONDecodeError:
            return [], []


SOUND = ("Renames", "Log", "Folder", "Locks", "Caches", "Exits", "RollbackJournal")
FAULTY = {
    "SavesInPlace": ("store.crash", "crash/1-0"),
    "RemovesBeforeRenaming": ("store.crash", "crash/1-0"),
    "SavesInPlaceOnClose": ("store.crash", "crash/1-0"),
    "SavesThroughACommand": ("store.crash", "crash/1-0"),
    "CompactsInPlace": ("store.crash", "crash/long-run"),
    "AppendsToTornTail": ("store.crash", "disk-full/1-0-add"),
    "ChangesMemoryFirst": ("store.disk-full", "disk-full/1-0-remove"),
    "HidesFailedSave": ("store.disk-full", "disk-full/1-0-replace"),
    "KeepsHalfALine": ("store.disk-full", "disk-full/1-0-seed"),
    "CompactionForgetsRemovals": ("store.reopen", "large/1050-writes"),
    "KeepsNewestAuditRows": ("audit.append-only", "large/10000-audit-rows"),
    "DecodesChunkByChunk": ("store.reopen", "large/megabytes-of-text"),
    "ReadsBrokenJsonAsEmpty": ("store.damaged", "invalid/damage/last-bytes-cut-off"),
}
"""The clause that each breaks, and a case of a standard run that shows it."""

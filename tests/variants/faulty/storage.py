"""Stores that lose data when they are reopened, damaged, shared or killed."""

import sqlite3
from pathlib import Path

from dsh_conformance.reference.errors import StoreError
from tests.variants.kit import WRITES, Variant, breaks


@breaks("store.reopen")
class ForgetsRecallsOnClose(Variant):
    def close(self):
        for entry in self.list_entries():
            self.database.update(entry | {"recallCount": 0, "lastRecalled": None})
        super().close()


@breaks("store.reopen")
class ForgetsAuditOnClose(Variant):
    def close(self):
        self.database.run("DELETE FROM audit")
        super().close()


class Refused(Variant):
    """A store that does something of its own when its file is refused with this code."""

    code = "STORE_CORRUPT"

    def __init__(self, options):
        try:
            super().__init__(options)
        except StoreError as error:
            if error.code != self.code:
                raise
            self.instead(options, error)


@breaks("store.corrupt")
class ReadsGarbageAsEmpty(Refused):
    def instead(self, options, error):
        Variant.__init__(self, options | {"dbPath": ":memory:"})


@breaks("store.damaged")
class LeaksSqliteErrors(Refused):
    def instead(self, options, error):
        if self.path.read_bytes().startswith(b"SQLite"):
            raise sqlite3.DatabaseError("database disk image is malformed")
        raise error


@breaks("store.damaged")
class ReadsDamagedStoreAsEmpty(Refused):
    def instead(self, options, error):
        if not self.path.read_bytes().startswith(b"SQLite"):
            raise error
        Variant.__init__(self, options | {"dbPath": ":memory:"})


@breaks("store.untouched")
class DeletesRefusedStore(Refused):
    def instead(self, options, error):
        Path(options["dbPath"]).unlink()
        raise error


@breaks("store.newer")
class IgnoresNewerMark(Variant):
    def mark_newer(self):
        pass


@breaks("store.newer")
class DowngradesAfterRefusing(Refused):
    code = "STORE_UNSUPPORTED_VERSION"

    def instead(self, options, error):
        connection = sqlite3.connect(self.path)
        connection.execute("PRAGMA user_version = 1")
        connection.close()
        raise error


class Buffered(Variant):
    """Works on a copy in memory, and writes the whole copy back."""

    def __init__(self, options):
        super().__init__(options)
        self.file, self.database.connection = (
            self.database.connection,
            sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False),
        )
        self.file.backup(self.database.connection)

    def save(self):
        self.database.connection.backup(self.file)

    def close(self):
        self.save()
        self.file.close()
        super().close()


@breaks("store.two-writers")
class OverwritesOtherWriter(Buffered):
    def outgoing(self, result):
        if self.op in WRITES:
            self.save()


@breaks("store.crash")
class SavesOnlyOnClose(Buffered):
    pass


@breaks("store.crash-audit")
class SavesAuditOnlyOnClose(Variant):
    def __init__(self, options):
        super().__init__(options)
        # A temporary table hides the real one, and dies with the process.
        self.database.run("CREATE TEMP TABLE audit AS SELECT * FROM main.audit")

    def close(self):
        self.database.run("INSERT OR IGNORE INTO main.audit SELECT * FROM temp.audit")
        super().close()


@breaks("store.reopen")
class SavesTagsJoinedByCommas(Variant):
    def close(self):
        for entry in self.list_entries():
            if entry["tags"]:
                self.database.update(entry | {"tags": ",".join(entry["tags"]).split(",")})
        super().close()


@breaks("store.reopen")
class BringsBackRemovedEntryOnReopen(Variant):
    removed = ()

    def apply(self, change):
        super().apply(change)
        self.removed = change.removed if change.action == "remove" else ()

    def close(self):
        for entry in self.removed:
            self.database.insert(entry, self.size(entry["text"]))
        super().close()


@breaks("store.reopen")
class ForgetsVersionsOnClose(Variant):
    def close(self):
        for entry in self.list_entries():
            self.database.update(entry | {"version": min(entry["version"], 2)})
        super().close()


@breaks("store.disk-full")
class CommitsBeforeAuditing(Variant):
    """A write whose rows cannot be saved fails, though its change stays."""

    def audit_change(self, change, writer):
        self.database.run("COMMIT")
        self.database.run("BEGIN IMMEDIATE")
        super().audit_change(change, writer)


@breaks("store.disk-full")
class CommitsWhenDenialCannotBeSaved(Variant):
    """It makes room and goes on, and by then has forgotten that the write was denied."""

    def approve(self, change, writer, write):
        try:
            super().approve(change, writer, write)
        except sqlite3.OperationalError:
            self.database.run("PRAGMA wal_checkpoint(TRUNCATE)")

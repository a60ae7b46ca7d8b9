"""Keeps entries, audit rows and proposals in one SQLite file. It knows none of the rules for changing them.

Each record is one ASCII JSON document, so any text survives, NUL and lone surrogates included.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.inputs import Json, Layer

SCHEMA_VERSION = 1
TABLES = (
    "entries (id TEXT PRIMARY KEY, track TEXT, scope TEXT, size INTEGER, document TEXT)",
    "audit (seq INTEGER PRIMARY KEY, document TEXT)",
    "proposals (id TEXT, status TEXT, document TEXT)",
)


class Database:
    def __init__(self, path: str) -> None:
        self.path = path
        # Threads take turns on the connection; SQLite's own locks keep other providers out.
        self.lock = threading.RLock()
        self.connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        # Damaged text then raises UnicodeDecodeError, which `run` can tell from a busy or full store.
        self.connection.text_factory = bytes.decode
        try:
            self.prepare()
        except Exception:
            self.close()
            raise

    def prepare(self) -> None:
        """Create a new store, or check an old one. Nothing is written to one that is refused."""
        # A write-ahead log survives a killed process without syncing. It may not survive a power cut.
        self.run("PRAGMA synchronous = OFF")
        [(version,)] = self.run("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise StoreError("STORE_UNSUPPORTED_VERSION", "a newer version wrote this store", path=self.path)
        if version:
            self.check_integrity()
        else:
            self.create()

    def create(self) -> None:
        self.run("PRAGMA journal_mode = WAL")
        with self.transaction():
            for table in TABLES:
                self.run(f"CREATE TABLE IF NOT EXISTS {table}")
            self.set_version(SCHEMA_VERSION)

    def check_integrity(self) -> None:
        [(verdict,), *_] = self.run("PRAGMA quick_check")
        if verdict != "ok":
            raise self.corrupt(verdict)

    def set_version(self, version: int) -> None:
        self.run(f"PRAGMA user_version = {version}")

    def close(self) -> None:
        with self.lock:
            self.connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.lock, self.connection:
            self.run("BEGIN IMMEDIATE")
            yield
            # Committing through `run` turns damage into STORE_CORRUPT. The connection does any rollback.
            self.run("COMMIT")

    def entries(self) -> list[Json]:
        return self.documents("SELECT document FROM entries ORDER BY rowid")

    def entries_in(self, layer: Layer) -> list[Json]:
        return self.documents("SELECT document FROM entries WHERE track = ? AND scope = ?", *layer)

    def used(self) -> dict[Layer, int]:
        """The size of each layer that holds anything."""
        rows = self.run("SELECT track, scope, sum(size) FROM entries GROUP BY track, scope")
        return {Layer(track, scope): size for track, scope, size in rows}

    def insert(self, entry: Json, size: int) -> None:
        values = (entry["id"], entry["track"], entry["scope"], size, json.dumps(entry))
        self.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", *values)

    def update(self, entry: Json) -> None:
        """Save an entry whose text has not changed."""
        self.run("UPDATE entries SET document = ? WHERE id = ?", json.dumps(entry), entry["id"])

    def delete(self, entry: Json) -> None:
        self.run("DELETE FROM entries WHERE id = ?", entry["id"])

    def append_audit(self, row: Json) -> None:
        [(seq,)] = self.run("SELECT coalesce(max(seq), 0) + 1 FROM audit")
        self.run("INSERT INTO audit VALUES (?, ?)", seq, json.dumps({"seq": seq, **row}))

    def newest_audit(self, limit: int) -> list[Json]:
        return self.documents("SELECT document FROM audit ORDER BY seq DESC LIMIT ?", limit)

    def insert_proposal(self, proposal: Json) -> None:
        self.run("INSERT INTO proposals VALUES (?, 'pending', ?)", proposal["id"], json.dumps(proposal))

    def settle_proposal(self, proposal_id: str, status: str) -> bool:
        """Give a pending proposal its final status. False if there is none with this id."""
        with self.transaction():
            pending = self.run("SELECT 1 FROM proposals WHERE id = ? AND status = 'pending'", proposal_id)
            self.run(
                "UPDATE proposals SET status = ? WHERE id = ? AND status = 'pending'", status, proposal_id
            )
        return bool(pending)

    def documents(self, statement: str, *values: object) -> list[Json]:
        # One parse of all rows is several times quicker than one for each.
        array = ",".join([document for (document,) in self.run(statement, *values)])
        try:
            return list(json.loads(f"[{array}]"))
        except json.JSONDecodeError as error:
            raise self.corrupt(error) from error

    def run(self, statement: str, *values: object) -> list[Any]:
        try:
            with self.lock:
                return self.connection.execute(statement, values).fetchall()
        except sqlite3.OperationalError, sqlite3.ProgrammingError:
            # A full disk, a busy store or a closed one: nothing is wrong with the data.
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self.corrupt(error) from error

    def corrupt(self, cause: object) -> StoreError:
        return StoreError("STORE_CORRUPT", f"the store cannot be read: {cause}", path=self.path)

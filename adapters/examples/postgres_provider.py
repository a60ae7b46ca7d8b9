"""An async memory store on PostgreSQL that stays right when calls and processes overlap.

    pip install asyncpg
    export MEMORY_DATABASE_URL=postgresql://USER@127.0.0.1/DATABASE
    pytest --impl=python:postgres_provider.py:make_provider

All stores share two tables, and each row carries its store's name. The checks on input are in provider.py.
"""

import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from typing import Any

import asyncpg
from provider import (
    DEFAULT_LIMITS,
    OUTCOMES,
    SCOPES,
    TRACKS,
    Change,
    Json,
    StoreError,
    check,
    contains,
    in_layer,
    is_text,
    is_texts,
    layer_of,
    new_entry,
    now,
    sees,
    size_of,
    tags_of,
    text_of,
    writer_of,
)

TABLES = """
CREATE TABLE IF NOT EXISTS dsh_memory_entries (
    store text, id text, track text, scope text, "workspaceKey" text, "agentKey" text, text text, source text,
    tags text[], version integer, "createdAt" bigint, "updatedAt" bigint, "lastRecalled" bigint,
    "recallCount" integer, "sessionId" text, PRIMARY KEY (store, id)
);
CREATE TABLE IF NOT EXISTS dsh_memory_audit (
    store text, seq bigint GENERATED ALWAYS AS IDENTITY, ts bigint, action text, track text, scope text,
    "entryId" text, text text, outcome text, source text, "sessionId" text, PRIMARY KEY (store, seq)
);
"""
# PostgreSQL holds this lock until the transaction ends, against every process.
LOCK = "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))"

pool: asyncpg.Pool


async def set_up_process() -> None:
    """The suite calls this once in each process, before the first store is opened."""
    global pool
    url = os.environ.get("MEMORY_DATABASE_URL")
    if not url:
        raise RuntimeError("set MEMORY_DATABASE_URL, as in postgresql://127.0.0.1/DATABASE")
    pool = await asyncpg.create_pool(url, min_size=1, max_size=8)
    async with pool.acquire() as db, db.transaction():
        # IF NOT EXISTS alone fails when two processes create a table at the same time.
        await db.execute(LOCK, "dsh_memory tables")
        await db.execute(TABLES)


async def tear_down_process() -> None:
    await pool.close()


async def make_provider(options: Json) -> PostgresStore:
    store = PostgresStore(options["name"], options.get("budgets", DEFAULT_LIMITS), options.get("gate"))
    # The server may still be committing for a process that was killed, so wait for our turn once.
    async with store.transaction():
        return store


class PostgresStore:
    name = "example-postgres"

    def __init__(self, key: str, limits: Json, gate: Callable[[Json, Any], Any] | None) -> None:
        self.key = key
        self.limits = deepcopy(limits)
        self.gate = gate

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[asyncpg.Connection]:
        """Changes to one store take turns. Under READ COMMITTED, each sees all that came before it."""
        async with pool.acquire() as db, db.transaction(isolation="read_committed"):
            await db.execute(LOCK, self.key)
            yield db

    async def add(self, given: Any, write: Any) -> Json:
        _, [entry], usage = await self._change("add", given, write)
        return {"entry": entry, "usage": usage}

    async def replace(self, given: Any, write: Any) -> Json:
        [previous], [entry], usage = await self._change("replace", given, write)
        return {"previous": previous, "entry": entry, "usage": usage}

    async def remove(self, given: Any, write: Any) -> Json:
        [entry], _, usage = await self._change("remove", given, write)
        return {"entry": entry, "usage": usage}

    async def consolidate(self, given: Any, write: Any) -> Json:
        removed, [entry], usage = await self._change("consolidate", given, write)
        return {"removed": removed, "entry": entry, "usage": usage}

    async def seed(self, given: Any, write: Any) -> Json:
        _, added, _ = await self._change("seed", given, write)
        return {"added": len(added), "entries": added}

    async def query(self, given: Any = None, options: Any = None) -> Json:
        given, options = storable({} if given is None else given), storable(options or {})
        check(isinstance(given, dict), "the filter must be an object")
        layer_of({"track": "user", "scope": "workspace", **given})  # either may be left out, but not be wrong
        text, limit, agent = given.get("text", ""), given.get("limit"), options.get("agentKey")
        check(isinstance(text, str), "text must be a string")
        async with self.transaction() as db:
            hits = [e for e in await self._entries(db) if in_layer(e, given) and contains(e["text"], text)]
            hits = [entry for entry in hits if not agent or entry["agentKey"] in ("", agent)]
            hits.sort(key=lambda entry: (entry["recallCount"], entry["updatedAt"]), reverse=True)
            page = hits[: min(int(limit), 1000) if isinstance(limit, int | float) and limit >= 1 else 20]
            if text:
                await db.execute(
                    'UPDATE dsh_memory_entries SET "recallCount" = "recallCount" + 1, "lastRecalled" = $3 '
                    "WHERE store = $1 AND id = ANY($2)",
                    *(self.key, [entry["id"] for entry in page], now()),
                )
            if is_text(options.get("sessionId")):
                await self._record(db, "recalled", options["sessionId"], None, [{}])
        return {"entries": page, "total": len(hits), "truncated": len(page) < len(hits)}

    async def budgets(self) -> list[Json]:
        return self._budgets(await self._entries(pool))

    async def list_entries(self) -> list[Json]:
        return await self._entries(pool)

    async def audit_list(self, limit: int) -> list[Json]:
        sql = "SELECT * FROM dsh_memory_audit WHERE store = $1 ORDER BY seq DESC LIMIT $2"
        return documents(await pool.fetch(sql, self.key, limit))

    async def destroy(self) -> None:
        """The suite calls this when it has finished with the store."""
        async with self.transaction() as db:
            await db.execute("DELETE FROM dsh_memory_entries WHERE store = $1", self.key)
            await db.execute("DELETE FROM dsh_memory_audit WHERE store = $1", self.key)

    async def _change(self, action: str, given: Any, write: Any) -> tuple[list[Json], list[Json], Json]:
        """Every write goes through here. It gives what went, what came, and the usage of their layer."""
        writer, given = storable(writer_of(write)), storable(given)
        # No lock and no connection is held during approval, which may take a person minutes.
        removed, added = self._plan(action, given, writer, await self._entries(pool))
        lines = [f"from: {old['text']}" for old in removed] + [f"to: {new['text']}" for new in added]
        outcome = await self._ask({"action": action, "text": "\n".join(lines)}, write)
        if outcome != "allowed-once":
            async with self.transaction() as db:
                await self._record(db, f"{action}-denied", writer["sessionId"], outcome, [{}])
            raise StoreError("WRITE_DENIED", "the write was not approved", outcome=outcome)
        async with self.transaction() as db:
            # Other writes may have landed meanwhile, so read and plan again, this time under the lock.
            entries = await self._entries(db)
            removed, added = self._plan(action, given, writer, entries)
            gone = [entry["id"] for entry in removed]
            await db.execute(
                "DELETE FROM dsh_memory_entries WHERE store = $1 AND id = ANY($2)", self.key, gone
            )
            await self._insert(db, "dsh_memory_entries", added)
            touched = added if action == "replace" else removed + added
            await self._record(db, action, writer["sessionId"], outcome, touched)
        budgets = self._budgets([entry for entry in entries if entry["id"] not in gone] + added)
        return removed, added, next(row for row in budgets if in_layer(row, touched[0]))

    async def _ask(self, payload: Json, write: Any) -> str:
        try:
            outcome = await self.gate(payload, write) if self.gate else "allowed-once"
        except Exception:
            outcome = None  # a broken gate approves nothing
        return outcome if outcome in OUTCOMES else "unavailable"

    def _plan(self, action: str, given: Any, writer: Json, entries: list[Json]) -> Change:
        removed, added = change_of(action, given, writer, [e for e in entries if sees(writer, e)])
        for row in self._budgets(entries):
            needed = row["used"] + size_of(added, row) - size_of(removed, row)
            if needed > max(row["limit"], row["used"]):
                raise StoreError("BUDGET_EXCEEDED", "no room", **row, needed=needed)
        return removed, added

    def _budgets(self, entries: list[Json]) -> list[Json]:
        layers = [{"track": track, "scope": scope} for track in TRACKS for scope in SCOPES]
        return [
            {**one, "used": size_of(entries, one), "limit": self.limits[one["track"]][SCOPES[one["scope"]]]}
            for one in layers
        ]

    async def _entries(self, db: asyncpg.Connection | asyncpg.Pool) -> list[Json]:
        """Budgets keep a store small, so it is read whole. One statement sees one moment."""
        sql = 'SELECT * FROM dsh_memory_entries WHERE store = $1 ORDER BY "createdAt", id'
        return documents(await db.fetch(sql, self.key))

    async def _record(
        self, db: asyncpg.Connection, action: str, session_id: str, outcome: str | None, entries: list[Json]
    ) -> None:
        shared = {"ts": now(), "action": action, "outcome": outcome, "sessionId": session_id}
        copied = ("track", "scope", "text", "source")
        rows = [{**shared, "entryId": e.get("id"), **{name: e.get(name) for name in copied}} for e in entries]
        await self._insert(db, "dsh_memory_audit", rows)

    async def _insert(self, db: asyncpg.Connection, table: str, rows: list[Json]) -> None:
        if rows:
            columns = ", ".join(f'"{name}"' for name in rows[0])
            slots = ", ".join(f"${position + 2}" for position in range(len(rows[0])))
            values = [(self.key, *row.values()) for row in rows]
            await db.executemany(f"INSERT INTO {table} (store, {columns}) VALUES ($1, {slots})", values)


def change_of(action: str, given: Any, writer: Json, visible: list[Json]) -> Change:
    """The entries that a write would remove and add."""
    if action == "add":
        return [], [new_entry(given, writer)]
    if action == "seed":
        check(isinstance(given, list) and len(given) > 0, "a seed must be a non-empty list")
        return [], [new_entry(item, writer) for item in given]
    layer = layer_of(given)
    if action == "remove":
        return [target(visible, layer, text_of(given, "match"))], []
    if action == "replace":
        edits = {"text": text_of(given, "text"), **tags_of(given), "sessionId": writer["sessionId"]}
        old = target(visible, layer, text_of(given, "match"))
        edits |= {"version": old["version"] + 1, "updatedAt": max(now(), old["updatedAt"])}
        return [old], [deepcopy(old) | edits]
    merged, matches = new_entry(given, writer), given.get("matches")
    check(is_texts(matches) and 1 <= len(matches) <= 20, "matches must be 1 to 20 non-empty strings")
    targets = [target(visible, layer, match) for match in matches]
    return list({entry["id"]: entry for entry in targets}.values()), [merged]


def target(visible: list[Json], layer: Json, match: str) -> Json:
    hits = [entry for entry in visible if in_layer(entry, layer) and contains(entry["text"], match)]
    if not hits:
        raise StoreError("ENTRY_NOT_FOUND", "no entry matches", **layer, match=match)
    if len(hits) > 1:
        details = {"match": match, "candidates": len(hits), "sample": [hit["text"] for hit in hits[:3]]}
        raise StoreError("AMBIGUOUS_MATCH", "several entries match", **layer, **details)
    return hits[0]


def documents(records: list[asyncpg.Record]) -> list[Json]:
    return [{name: value for name, value in record.items() if name != "store"} for record in records]


def storable(value: Any) -> Any:
    """A copy that the caller cannot change. PostgreSQL's text holds no NUL and no lone surrogate."""
    if isinstance(value, dict):
        return {name: storable(member) for name, member in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, str):
        check(not re.search("[\0\ud800-\udfff]", value), "a text must hold no NUL and no lone surrogate")
    return value

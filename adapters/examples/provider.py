"""A memory store that meets every core clause of dsh-memory-protocol v1. It keeps everything in memory.

Judge it with:  pytest --impl=python:provider.py:make_provider
"""

import posixpath
import re
import threading
import time
import uuid
from collections.abc import Callable
from copy import deepcopy
from typing import Any

Json = dict[str, Any]
Change = tuple[list[Json], list[Json]]  # the entries that go, and those that come

TRACKS = ("user", "agent")
SCOPES = {"user-global": "userGlobal", "workspace": "workspace"}  # each with its name in `budgets`
DEFAULT_LIMITS = {track: dict.fromkeys(SCOPES.values(), 4000) for track in TRACKS}
OUTCOMES = ("allowed-once", "rejected", "cancelled", "unavailable")


class StoreError(Exception):
    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.details = details


class Store:
    name = "example-store"
    # What to judge besides the core. "concurrency" has the suite call this store from several threads.
    capabilities = ("interleaving", "concurrency")

    def __init__(self, limits: Json, gate: Callable[[Json, Any], Any]) -> None:
        self.limits = limits
        self.gate = gate
        self.lock = threading.RLock()
        self.entries: list[Json] = []
        self.audit: list[Json] = []

    def add(self, given: Any, write: Any) -> Json:
        _, [entry] = self._change("add", given, write, lambda given, writer: ([], [new_entry(given, writer)]))
        return {"entry": entry, "usage": self._usage(**layer_of(entry))}

    def replace(self, given: Any, write: Any) -> Json:
        def plan(given: Any, writer: Json) -> Change:
            layer, edits = layer_of(given), {"text": text_of(given, "text"), **tags_of(given)}
            old = self._target(layer, text_of(given, "match"), writer)
            edits |= {"version": old["version"] + 1, "updatedAt": max(now(), old["updatedAt"])}
            return [old], [{**old, **edits, "sessionId": writer["sessionId"]}]

        [previous], [entry] = self._change("replace", given, write, plan)
        return {"previous": previous, "entry": entry, "usage": self._usage(**layer_of(entry))}

    def remove(self, given: Any, write: Any) -> Json:
        def plan(given: Any, writer: Json) -> Change:
            return [self._target(layer_of(given), text_of(given, "match"), writer)], []

        [entry], _ = self._change("remove", given, write, plan)
        return {"entry": entry, "usage": self._usage(**layer_of(entry))}

    def consolidate(self, given: Any, write: Any) -> Json:
        def plan(given: Any, writer: Json) -> Change:
            merged, matches = new_entry(given, writer), given.get("matches")
            check(is_texts(matches) and 1 <= len(matches) <= 20, "matches must be 1 to 20 non-empty strings")
            targets = [self._target(layer_of(given), match, writer) for match in matches]
            return list({entry["id"]: entry for entry in targets}.values()), [merged]

        removed, [entry] = self._change("consolidate", given, write, plan)
        return {"removed": removed, "entry": entry, "usage": self._usage(**layer_of(entry))}

    def seed(self, given: Any, write: Any) -> Json:
        def plan(given: Any, writer: Json) -> Change:
            check(isinstance(given, list) and len(given) > 0, "a seed must be a non-empty list")
            return [], [new_entry(item, writer) for item in given]

        _, added = self._change("seed", given, write, plan)
        return {"added": len(added), "entries": added}

    def query(self, given: Any = None, options: Any = None) -> Json:
        given, options = {} if given is None else given, options or {}
        check(isinstance(given, dict), "the filter must be an object")
        layer_of({"track": "user", "scope": "workspace", **given})  # either may be left out, but not be wrong
        text, limit, agent = given.get("text", ""), given.get("limit"), options.get("agentKey")
        check(isinstance(text, str), "text must be a string")
        with self.lock:
            hits = [entry for entry in self.entries if in_layer(entry, given)]
            hits = [entry for entry in hits if contains(entry["text"], text)]
            hits = [entry for entry in hits if not agent or entry["agentKey"] in ("", agent)]
            hits.sort(key=lambda entry: (entry["recallCount"], entry["updatedAt"]), reverse=True)
            page = hits[: min(int(limit), 1000) if isinstance(limit, int | float) and limit >= 1 else 20]
            for entry in page if text else []:
                entry.update(recallCount=entry["recallCount"] + 1, lastRecalled=now())
            if is_text(options.get("sessionId")):
                self._record("recalled", options["sessionId"], None, {})
            return {"entries": copies(page), "total": len(hits), "truncated": len(page) < len(hits)}

    def budgets(self) -> list[Json]:
        with self.lock:
            return [self._usage(track, scope) for track in TRACKS for scope in SCOPES]

    def list_entries(self) -> list[Json]:
        with self.lock:
            return copies(self.entries)

    def audit_list(self, limit: int) -> list[Json]:
        return [dict(row) for row in self.audit[::-1][:limit]]

    def _change(self, action: str, given: Any, write: Any, plan: Callable[[Any, Json], Change]) -> Change:
        """Every write goes through here. `plan` says what would change, and changes nothing."""
        # The caller may change its objects while the gate decides.
        given, writer = deepcopy(given), writer_of(write)
        with self.lock:
            removed, added = self._within_budget(*plan(given, writer))
        lines = [f"from: {old['text']}" for old in removed] + [f"to: {new['text']}" for new in added]
        try:
            outcome = self.gate({"action": action, "text": "\n".join(lines)}, write)
        except Exception:
            outcome = None  # a broken gate approves nothing
        with self.lock:
            if outcome != "allowed-once":
                outcome = outcome if outcome in OUTCOMES else "unavailable"
                self._record(f"{action}-denied", writer["sessionId"], outcome, {})
                raise StoreError("WRITE_DENIED", "the write was not approved", outcome=outcome)
            # Other writes may have landed while the gate was deciding, so plan again.
            removed, added = self._within_budget(*plan(given, writer))
            self.entries = [entry for entry in self.entries if entry not in removed] + added
            for entry in added if action == "replace" else removed + added:
                self._record(action, writer["sessionId"], outcome, entry)
            return copies(removed), copies(added)

    def _target(self, layer: Json, match: str, writer: Json) -> Json:
        """The one entry that a match names, among those that the writer can see."""
        visible = [entry for entry in self.entries if in_layer(entry, layer) and sees(writer, entry)]
        hits = [entry for entry in visible if contains(entry["text"], match)]
        if not hits:
            raise StoreError("ENTRY_NOT_FOUND", "no entry matches", **layer, match=match)
        if len(hits) > 1:
            details = {"match": match, "candidates": len(hits), "sample": [hit["text"] for hit in hits[:3]]}
            raise StoreError("AMBIGUOUS_MATCH", "several entries match", **layer, **details)
        return hits[0]

    def _within_budget(self, removed: list[Json], added: list[Json]) -> Change:
        for row in self.budgets():
            needed = row["used"] + size_of(added, row) - size_of(removed, row)
            if needed > max(row["limit"], row["used"]):
                raise StoreError("BUDGET_EXCEEDED", "no room", **row, needed=needed)
        return removed, added

    def _usage(self, track: str, scope: str) -> Json:
        layer = {"track": track, "scope": scope}
        return {**layer, "used": size_of(self.entries, layer), "limit": self.limits[track][SCOPES[scope]]}

    def _record(self, action: str, session_id: str, outcome: str | None, entry: Json) -> None:
        row = {"seq": len(self.audit) + 1, "ts": now(), "action": action, "entryId": entry.get("id")}
        row |= {name: entry.get(name) for name in ("track", "scope", "text", "source")}
        self.audit.append({**row, "outcome": outcome, "sessionId": session_id})


def make_provider(options: Json) -> Store:
    """`options` also has "dbPath", for a store that keeps a file."""
    return Store(options.get("budgets", DEFAULT_LIMITS), options.get("gate", lambda *_: "allowed-once"))


# Entries


def new_entry(given: Any, writer: Json) -> Json:
    layer, created = layer_of(given), now()
    for name in ("source", "workspaceKey", "agentKey"):
        check(isinstance(given.get(name), str | None), f"{name} must be a string")
    workspace = given.get("workspaceKey") or writer["workspaceKey"]
    return {
        "id": str(uuid.uuid4()),
        **layer,
        "workspaceKey": workspace if layer["scope"] == "workspace" else "",
        "agentKey": given.get("agentKey") or writer["agentKey"],
        "text": text_of(given, "text"),
        "source": given.get("source") or Store.name,
        "tags": tags_of(given).get("tags", []),
        "version": 1,
        "createdAt": created,
        "updatedAt": created,
        "lastRecalled": None,
        "recallCount": 0,
        "sessionId": writer["sessionId"],
    }


def copies(entries: list[Json]) -> list[Json]:
    """What is handed out is the caller's to change."""
    return [{**entry, "tags": list(entry["tags"])} for entry in entries]


def now() -> int:
    return time.time_ns() // 1_000_000


def in_layer(entry: Json, layer: Json) -> bool:
    return all(entry[name] == layer[name] for name in ("track", "scope") if name in layer)


def size_of(entries: list[Json], layer: Json) -> int:
    """Budgets count UTF-16 code units, so an emoji costs 2 although its len() is 1."""
    text = "".join(entry["text"] for entry in entries if in_layer(entry, layer))
    return len(text.encode("utf-16-le")) // 2


def sees(writer: Json, entry: Json) -> bool:
    here = entry["scope"] == "user-global" or entry["workspaceKey"] == writer["workspaceKey"]
    return here and entry["agentKey"] in ("", writer["agentKey"])


def contains(text: str, part: str) -> bool:
    """bytes.lower folds ASCII only. str.lower depends on context (Greek final sigma), and loses hits."""
    return part.encode().lower() in text.encode().lower()


# Input


def check(condition: bool, message: str) -> None:
    if not condition:
        raise StoreError("INVALID_INPUT", message)


def is_text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


def writer_of(write: Any) -> Json:
    match write:
        case {"agent": {"session": {"id": str(session_id)} as session}}:
            header = session.get("header") or {}
            key = posixpath.normpath(header["cwd"]) if header.get("cwd") else ""
            return {"sessionId": session_id, "agentKey": header.get("agentPreset") or "", "workspaceKey": key}
    raise StoreError("WRITE_REQUIRES_AGENT", "a write needs an agent with a session")


def layer_of(given: Any) -> Json:
    check(isinstance(given, dict) and given.get("track") in TRACKS, "track must be user or agent")
    check(given.get("scope") in tuple(SCOPES), "scope must be user-global or workspace")
    return {"track": given["track"], "scope": given["scope"]}


def text_of(given: Json, name: str) -> str:
    check(is_text(given.get(name)), f"{name} must be a non-empty string")
    return str(given[name])


def tags_of(given: Json) -> Json:
    """{"tags": the tags, normalized}, or {} if none are given."""
    if "tags" not in given:
        return {}
    check(is_texts(given["tags"]), "tags must be a list of non-empty strings")
    tags = list(dict.fromkeys(tag.strip(" ") for tag in given["tags"]))
    good = len(tags) <= 16 and all(tag.strip() and re.fullmatch(r"[^\0-\x1f\x7f]{1,32}", tag) for tag in tags)
    check(good, "at most 16 tags, each of 1 to 32 characters and with no control character")
    return {"tags": tags}

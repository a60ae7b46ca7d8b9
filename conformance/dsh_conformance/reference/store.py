"""The core protocol: five writes that share one pipeline, and four reads."""

import time
import uuid
from collections import Counter
from collections.abc import Callable
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

from dsh_conformance.reference import inputs
from dsh_conformance.reference.database import Database
from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.inputs import LAYERS, Draft, Json, Layer, Writer

ALLOWED = "allowed-once"
DEFAULT_BUDGETS = {
    "user": {"userGlobal": 2000, "workspace": 2000},
    "agent": {"userGlobal": 4000, "workspace": 4000},
}
BUDGET_NAMES = {"user-global": "userGlobal", "workspace": "workspace"}
DEFAULT_SOURCE = "reference"
DEFAULT_PAGE = 50
MAX_PAGE = 1000
ASCII_FOLD = str.maketrans(ascii_uppercase, ascii_lowercase)
BLANK_AUDIT_ROW = dict.fromkeys(("track", "scope", "entryId", "text", "outcome", "source"))


class Change(NamedTuple):
    """What one write does. A replace removes and adds the same id."""

    action: str
    removed: list[Json]
    added: list[Json]


def layer_of(entry: Json) -> Layer:
    return Layer(entry["track"], entry["scope"])


class Store:
    def __init__(self, options: Json) -> None:
        budgets = options.get("budgets") or DEFAULT_BUDGETS
        self.limits = {layer: budgets[layer.track][BUDGET_NAMES[layer.scope]] for layer in LAYERS}
        self.gate = options.get("gate") or (lambda payload, write: ALLOWED)
        self.database = Database(options["dbPath"])

    def close(self) -> None:
        self.database.close()

    # Writes. Each one says what would change, and `commit` does the rest.

    def add(self, given: Any, write: Any) -> Json:
        writer = inputs.read_writer(write)
        entry = self.new_entry(inputs.read_draft(given), writer)
        self.commit(lambda: Change("add", [], [entry]), writer, write)
        return {"entry": entry, "usage": self.usage(layer_of(entry))}

    def seed(self, given: Any, write: Any) -> Json:
        writer = inputs.read_writer(write)
        entries = [self.new_entry(draft, writer) for draft in inputs.read_drafts(given)]
        self.commit(lambda: Change("seed", [], entries), writer, write)
        return {"added": len(entries), "entries": entries}

    def replace(self, given: Any, write: Any) -> Json:
        writer = inputs.read_writer(write)
        draft = inputs.read_draft(given)
        match = inputs.read_text(given.get("match"), "match")

        def plan() -> Change:
            targets = self.resolve(draft.layer, [match], writer)
            return Change("replace", targets, [self.rewritten(old, draft, writer) for old in targets])

        _, [previous], [entry] = self.commit(plan, writer, write)
        return {"previous": previous, "entry": entry, "usage": self.usage(draft.layer)}

    def remove(self, given: Any, write: Any) -> Json:
        writer = inputs.read_writer(write)
        layer = inputs.read_layer(given)
        match = inputs.read_text(given.get("match"), "match")

        def plan() -> Change:
            return Change("remove", self.resolve(layer, [match], writer), [])

        [entry] = self.commit(plan, writer, write).removed
        return {"entry": entry, "usage": self.usage(layer)}

    def consolidate(self, given: Any, write: Any) -> Json:
        writer = inputs.read_writer(write)
        draft = inputs.read_draft(given)
        matches = inputs.read_matches(given.get("matches"))
        entry = self.new_entry(draft, writer)

        def plan() -> Change:
            return Change("consolidate", self.resolve(draft.layer, matches, writer), [entry])

        removed = self.commit(plan, writer, write).removed
        return {"removed": removed, "entry": entry, "usage": self.usage(draft.layer)}

    # The pipeline.

    def commit(self, plan: Callable[[], Change], writer: Writer, write: Json) -> Change:
        with self.database.lock:
            proposed = plan()
            self.check_budget(proposed)
        self.approve(proposed, writer, write)
        # No lock was held while the gate decided, so anything may have changed: plan again.
        with self.database.transaction():
            change = plan()
            self.check_budget(change)
            self.apply(change)
            self.audit_change(change, writer)
        return change

    def check_budget(self, change: Change) -> None:
        growth: Counter[Layer] = Counter()
        for entry in change.added:
            growth[layer_of(entry)] += self.size(entry["text"])
        for entry in change.removed:
            growth[layer_of(entry)] -= self.size(entry["text"])
        for layer, extra in growth.items():
            usage = self.usage(layer)
            needed = usage["used"] + extra
            # A layer that is over a lowered limit may still shrink.
            if extra > 0 and needed > usage["limit"]:
                raise StoreError("BUDGET_EXCEEDED", "the layer has no room", **usage, needed=needed)

    def approve(self, change: Change, writer: Writer, write: Json) -> None:
        outcome = self.gate({"action": change.action, "text": self.describe(change)}, write)
        if outcome != ALLOWED:
            outcome = outcome if isinstance(outcome, str) else "unavailable"
            with self.database.transaction():
                self.audit(f"{change.action}-denied", writer.session_id, outcome=outcome)
            raise StoreError("WRITE_DENIED", "the write was not approved", outcome=outcome)

    def describe(self, change: Change) -> str:
        """The whole change, as the approver reads it."""
        old = [f"from:\n{entry['text']}" for entry in change.removed]
        new = [f"to:\n{entry['text']}" for entry in change.added]
        return "\n".join([change.action, *old, *new])

    def apply(self, change: Change) -> None:
        for entry in change.removed:
            self.database.delete(entry)
        for entry in change.added:
            self.database.insert(entry, self.size(entry["text"]))

    def audit_change(self, change: Change, writer: Writer) -> None:
        # Each id gets one row, so a replace records only its new text.
        for entry in {entry["id"]: entry for entry in change.removed + change.added}.values():
            facts = {name: entry[name] for name in ("track", "scope", "text", "source")}
            self.audit(change.action, writer.session_id, entryId=entry["id"], outcome=ALLOWED, **facts)

    def audit(self, action: str, session_id: str | None, **facts: object) -> None:
        row = {"ts": self.now(), "action": action, **BLANK_AUDIT_ROW, **facts, "sessionId": session_id}
        self.database.append_audit(row)

    # Entries, and how they are found.

    def new_entry(self, draft: Draft, writer: Writer) -> Json:
        now = self.now()
        workspace_key = writer.workspace_key if draft.workspace_key is None else draft.workspace_key
        return {
            "id": str(uuid.uuid4()),
            **draft.layer._asdict(),
            "workspaceKey": workspace_key if draft.layer.scope == "workspace" else "",
            "agentKey": writer.agent_key if draft.agent_key is None else draft.agent_key,
            "text": draft.text,
            "source": draft.source or DEFAULT_SOURCE,
            "tags": draft.tags or [],
            "version": 1,
            "createdAt": now,
            "updatedAt": now,
            "lastRecalled": None,
            "recallCount": 0,
            "sessionId": writer.session_id,
        }

    def rewritten(self, old: Json, draft: Draft, writer: Writer) -> Json:
        return {
            **old,
            "text": draft.text,
            "tags": old["tags"] if draft.tags is None else draft.tags,
            "version": old["version"] + 1,
            "updatedAt": max(old["updatedAt"], self.now()),
            "sessionId": writer.session_id,
        }

    def resolve(self, layer: Layer, matches: list[str], writer: Writer) -> list[Json]:
        """The entries that these matches name, each once."""
        visible = [entry for entry in self.database.entries_in(layer) if self.sees(writer, entry)]
        targets = [self.only_hit(visible, layer, match) for match in matches]
        return list({entry["id"]: entry for entry in targets}.values())

    def only_hit(self, entries: list[Json], layer: Layer, match: str) -> Json:
        hits = [entry for entry in entries if self.contains(entry["text"], match)]
        if not hits:
            raise StoreError("ENTRY_NOT_FOUND", "no entry matches", **layer._asdict(), match=match)
        if len(hits) > 1:
            sample = [entry["text"] for entry in hits[:3]]
            raise StoreError("AMBIGUOUS_MATCH", "several entries match", candidates=len(hits), sample=sample)
        return hits[0]

    def sees(self, writer: Writer, entry: Json) -> bool:
        in_reach = entry["scope"] == "user-global" or entry["workspaceKey"] == writer.workspace_key
        return in_reach and entry["agentKey"] in ("", writer.agent_key)

    def contains(self, text: str, part: str) -> bool:
        return part.translate(ASCII_FOLD) in text.translate(ASCII_FOLD)

    def size(self, text: str) -> int:
        """The length in UTF-16 code units."""
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def now(self) -> int:
        return time.time_ns() // 1_000_000

    # Reads.

    def query(self, given: Any = None, options: Any = None) -> Json:
        wanted = inputs.read_filter(given)
        options = options or {}
        limit = min(inputs.read_limit(wanted.get("limit"), DEFAULT_PAGE), MAX_PAGE)
        with self.database.transaction():
            hits = [entry for entry in self.database.entries() if self.is_hit(entry, wanted, options)]
            page = sorted(hits, key=self.rank, reverse=True)[:limit]
            if wanted.get("text"):
                self.recall(page)
            if options.get("sessionId") is not None:
                self.audit("recalled", options["sessionId"], text=wanted.get("text"))
        return {"entries": page, "total": len(hits), "truncated": len(page) < len(hits)}

    def is_hit(self, entry: Json, wanted: Json, options: Json) -> bool:
        return (
            all(entry[name] == wanted[name] for name in ("track", "scope") if name in wanted)
            and (options.get("agentKey") is None or entry["agentKey"] in ("", options["agentKey"]))
            and self.contains(entry["text"], wanted.get("text", ""))
        )

    def rank(self, entry: Json) -> tuple[int, ...]:
        return entry["recallCount"], entry["updatedAt"]

    def recall(self, page: list[Json]) -> None:
        now = self.now()
        for entry in page:
            self.database.update({**entry, "recallCount": entry["recallCount"] + 1, "lastRecalled": now})

    def budgets(self) -> list[Json]:
        used = self.database.used()
        return [
            {"track": layer.track, "scope": layer.scope, "used": used.get(layer, 0), "limit": limit}
            for layer, limit in self.limits.items()
        ]

    def usage(self, layer: Layer) -> Json:
        return self.budgets()[LAYERS.index(layer)]

    def list_entries(self) -> list[Json]:
        return self.database.entries()

    def audit_list(self, limit: Any = None) -> list[Json]:
        return self.database.newest_audit(inputs.read_limit(limit, DEFAULT_PAGE))

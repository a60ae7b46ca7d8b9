"""Cases in which a crash or a full disk interrupts each kind of write."""

from collections.abc import Collection, Iterator
from itertools import count
from random import Random

from dsh_conformance import calls
from dsh_conformance.generate.storage.large import churn
from dsh_conformance.vocabulary import CORE_WRITES, ENVELOPE_LABELS, LAYERS, ROOMY_LIMIT, Json, named
from dsh_fixtures.cases import Call, Case, CoreWrite

_WRITE = calls.session("s-storage", "/work/storage", "a")
_BATCH = 4
_ROUNDS = 350
_EXPORTED: Json = {
    "agentKey": "a",
    "source": "backup",
    "tags": [],
    "version": 1,
    "createdAt": 1,
    "updatedAt": 1,
    "lastRecalled": None,
    "recallCount": 0,
    "sessionId": None,
}


class _Writes:
    """Writes that succeed when they are made in order. No text is part of another."""

    def __init__(self, random: Random) -> None:
        self._random, self._layer = random, random.choice(LAYERS)
        self._serials = count()
        self._stored: list[str] = []

    def write(self, op: CoreWrite, batch: int = _BATCH) -> Call:
        targets = {"replace": 1, "remove": 1, "consolidate": 3}.get(op, 0)
        matches = [self._stored.pop(self._random.randrange(len(self._stored))) for _ in range(targets)]
        texts = [self._text() for _ in range({"seed": batch, "remove": 0}.get(op, 1))]
        self._stored += texts
        return calls.core_write(op, self._layer, matches, texts, _WRITE)

    def across_layers(self) -> Call:
        """A store may keep each layer in a file of its own."""
        return calls.seed([calls.entry_input(layer, self._text()) for layer in LAYERS], _WRITE)

    def imported(self) -> Call:
        entries = [
            {**given, **_EXPORTED, "id": f"00000000-0000-4000-8000-{position:012d}"}
            for position, given in enumerate(self.across_layers()["input"])
        ]
        budgets = [{**named(layer), "used": 0, "limit": ROOMY_LIMIT} for layer in LAYERS]
        for entry, row in zip(entries, budgets, strict=True):
            entry["workspaceKey"] = "/work/storage" if entry["scope"] == "workspace" else ""
            row["used"] = len(entry["text"])
        envelope = {"exportedAt": "2026-01-01T00:00:00.000Z", "budgets": budgets, "entries": entries}
        return calls.write_call("importEnvelope", {**ENVELOPE_LABELS, **envelope}, _WRITE)

    def _text(self) -> str:
        return f"entry {next(self._serials):02d}{self._random.choice(('.', ' é.', ' 记忆.'))}"


def crash_case(seed: int, number: int, capabilities: Collection[str]) -> Case:
    """Every kind of call that changes a store, and then a real kill just after an acknowledged write."""
    writes = _Writes(Random(f"crash {seed} {number}"))
    made = [writes.write("add"), writes.write("add"), writes.write("seed", 12)]
    made += [writes.write(op) for op in ("replace", "remove", "consolidate")]
    made += [writes.across_layers(), *([writes.imported()] if "envelope" in capabilities else [])]
    made += [
        calls.query({"text": "entry", "limit": 2}, {"sessionId": "s-storage"}),
        calls.gated(calls.add(LAYERS[0], "denied", _WRITE), "rejected"),
        {"op": "reopen"},
    ]
    last = calls.unwatched(writes.write(CORE_WRITES[(seed + number) % len(CORE_WRITES)]))
    crashing: list[Call] = [{**call, "crash": True} for call in made]
    return {
        "id": f"crash/{seed}-{number}",
        "calls": [*crashing, last, {"op": "kill", "afterMs": 0}, writes.write("add")],
    }


def long_crash_case() -> Case:
    """Enough writes for a log to be compacted."""
    layer = LAYERS[0]
    return {
        "id": "crash/long-run",
        "calls": [
            calls.seed([calls.entry_input(layer, f"kept {name}") for name in "abc"], _WRITE),
            {
                "op": "repeat",
                "times": _ROUNDS,
                "calls": [{**call, "crash": True} for call in churn(layer, _WRITE)],
            },
        ],
    }


def full_disk_cases(seed: int, number: int, capabilities: Collection[str]) -> Iterator[Case]:
    """Each kind of write, and a denied one, since a store that cannot save the denial may go on to write."""
    for kind in (*CORE_WRITES, "denied", *(["importEnvelope"] if "envelope" in capabilities else [])):
        writes = _Writes(Random(f"disk-full {seed} {number} {kind}"))
        first = writes.write("seed", 5)
        match kind:
            case "add" | "replace" | "remove" | "consolidate":
                last = writes.write(kind)
            case "seed":
                last = writes.across_layers()
            case "denied":
                last = calls.gated(writes.write("add"), "rejected")
            case _:
                last = writes.imported()
        last["diskFull"] = True
        if "images" in capabilities:
            last["crash"] = True
        yield {"id": f"disk-full/{seed}-{number}-{kind}", "calls": [first, last]}

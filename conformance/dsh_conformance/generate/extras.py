"""Calls on the optional capabilities, to go between the moves of a sequence or at its end."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Collection

from dsh_conformance.generate import mishaps, moves
from dsh_conformance.generate.moves import Aim
from dsh_conformance.generate.world import World
from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.vocabulary import ENVELOPE_LABELS, LAYERS, Json, named
from dsh_fixtures.cases import Call

Extra = Callable[[World, Aim], list[Call]]
_LONG_AGO_MS = 1_600_000_000_000


def _exported(world: World, item: Json) -> Json:
    """An input as an old and well-used entry. It is user-global, as a workspace key cannot be made up."""
    return {
        "source": "backup",
        **item,
        "id": str(uuid.UUID(int=world.random.getrandbits(128), version=4)),
        "scope": "user-global",
        "workspaceKey": "",
        "agentKey": writer_of(world.random.choice(world.writers)).preset,
        "tags": rule_on_tags(item.get("tags", [])).stored,
        **dict.fromkeys(("createdAt", "updatedAt", "lastRecalled"), _LONG_AGO_MS),
        **dict.fromkeys(("version", "recallCount"), 7),
        "sessionId": "long-gone",
    }


def _import(world: World, aim: Aim) -> list[Call]:
    items = moves.seed(world, aim._replace(layer=(aim.layer[0], "user-global")))["input"]
    envelope = {
        **ENVELOPE_LABELS,
        "exportedAt": "2020-09-13T12:26:40.000Z",
        "budgets": [{**named(layer), "used": 0, "limit": 1} for layer in LAYERS],
        "entries": [_exported(world, item) for item in items],
    }
    call = {"op": "importEnvelope", "input": envelope, "write": aim.write}
    return [mishaps.denied(world, call), call] if world.chance(0.2) else [call]


def _round_trip(world: World, aim: Aim) -> list[Call]:
    return [
        {"op": "exportEnvelope", "save": "export"},
        {"op": "importEnvelope", "input": {"$saved": "export"}, "write": aim.write},
    ]


def _conversion(world: World, aim: Aim) -> list[Call]:
    lines = [
        world.random.choice((f"## {world.word()}", f"- {world.text()}", world.text(), "")) for _ in range(5)
    ]
    facts = {"facts": [{"memory": world.text(), "metadata": {"tags": world.tags()}}]}
    name = world.random.choice(("mem0", "hermes-memory-md", "claude-code-memory-md"))
    return [{"op": "formats.adapt", "format": name, "input": facts if name == "mem0" else "\n".join(lines)}]


def _proposal(world: World, aim: Aim) -> list[Call]:
    decisions = world.random.choices(("approved", "dismissed"), k=2)
    return [
        {"op": "propose", "input": {**named(aim.layer), "text": world.text()}, "save": "proposal"},
        *(
            {"op": "decide", "proposal": {"$saved": "proposal/id"}, "decision": decision}
            for decision in decisions
        ),
    ]


def _fixed(*calls: Call) -> Extra:
    return lambda world, aim: list(calls)


_REOPEN: Call = {"op": "reopen"}
_INTERLUDES: list[tuple[str, Extra]] = [
    ("core", _fixed({"op": "sleep", "ms": 2})),
    ("core", lambda world, aim: [{"op": "auditList", "limit": world.random.randint(1, 6)}]),
    ("persistence", _fixed(_REOPEN)),
    ("envelope", _fixed({"op": "exportEnvelope"})),
    ("envelope", _import),
    ("formats", _conversion),
]
# What these leave behind is beyond the model, so nothing can be aimed after them.
_ENDINGS: list[tuple[str, Extra]] = [
    ("persistence", _fixed(_REOPEN)),
    ("damage", _fixed({**_REOPEN, "damage": {"from": 0, "to": 1}}, _REOPEN)),
    ("versioning", _fixed({**_REOPEN, "markNewer": True}, _REOPEN)),
    ("envelope", _round_trip),
    ("proposals", _proposal),
]


def interludes(capabilities: Collection[str]) -> list[Extra]:
    return [extra for needed, extra in _INTERLUDES if needed in capabilities]


def openings(capabilities: Collection[str]) -> list[Extra]:
    """Ways for a store to begin with a past."""
    return [_import] if "envelope" in capabilities else []


def endings(capabilities: Collection[str]) -> list[Extra]:
    can_reopen = "persistence" in capabilities
    return [
        extra
        for needed, extra in _ENDINGS
        if needed in capabilities and (can_reopen or needed not in ("damage", "versioning"))
    ]

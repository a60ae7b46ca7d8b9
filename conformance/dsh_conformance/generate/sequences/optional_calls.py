"""The other calls that a sequence may hold, most of which need an optional capability."""

import uuid
from collections.abc import Callable

from dsh_conformance import calls
from dsh_conformance.generate.sequences import failures, operations
from dsh_conformance.generate.sequences.operations import Aim
from dsh_conformance.generate.sequences.state import State
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.vocabulary import ENVELOPE_LABELS, LAYERS, Json, named
from dsh_fixtures.cases import Call

_Maker = Callable[[State, Aim], list[Call]]
Choices = list[tuple[set[str], _Maker]]
"""Ways to make a few calls, each with the capabilities that it needs."""

_LONG_AGO_MS = 1_600_000_000_000


def _exported(state: State, item: Json) -> Json:
    """An input as an old and well-used entry. It is user-global, as a workspace key cannot be made up."""
    return {
        "source": "backup",
        **item,
        "id": str(uuid.UUID(int=state.random.getrandbits(128), version=4)),
        "scope": "user-global",
        "workspaceKey": "",
        "agentKey": state.preset(),
        "tags": rule_on_tags(item.get("tags", [])).stored,
        **dict.fromkeys(("createdAt", "updatedAt", "lastRecalled"), _LONG_AGO_MS),
        **dict.fromkeys(("version", "recallCount"), 7),
        "sessionId": "long-gone",
    }


def _import(state: State, aim: Aim) -> list[Call]:
    items = operations.seed(state, aim._replace(layer=(aim.layer[0], "user-global")))["input"]
    envelope = {
        **ENVELOPE_LABELS,
        "exportedAt": "2020-09-13T12:26:40.000Z",
        "budgets": [{**named(layer), "used": 0, "limit": 1} for layer in LAYERS],
        "entries": [_exported(state, item) for item in items],
    }
    call = calls.write_call("importEnvelope", envelope, aim.write)
    return [failures.denied(state, call), call] if state.chance(0.2) else [call]


def _round_trip(state: State, aim: Aim) -> list[Call]:
    return [
        {"op": "exportEnvelope", "save": "export"},
        calls.write_call("importEnvelope", {"$saved": "export"}, aim.write),
    ]


def _conversion(state: State, aim: Aim) -> list[Call]:
    lines = [
        state.random.choice((f"## {state.word()}", f"- {state.text()}", state.text(), "")) for _ in range(5)
    ]
    facts = {"facts": [{"memory": state.text(), "metadata": {"tags": state.tags()}}]}
    name = state.random.choice(("mem0", "hermes-memory-md", "claude-code-memory-md"))
    return [{"op": "formats.adapt", "format": name, "input": facts if name == "mem0" else "\n".join(lines)}]


def _proposal(state: State, aim: Aim) -> list[Call]:
    decisions = state.random.choices(("approved", "dismissed"), k=2)
    given = calls.entry_input(aim.layer, state.text())
    made: list[Call] = [{"op": "propose", "input": given, "save": "proposal"}]
    for decision in decisions:
        made.append({"op": "decide", "proposal": {"$saved": "proposal/id"}, "decision": decision})
    return made


def _fixed(*fixed: Call) -> _Maker:
    return lambda state, aim: list(fixed)


_REOPEN: Call = {"op": "reopen"}

AT_THE_START: Choices = [({"envelope"}, _import)]
IN_BETWEEN: Choices = [
    ({"core"}, _fixed({"op": "sleep", "ms": 2})),
    ({"core"}, lambda state, aim: [{"op": "auditList", "limit": state.random.randint(1, 6)}]),
    ({"persistence"}, _fixed(_REOPEN)),
    ({"envelope"}, _fixed({"op": "exportEnvelope"})),
    ({"envelope"}, _import),
    ({"formats"}, _conversion),
]
# The model cannot follow most of these, so no call can be aimed after them.
AT_THE_END: Choices = [
    ({"persistence"}, _fixed(_REOPEN)),
    ({"persistence", "damage"}, _fixed({**_REOPEN, "damage": {"from": 0, "to": 1}}, _REOPEN)),
    ({"persistence", "versioning"}, _fixed({**_REOPEN, "markNewer": True}, _REOPEN)),
    ({"envelope"}, _round_trip),
    ({"proposals"}, _proposal),
]

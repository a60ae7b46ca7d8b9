"""What a store must have claimed for a case to apply to it."""

from __future__ import annotations

from dsh_fixtures.cases import Case, walk

_BY_OP = {
    "reopen": {"persistence"},
    "kill": {"persistence", "restart"},
    "exportEnvelope": {"envelope"},
    "importEnvelope": {"envelope"},
    "propose": {"proposals"},
    "decide": {"proposals"},
}


def needs(case: Case) -> set[str]:
    needed: set[str] = set()
    for call in walk(case["calls"]):
        op = call["op"]
        needed.add("validator" if op == "validate" else "core")
        if call.get("markNewer"):
            needed.add("versioning")
        elif op in _BY_OP:
            needed |= _BY_OP[op]
        elif op.startswith("formats."):
            needed.add("formats")
        if "damage" in call:
            needed.add("damage")
        if call.get("handle"):
            needed.add("persistence")
        if "gate" in call and call["gate"].get("during"):
            needed.add("interleaving")
    return needed


def has_two_writers(case: Case) -> bool:
    return any(call.get("handle") for call in walk(case["calls"]))

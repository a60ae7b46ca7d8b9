"""What a store must have claimed for a case to apply to it."""

from __future__ import annotations

from dsh_conformance.oracle.rules.host import may_never_approve
from dsh_conformance.oracle.transcript import Condition, condition_of
from dsh_fixtures.cases import Case, walk

_BY_OP = {
    "reopen": {"persistence"},
    "kill": {"persistence", "restart"},
    "exportEnvelope": {"envelope"},
    "importEnvelope": {"envelope"},
    "propose": {"proposals"},
    "decide": {"proposals"},
    "clock": {"clock"},
    "assemblePrompt": {"host", "snapshots"},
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
        if op == "together":
            handles = {each.get("handle", 0) for each in call["calls"]}
            needed.add("together" if len(handles) == len(call["calls"]) else "concurrency")
        if call.get("close"):
            needed |= {"concurrency", "persistence"}
        if may_never_approve(call):
            needed.add("host")
        if "reuse" in call:
            needed.add("objects")
        if "damage" in call:
            needed.add("damage")
        if call.get("handle"):
            needed.add("persistence")
        if "gate" in call and call["gate"].get("during"):
            needed.add("interleaving")
    return needed


def condition_in(case: Case) -> Condition | None:
    conditions = [condition for call in case["calls"] if (condition := condition_of(call))]
    return "two writers" if "two writers" in conditions else next(iter(conditions), None)


def depends_on_timing(case: Case) -> bool:
    return any(call["op"] in ("together", "kill") for call in case["calls"])

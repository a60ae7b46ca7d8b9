"""What a store must have claimed for a case to apply to it."""

from dsh_conformance.oracle.rules.host import may_never_approve
from dsh_conformance.oracle.transcript import Condition, condition_of
from dsh_fixtures.cases import Call, Case, walk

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
            needed |= {"damage", "folder"} if "how" in call["damage"] else {"damage"}
        if "crash" in call:
            needed |= {"persistence", "restart", "images"}
        if "diskFull" in call:
            needed |= {"persistence", "restart", "file-limit"}
        if call.get("handle"):
            needed.add("persistence")
        if "gate" in call and call["gate"].get("during"):
            needed.add("interleaving")
    return needed


def condition_in(case: Case) -> Condition | None:
    conditions = [condition for call in case["calls"] if (condition := condition_of(call))]
    return "two writers" if "two writers" in conditions else next(iter(conditions), None)


def depends_on_timing(case: Case) -> bool:
    return any(call["op"] in ("together", "kill") for call in case["calls"]) or is_interrupted(case)


def is_interrupted(case: Case) -> bool:
    """Whether the suite moves a crash or a full disk through some of its calls."""
    return any("crash" in call or "diskFull" in call for call in _with_repeated(case))


def is_storage_case(case: Case) -> bool:
    """Whether the suite has work to do between its calls."""
    return any(
        "times" in call or "crash" in call or "diskFull" in call or "how" in call.get("damage", ())
        for call in case["calls"]
    )


def _with_repeated(case: Case) -> list[Call]:
    return [each for call in case["calls"] for each in (call["calls"] if "times" in call else [call])]

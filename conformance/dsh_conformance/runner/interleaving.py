"""Finds out whether a store serves other calls while a write waits for approval, or holds some lock."""

from __future__ import annotations

from dsh_adapters.base import Breakdown
from dsh_conformance import calls
from dsh_conformance.oracle.wording import outcome_of
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import FIRST_WRITE, LAYER, OPEN, WRITE
from dsh_conformance.vocabulary import CORE_WRITES
from dsh_fixtures.cases import Call, CoreWrite

_LEAST_WAIT_MS = 1000
_WAIT_IN_CALLS = 100
# A store that has already applied the waiting write answers with these. That is a fault, and no lock.
_SERVED = ("success", "ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH", "BUDGET_EXCEEDED")


def _writes(text: str) -> dict[CoreWrite, Call]:
    """One write of each kind. Those with a match aim at the probe's entry."""
    return {
        "add": calls.add(LAYER, text, WRITE),
        "seed": calls.seed([calls.entry_input(LAYER, text)], WRITE),
        "replace": calls.replace(LAYER, "probe", f"probe {text}", WRITE),
        "consolidate": calls.consolidate(LAYER, ["probe"], f"probe {text}", WRITE),
        "remove": calls.remove(LAYER, "probe", WRITE),
    }


# A lock may cover one entry or one kind of call, so every kind is tried, on the waiting write's own target.
_DURING: list[Call] = [
    {"op": "listEntries"},
    {"op": "budgets"},
    calls.query({"text": "probe"}),
    *_writes("inner").values(),
]


def interleaves(link: Link) -> bool:
    wait_ms = max(_LEAST_WAIT_MS, round(_WAIT_IN_CALLS * 1000 * link.seconds_per_call))
    # The bounded wait comes first: a store that holds a lock would never answer the plain form.
    return all(_serves(link, op, bound) for bound in (wait_ms, None) for op in CORE_WRITES)


def _serves(link: Link, op: CoreWrite, bound: int | None) -> bool:
    outer = calls.gated(_writes("outer")[op], during=_DURING)
    if bound:
        outer["gate"]["waitMs"] = bound
    try:
        reply = link.exchange(link.new_store(), [OPEN, FIRST_WRITE, outer, {"op": "destroy"}])[2]
    except Breakdown as breakdown:
        link.adapter.restart()
        # A crash is no sign of a lock. It is a fault, and the cases will show it.
        return not breakdown.timed_out
    if not reply.get("approvals"):
        # Nor is it a sign of one that the gate was never asked.
        return True
    nested = reply["approvals"][0].get("during", [])
    # Under a bound the calls may come from another thread, which a store need not accept.
    return bool(nested) and (bool(bound) or all(outcome_of(answer) in _SERVED for answer in nested))

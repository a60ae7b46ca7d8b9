"""Tries out the claims that only a store's behaviour can settle."""

import time
from collections.abc import Collection

from dsh_conformance import calls
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.wording import outcome_of
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import FIRST_WRITE, LAYER, WRITE, Claims
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.script import Script
from dsh_conformance.runner.single_case import play
from dsh_conformance.vocabulary import CORE_WRITES, DATA_ELSEWHERE
from dsh_fixtures.cases import Call, Case, CoreWrite, calls_during, walk

_FIRST_WAIT_MS = 150
_TRIES = 3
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
_DURING: list[Call] = [{"op": "budgets"}, calls.query({"text": "probe"}), *_writes("inner").values()]


class ClaimCheck:
    def __init__(self, link: Link, only_for: Collection[Case] | None = None) -> None:
        """With `only_for`, a lock is looked for only in the kinds of write that wait in those cases."""
        self._link = link
        waiting = {
            call["op"] for case in only_for or () for call in walk(case["calls"]) if calls_during(call)
        }
        self._waiting_ops = [op for op in CORE_WRITES if op in waiting] if waiting <= {*CORE_WRITES} else []
        self._harness_has_stalled = False
        """If so, each further try would cost two time limits and show nothing."""
        self.breakdowns: list[CaseResult] = []
        """The first crash of the store and of the harness. More would crowd those of the cases out."""

    def settle(self, claims: Claims, wanted: Collection[str] | None = None) -> list[str]:
        """The capabilities and facilities to judge. With `wanted`, no other claim is tried out."""
        claimed = set(claims.capabilities)

        def is_in_doubt(name: str) -> bool:
            return "core" in claimed and (wanted is None or name in wanted)

        may_persist = claims.may_infer and "persistence" not in claimed and is_in_doubt("persistence")
        if may_persist and self._finds_entry_again({"op": "reopen"}):
            claimed.add("persistence")
        # An entry that outlives the garbage is kept somewhere else, so damage would prove nothing.
        may_be_elsewhere = {"persistence", "damage"} <= claimed and is_in_doubt("damage")
        if may_be_elsewhere and self._finds_entry_again({"op": "reopen", "damage": {"from": 0, "to": 1}}):
            claimed = claimed - {"damage"} | {DATA_ELSEWHERE}
        if "interleaving" in claimed and not (is_in_doubt("interleaving") and self.interleaves()):
            claimed.remove("interleaving")
        self._link.queues_writes = is_in_doubt("interleaving") and "interleaving" not in claimed
        if "host" in claimed and is_in_doubt("snapshots") and self._takes_snapshots():
            claimed.add("snapshots")
        if "concurrency" in claimed:
            claimed.add("together")
        return sorted(claimed)

    def interleaves(self) -> bool:
        """Whether the store serves other calls while a write waits for approval, or holds some lock."""
        # The bounded wait comes first: a store that holds a lock would never answer the plain form.
        ops = self._waiting_ops or CORE_WRITES
        return not any(self._is_held(op, bounded=bounded) for bounded in (True, False) for op in ops)

    def _finds_entry_again(self, reopen: Call) -> bool:
        script, _ = self._play("reopen", reopen)
        listed = member(next((step.entries for step in script.steps if step.call is reopen), None), "result")
        return isinstance(listed, list) and any(
            member(e, "text") == FIRST_WRITE["input"]["text"] for e in listed
        )

    def _takes_snapshots(self) -> bool:
        """A plugin need not put memories in the prompt. One that fails at it is judged."""
        call: Call = {"op": "assemblePrompt", "write": WRITE}
        script, _ = self._play("prompt", call)
        step = next((step for step in script.steps if step.call is call), None)
        if step is None or "result" not in step.reply:
            return True
        rows = member(step.audit, "result")
        has_row = isinstance(rows, list) and any(member(row, "action") == "snapshot" for row in rows)
        return has_row or FIRST_WRITE["input"]["text"] in str(step.reply["result"])

    def _is_held(self, op: CoreWrite, *, bounded: bool) -> bool:
        """A lock holds the calls every time, however long the gate waits. A slow store catches up."""
        if self._harness_has_stalled:
            return False
        wait_ms = _FIRST_WAIT_MS
        for _ in range(_TRIES):
            outer = calls.gated(_writes("outer")[op], during=_DURING)
            if bounded:
                outer["gate"]["waitMs"] = wait_ms
            started = time.monotonic()
            script, result = self._play(f"during-{op}", outer)
            if result.problem:
                self._harness_has_stalled = result.timed_out and result.problem["party"] == "harness"
                # A hang is held against the store only once it has recurred. A crash is no sign of a lock.
                return result.timed_out and result.judged
            approvals = next(step.reply for step in script.steps if step.call is outer).get("approvals")
            if not approvals:
                # Nor is it a sign of one that the gate was never asked.
                return False
            nested = approvals[0].get("during")
            # Under a bound the calls may come from another thread, which a store need not accept.
            if nested and (bounded or all(outcome_of(reply) in _SERVED for reply in nested)):
                return False
            wait_ms = round(2000 * (time.monotonic() - started))
        return True

    def _play(self, name: str, call: Call) -> tuple[Script, CaseResult]:
        case_calls: list[Call] = [calls.unwatched(FIRST_WRITE), call]
        script, result = play(self._link, {"id": f"probe/{name}", "calls": case_calls}, javascript=False)
        blamed = {each.problem["party"] for each in self.breakdowns if each.problem}
        if result.problem and not result.timed_out and result.problem["party"] not in blamed:
            self.breakdowns.append(result)
        return script, result

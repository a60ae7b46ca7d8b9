"""The first calls of a run: is it safe to go on, and what does the store claim?"""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Literal

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.judgement import Violation, describe, show
from dsh_conformance.oracle.model.store import member
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.results import CaseResult, broken
from dsh_conformance.runner.script import ROOMY
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call, Case
from dsh_reports.model import Problem

WRITE = {"agent": {"session": {"id": "probe", "header": {"cwd": "/probe"}}}}
LAYER = {"track": "user", "scope": "user-global"}
FIRST_WRITE: Call = {"op": "add", "input": {**LAYER, "text": "dsh-conformance probe"}, "write": WRITE}
_CASE: Case = {"id": "probe/first-write", "calls": [FIRST_WRITE]}
OPEN: Call = {"op": "open", "budgets": ROOMY}
_LIST: Call = {"op": "listEntries"}
_WIRED_WRONG = (
    "The factory or harness may be wired to real memories: "
    "it has to give each dbPath or store name a store of its own."
)


class Stopped(Exception):
    """It is not safe, or of no use, to go on."""

    def __init__(self, result: CaseResult) -> None:
        assert result.problem
        result.problem["caseId"] = None
        super().__init__(result.problem["message"])
        self.result = result


@dataclass
class Claims:
    name: str
    version: str
    capabilities: list[str]
    """Capabilities and facilities."""


def _stop(
    party: Literal["store", "harness"], message: str, clause: str | None = None, expected: str = ""
) -> Stopped:
    problem: Problem = {
        "party": party,
        "message": message,
        "caseId": None,
        "stderr": "",
    }
    if clause is None:
        return Stopped(CaseResult(_CASE["id"], judged=False, problem=problem))
    violations = {clause: Violation(0, expected, message)}
    return Stopped(
        CaseResult(_CASE["id"], tested=[clause], violations=violations, case=_CASE, problem=problem)
    )


class Probe:
    """Each public method is one stage, and raises Stopped. Call them in order."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._store = link.new_store()
        self.claims = Claims("", "", [])

    def hello(self) -> None:
        try:
            answer = self._link.hello()
        except Breakdown as breakdown:
            raise Stopped(broken(_CASE, breakdown, None, "hello", None)) from None
        self.claims = Claims(answer["name"], answer["version"], answer["capabilities"])
        if not {"core", "validator"}.intersection(self.claims.capabilities):
            raise _stop("harness", 'hello lists neither "core" nor "validator", so there is nothing to judge')

    def open(self) -> None:
        if "core" in self.claims.capabilities and (found := self._entries_of_new(self._store)):
            self._call(self._store, {"op": "close"})
            raise _stop(
                "harness",
                f"a new store already holds {len(found)} entries, so nothing was written. {_WIRED_WRONG}",
            )

    def write(self) -> None:
        if "core" not in self.claims.capabilities:
            return
        started = time.monotonic()
        self._result(self._store, FIRST_WRITE, "shape.result")
        if not self._entries(self._store):
            raise _stop(
                "store", "listEntries is empty after an add", "add.inserts", "the new entry is listed"
            )
        self._link.seconds_per_call = max(self._link.seconds_per_call, (time.monotonic() - started) / 2)
        beside, after = self._link.new_store(), self._link.new_store()
        self._check_apart(beside)
        closed = self._call(self._store, {"op": "close"})
        self._check_apart(after)
        self._exchange([(store, [{"op": "destroy"}]) for store in (self._store, beside, after)])
        shown = member(closed.get("result"), "capabilities")
        self.claims.capabilities += (
            [name for name in shown if isinstance(name, str)] if isinstance(shown, list) else []
        )

    def _check_apart(self, store: str) -> None:
        if self._entries_of_new(store):
            left = f"Nothing was removed, and the entry {show(FIRST_WRITE['input']['text'])} is still there."
            raise _stop("harness", f"an entry added to one store shows in another. {_WIRED_WRONG} {left}")

    def _entries_of_new(self, store: str) -> list[object]:
        self._result(store, OPEN, None)
        return self._entries(store)

    def _entries(self, store: str) -> list[object]:
        entries = self._result(store, _LIST, "shape.result")
        if not isinstance(entries, list):
            raise _stop(
                "store", f"listEntries gave {show(entries)}", "shape.result", "listEntries gives a list"
            )
        return entries

    def _result(self, store: str, call: Call, clause: str | None) -> object:
        reply = self._call(store, call)
        if "skipped" in reply:
            raise _stop("harness", f"{call['op']} was skipped, though the store had been opened")
        if "error" in reply:
            raise _stop("store", f"{call['op']} gave {describe(reply)}", clause, f"{call['op']} succeeds")
        return reply["result"]

    def _call(self, store: str, call: Call) -> Reply:
        return self._exchange([(store, [call])])[0][0]

    def _exchange(self, stores: list[tuple[str, list[Call]]]) -> list[list[Reply]]:
        self._link.send(stores)
        try:
            return self._link.receive()
        except Breakdown as breakdown:
            op = stores[0][1][0]["op"]
            clause = "contract.answers" if breakdown.party == "store" and op != "open" else None
            raise Stopped(broken(_CASE, breakdown, 0, op, clause)) from None

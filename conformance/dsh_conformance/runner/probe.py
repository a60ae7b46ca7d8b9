"""The first calls of a run: is it safe to go on, and what does the store claim?"""

from __future__ import annotations

import time
from dataclasses import dataclass

from dsh_adapters.base import Breakdown
from dsh_conformance import calls
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.walk import judge_case
from dsh_conformance.oracle.wording import describe, show
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.results import CaseResult, unanswered
from dsh_conformance.runner.script import ROOMY
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call, Case
from dsh_reports.model import Problem

WRITE = calls.session("probe", "/probe")
LAYER = ("user", "user-global")
FIRST_WRITE = calls.add(LAYER, "dsh-conformance probe", WRITE)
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


def _stop(message: str) -> Stopped:
    """The harness or the factory is at fault, so nothing is judged."""
    problem: Problem = {"party": "harness", "message": message, "caseId": None, "stderr": ""}
    return Stopped(CaseResult(_CASE["id"], judged=False, problem=problem))


def _stop_at_fault(message: str, steps: list[Step]) -> Stopped:
    """The store is at fault. It is judged on these steps, if there are any."""
    result = CaseResult(_CASE["id"], judged=False)
    if steps:
        result = CaseResult.of(_CASE, judge_case(steps, now_ms=time.time() * 1000))
    result.problem = {"party": "store", "message": message, "caseId": None, "stderr": ""}
    return Stopped(result)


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
            raise Stopped(
                unanswered(_CASE, breakdown, NoReply(None, "hello", str(breakdown)), blames_store=False)
            ) from None
        self.claims = Claims(answer["name"], answer["version"], answer["capabilities"])
        if not {"core", "validator"}.intersection(self.claims.capabilities):
            raise _stop('hello lists neither "core" nor "validator", so there is nothing to judge')

    def open(self) -> None:
        if "core" in self.claims.capabilities and (found := self._entries_of_new(self._store)):
            self._call(self._store, {"op": "close"})
            raise _stop(
                f"a new store already holds {len(found)} entries, so nothing was written. {_WIRED_WRONG}",
            )

    def write(self) -> None:
        if "core" not in self.claims.capabilities:
            return
        started = time.monotonic()
        steps = [Step(OPEN, None, {"result": None}, {"result": []}), Step(FIRST_WRITE, 0)]
        steps[-1].reply = self._call(self._store, FIRST_WRITE)
        self._require_success("add", steps[-1].reply, steps)
        if not self._entries(self._store, steps):
            raise _stop_at_fault("listEntries is empty after an add", steps)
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
            raise _stop(f"an entry added to one store shows in another. {_WIRED_WRONG} {left}")

    def _entries_of_new(self, store: str) -> list[object]:
        step = Step(OPEN, None, self._call(store, OPEN))
        self._require_success("open", step.reply, [])
        return self._entries(store, [step])

    def _entries(self, store: str, steps: list[Step]) -> list[object]:
        """List the entries after the last of these steps."""
        reply = steps[-1].entries = self._call(store, _LIST)
        self._require_success("listEntries", reply, steps)
        if not isinstance(reply["result"], list):
            raise _stop_at_fault(f"listEntries gave {show(reply['result'])}", steps)
        return reply["result"]

    @staticmethod
    def _require_success(op: str, reply: Reply, steps: list[Step]) -> None:
        if "skipped" in reply:
            raise _stop(f"{op} was skipped, though the store had been opened")
        if "error" in reply:
            raise _stop_at_fault(f"{op} gave {describe(reply)}", steps)

    def _call(self, store: str, call: Call) -> Reply:
        return self._exchange([(store, [call])])[0][0]

    def _exchange(self, stores: list[tuple[str, list[Call]]]) -> list[list[Reply]]:
        self._link.send(stores)
        try:
            return self._link.receive()
        except Breakdown as breakdown:
            op = stores[0][1][0]["op"]
            event, blames_store = NoReply(0, op, str(breakdown)), breakdown.party == "store" and op != "open"
            raise Stopped(unanswered(_CASE, breakdown, event, blames_store=blames_store)) from None

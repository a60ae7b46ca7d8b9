"""The first calls of a run: is it safe to go on, and what does the store say that it can do?"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from dsh_adapters.base import Breakdown
from dsh_conformance import calls
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.walk import judge_case
from dsh_conformance.oracle.wording import describe, show
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.results import CaseResult, unanswered
from dsh_conformance.runner.script import ROOMY
from dsh_conformance.runner.stacks import stack_in, with_stacks
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call, Case

WRITE = calls.session("probe", "/probe")
LAYER = ("user", "user-global")
FIRST_WRITE = calls.add(LAYER, "dsh-conformance probe", WRITE)
_CASE: Case = {"id": "probe/first-write", "calls": [FIRST_WRITE]}
_OPEN: Call = {"op": "open", "budgets": ROOMY}
_SECOND_CHANCE = 4
"""How many further time limits a first call gets, once it has missed one."""
_BRIEF_SECONDS = 2.0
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
    may_infer: bool = False
    """The provider has declared none, so its behaviour may add to them."""
    lacks: dict[str, str] = field(default_factory=dict)
    """Why a facility is missing, where more is known than the usual reason."""


def _stop(message: str) -> Stopped:
    """The harness or the factory is at fault, so nothing is judged."""
    result = CaseResult(_CASE["id"], judged=False)
    result.problem = {"party": "harness", "message": message, "caseId": None, "stderr": ""}
    return Stopped(result)


def _stop_at_fault(message: str, steps: list[Step]) -> Stopped:
    """The store is at fault. It is judged on these steps, if there are any."""
    result = CaseResult(_CASE["id"], judged=False)
    if steps:
        result = CaseResult.of(_CASE, judge_case(steps, now_ms=time.time() * 1000))
        result.violations = with_stacks(result.violations, steps)
    result.problem = {"party": "store", "message": message, "caseId": None, "stderr": ""}
    return Stopped(result)


class Probe:
    """`run` goes through the stages `hello`, `open` and `write`. Each may raise Stopped."""

    def __init__(self, link: Link, *, is_patient: bool = True) -> None:
        """Without patience, each call may take little longer than the link has seen a first call take."""
        self._link, self._is_patient = link, is_patient
        self._stores: list[str] = []
        """None of them is destroyed before they are known to be apart."""
        self._slowest = 0.0
        self.claims = Claims("", "", [])

    def run(self) -> None:
        self.hello()
        self.open()
        self.write()

    def hello(self) -> None:
        self._patiently(self._hello)

    def open(self) -> None:
        if "core" in self.claims.capabilities:
            self._patiently(lambda: self._call(self._new_empty_store(), {"op": "close"}))

    def write(self) -> None:
        if "core" in self.claims.capabilities:
            self._patiently(self._write)

    def _patiently(self, stage: Callable[[], object]) -> None:
        """A store may load much at its first call, and again after each restart."""
        link = self._link
        if not self._is_patient:
            with link.impatient(min(link.timeout, _BRIEF_SECONDS) + 4 * link.warm_up_seconds):
                stage()
            return
        try:
            stage()
        except Stopped as stop:
            if not stop.result.timed_out:
                raise
            link.restart()
            link.warm_up_seconds = _SECOND_CHANCE * link.timeout
            stage()
        link.warm_up_seconds = 2 * self._slowest

    def _hello(self) -> None:
        started = time.monotonic()
        try:
            answer = self._link.hello()
        except Breakdown as breakdown:
            event = NoReply(None, "hello", str(breakdown))
            raise Stopped(unanswered(_CASE, breakdown, event, blames_store=False)) from None
        self._slowest = time.monotonic() - started
        self.claims = Claims(
            answer["name"], answer["version"], answer["capabilities"], answer.get("infer") is True
        )
        if not {"core", "validator"}.intersection(self.claims.capabilities):
            raise _stop('hello lists neither "core" nor "validator", so there is nothing to judge')

    def _write(self) -> None:
        store = self._new_empty_store()
        steps = [Step(_OPEN, None, {"result": None}, {"result": []}), Step(FIRST_WRITE, 0)]
        steps[-1].reply = self._call(store, FIRST_WRITE)
        self._require_success("add", steps[-1].reply, steps)
        if not self._entries(store, steps):
            raise _stop_at_fault("listEntries is empty after an add", steps)
        self._check_apart(may_be_refused=True)
        shown = member(self._call(store, {"op": "close"}).get("result"), "capabilities")
        started = time.monotonic()
        self._check_apart(may_be_refused=False)
        self._link.seconds_per_call = max(self._link.seconds_per_call, (time.monotonic() - started) / 3)
        for each in self._stores:
            self._call(each, {"op": "destroy"})
        if isinstance(shown, list):
            self.claims.capabilities += [name for name in shown if isinstance(name, str)]

    def _new_empty_store(self) -> str:
        store, opened = self._open_new()
        if found := self._entries(store, [opened]):
            self._call(store, {"op": "close"})
            raise _stop(
                f"a new store already holds {len(found)} entries, so nothing was written. {_WIRED_WRONG}"
            )
        return store

    def _check_apart(self, *, may_be_refused: bool) -> None:
        """A factory may refuse to open a second store while the first is open."""
        store, opened = self._open_new(may_be_refused=may_be_refused)
        if "result" in opened.reply and self._entries(store, [opened]):
            left = f"Nothing was removed, and the entry {show(FIRST_WRITE['input']['text'])} is still there."
            raise _stop(f"an entry added to one store shows in another. {_WIRED_WRONG} {left}")
        self._call(store, {"op": "close"})

    def _open_new(self, *, may_be_refused: bool = False) -> tuple[str, Step]:
        self._stores.append(store := self._link.new_store())
        step = Step(_OPEN, None, self._call(store, _OPEN))
        if not may_be_refused:
            self._require_success("open", step.reply, [])
        return store, step

    def _entries(self, store: str, steps: list[Step]) -> list[object]:
        """List the entries after the last of these steps."""
        reply = steps[-1].entries = self._call(store, {"op": "listEntries"})
        self._require_success("listEntries", reply, steps)
        if not isinstance(reply["result"], list):
            raise _stop_at_fault(f"listEntries gave {show(reply['result'])}", steps)
        return reply["result"]

    @staticmethod
    def _require_success(op: str, reply: Reply, steps: list[Step]) -> None:
        if "skipped" in reply:
            raise _stop(f"{op} was skipped, though the store had been opened")
        if "error" in reply:
            # With no steps there is no finding to show the stack.
            raise _stop_at_fault(
                f"{op} gave {describe(reply)}\n{'' if steps else stack_in(reply)}".rstrip(), steps
            )

    def _call(self, store: str, call: Call) -> Reply:
        started = time.monotonic()
        try:
            [reply] = self._link.exchange(store, [call])
        except Breakdown as breakdown:
            blames_store = breakdown.party == "store" and call["op"] != "open"
            event = NoReply(0, call["op"], str(breakdown))
            raise Stopped(unanswered(_CASE, breakdown, event, blames_store=blames_store)) from None
        self._slowest = max(self._slowest, time.monotonic() - started)
        return reply

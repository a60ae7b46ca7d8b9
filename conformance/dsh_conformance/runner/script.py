"""Turns a case into wire calls, with the reads that the oracle needs, and their replies into a transcript."""

import json
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

from dsh_conformance.oracle.transcript import AUDIT_EVERYTHING, Step, condition_of
from dsh_conformance.runner.link import weight
from dsh_conformance.runner.needs import condition_in, is_storage_case
from dsh_conformance.vocabulary import LAYERS, ROOMY_LIMIT, Json, Reply, WireCall, budgets_of
from dsh_fixtures.cases import Call, Case, calls_during

ROOMY = budgets_of(dict.fromkeys(LAYERS, ROOMY_LIMIT))
_FOR_THE_RUNNER = ("expect", "watch", "save", "crash", "diskFull")
_READS: dict[str, Call] = {
    "entries": {"op": "listEntries"},
    "budgets": {"op": "budgets"},
    "audit": {"op": "auditList", "limit": AUDIT_EVERYTHING},
}
_CHANGE_NOTHING = frozenset(
    {
        "sleep",
        "clock",
        "listEntries",
        "budgets",
        "auditList",
        "validate",
        "formats.list",
        "formats.register",
        "formats.dispose",
    }
)
# After these the oracle cannot tell what the store holds without looking.
_ALWAYS_LISTED = frozenset({"query", "propose", "decide", "importEnvelope", "assemblePrompt"})
_REPEATED_PER_MESSAGE = 50
_CONVERSIONS = ("formats.adapt", "formats.export")


@dataclass
class Segment:
    """Calls that can travel in one message, and the place in the transcript for each reply."""

    calls: list[WireCall] = field(default_factory=list)
    slots: list[tuple[Step, str]] = field(default_factory=list)
    kill_after_ms: float | None = None
    is_last: bool = False
    is_for_another_store: bool = False

    def add(self, call: WireCall, step: Step, slot: str) -> None:
        self.calls.append(call)
        self.slots.append((step, slot))

    def record(self, replies: list[Reply]) -> None:
        for call, (step, slot), reply in zip(self.calls, self.slots, replies, strict=True):
            if slot == "preparation":
                step.preparation.setdefault(call["op"], reply)
            elif slot:
                setattr(step, slot, reply)
            if slot == "reply" and "gate" in step.call and reply.get("approvals"):
                _record_calls_during(step, reply["approvals"][0].get("during"))
            if slot == "reply" and call["op"] == "together" and isinstance(reply.get("result"), list):
                pairs = zip(step.call["calls"], reply["result"], strict=True)
                step.together = [Step(each, step.index, its_reply) for each, its_reply in pairs]


def _record_calls_during(step: Step, replies: list[Reply] | None) -> None:
    if replies:
        step.during, segment = _during_approval(step)
        segment.record(replies)


def _during_approval(step: Step) -> tuple[list[Step], Segment]:
    """The scripted calls, after a first look that shows whether the waiting write is already visible."""
    segment = Segment()
    steps = [Step(call, step.index) for call in [_READS["entries"], *calls_during(step.call)]]
    for nested in steps:
        segment.add(_on_the_wire(nested), nested, "reply")
        if nested.call["op"] not in _CHANGE_NOTHING:
            segment.add(_READS["entries"], nested, "entries")
    return steps, segment


def _on_the_wire(step: Step) -> WireCall:
    call: Json = {name: value for name, value in step.call.items() if name not in _FOR_THE_RUNNER}
    if "gate" in call and call["gate"].get("during"):
        call["gate"] = {**call["gate"], "during": _during_approval(step)[1].calls}
    if "calls" in call:
        call["calls"] = [_on_the_wire(Step(each, step.index)) for each in call["calls"]]
    return call


def _filled(value: Any, saved: Json) -> Any:
    """The value with each reference to an earlier result filled in. Raises LookupError if there is none."""
    if isinstance(value, list):
        return [_filled(item, saved) for item in value]
    if not isinstance(value, dict):
        return value
    if "$saved" not in value:
        return {name: _filled(item, saved) for name, item in value.items()}
    found: Any = saved
    for part in value["$saved"].split("/"):
        keys = (
            found
            if isinstance(found, dict)
            else map(str, range(len(found)))
            if isinstance(found, list)
            else ()
        )
        if part not in keys:
            raise LookupError(f"$saved {value['$saved']!r} finds no {part!r} in the saved results")
        found = found[int(part)] if isinstance(found, list) else found[part]
    return found


class Script:
    def __init__(self, case: Case, wait_ms: int = 100) -> None:
        """`wait_ms` is how long gates are held for calls that have neither asked nor finished."""
        self.case = case
        self._wait_ms = wait_ms
        self.steps: list[Step] = []
        self.cut_short = ""
        """Why some calls were not made."""
        self._rounds_end: str | None = None
        self._segment = Segment()
        self._two_writers = condition_in(case) == "two writers"
        self._second_is_open = False
        self._opening: Call = {"op": "open"}
        if not case.get("bare"):
            self._opening["budgets"] = case.get("budgets", ROOMY)
        self._gateless: WireCall = {"gate": False} if case.get("bare") else {}

    def segments(self) -> Generator[Segment]:
        """Yield each segment. The caller records its replies before it asks for the next."""
        calls = self.case["calls"]
        has_store = any(call["op"] != "validate" for call in calls)
        self._open(Step(self._opening, None), watch=has_store)
        if any(call["op"].startswith("formats.") for call in calls):
            self._call({"op": "formats.list"}, None)
        if is_storage_case(self.case):
            # A case of several messages runs by itself.
            yield self._take()
        saving: dict[str, Step] = {}
        for index, call in enumerate(calls):
            if saving and "$saved" in repr(call):
                if self._segment.calls:
                    yield self._take()
                saved = {
                    name: step.reply["result"] for name, step in saving.items() if "result" in step.reply
                }
                try:
                    call = _filled(call, saved)
                except LookupError as missing:
                    self.cut_short = f"call {index + 1} and those after it were not made: {missing.args[0]}"
                    break
            if call["op"] == "kill":
                yield from self._kill(call, index)
            elif call["op"] == "repeat":
                yield from self._repeat(call, index)
            elif call["op"] == "openAnother":
                yield from self._open_another(call, index)
            else:
                self._call(call, index)
            if "save" in call:
                saving[call["save"]] = self.steps[-1]
        self._finish(has_store)
        if any(call["op"] == "openAnother" for call in calls):
            yield self._take()
            self._segment.is_for_another_store = True
            self._segment.add({"op": "destroy"}, self.steps[-1], "")
        self._segment.is_last = True
        yield self._take()

    def end_rounds(self, why: str) -> None:
        """Leave out the further rounds of a `repeat`. With a reason, the case counts as cut short."""
        self._rounds_end = why

    def _repeat(self, call: Call, index: int) -> Generator[Segment]:
        self._rounds_end, template = None, json.dumps(call["calls"])
        for number in range(call["times"]):
            if self._rounds_end is not None:
                if self._rounds_end:
                    self.cut_short = f"call {index + 1} ended after {number} rounds: {self._rounds_end}"
                break
            for each in json.loads(template.replace("{n}", f"{number:04}")):
                each.setdefault("watch", False)
                self._call(each, index)
            if weight(self._segment.calls) >= _REPEATED_PER_MESSAGE:
                yield self._take()
        for read in _READS.values():
            self._plain(Step(read, index))
        yield self._take()

    def _take(self) -> Segment:
        segment, self._segment = self._segment, Segment()
        return segment

    def _call(self, call: Call, index: int | None) -> None:
        op = call["op"]
        if op == "reopen":
            self._reopen(call, index)
            return
        if self._two_writers and not self._second_is_open and condition_of(call) == "two writers":
            self._second_is_open = True
            self._plain(Step({**self._opening, "handle": 1}, index))
        if op == "together":
            self._together(call, index)
            return
        step = self._plain(Step(call, index))
        if op in _CONVERSIONS:
            self._watch(step)
            step = self._plain(Step(call, index))
        if op in _CHANGE_NOTHING or self._two_writers:
            return
        if call.get("watch", True):
            self._watch(step)
        elif op in _ALWAYS_LISTED:
            self._segment.add(_READS["entries"], step, "entries")

    def _together(self, call: Call, index: int | None) -> None:
        if not self._two_writers and self.steps[-1].call.get("watch") is False:
            for read in _READS.values():
                self._plain(Step(read, self.steps[-1].index))
        step = self._plain(Step({"waitMs": self._wait_ms, **call}, index))
        if call.get("close"):
            self._open(Step({"op": "reopen"}, index))
        elif not self._two_writers:
            self._watch(step)

    def _open_another(self, call: Call, index: int) -> Generator[Segment]:
        if self._segment.calls:
            yield self._take()
        self.steps.append(step := Step(call, index))
        self._segment.is_for_another_store = True
        self._segment.add({"op": "open", "budgets": call["budgets"]}, step, "reply")
        yield self._take()

    def _plain(self, step: Step) -> Step:
        self.steps.append(step)
        self._segment.add(
            {**step.call, **self._gateless} if step.call["op"] == "open" else _on_the_wire(step),
            step,
            "reply",
        )
        return step

    def _watch(self, step: Step) -> None:
        for slot, read in _READS.items():
            self._segment.add(read, step, slot)

    def _open(self, step: Step, *, watch: bool = True) -> None:
        self.steps.append(step)
        self._segment.add({**self._opening, **self._gateless}, step, "reply")
        if watch:
            self._watch(step)

    def _reopen(self, call: Call, index: int | None) -> None:
        step = Step(call, index)
        if call.get("markNewer"):
            self._segment.add({"op": "markNewer"}, step, "preparation")
        self._segment.add({"op": "close"}, step, "preparation")
        if self._second_is_open:
            self._second_is_open = False
            self._segment.add({"op": "close", "handle": 1}, step, "")
        if "damage" in call:
            self._segment.add({"op": "damage", **call["damage"]}, step, "preparation")
        if "budgets" in call:
            self._opening = {**self._opening, "budgets": call["budgets"]}
        self._open(step)

    def _kill(self, call: Call, index: int) -> Generator[Segment]:
        if self._segment.calls:
            yield self._take()
        unanswered = [_on_the_wire(Step(write, index)) for write in calls_during(call)]
        yield Segment(unanswered, kill_after_ms=call["afterMs"])
        # The open travels by itself, so that a crash in it is known to be one.
        step = Step(call, index)
        self._open(step, watch=False)
        yield self._take()
        self._watch(step)

    def _finish(self, has_store: bool) -> None:
        if self._two_writers:
            self._reopen({"op": "reopen"}, None)
        elif has_store and any(not call.get("watch", True) for call in self.case["calls"]):
            for read in _READS.values():
                self._plain(Step(read, self.steps[-1].index))
        last = self._plain(Step({"op": "close"}, None))
        self._segment.add({"op": "destroy"}, last, "")

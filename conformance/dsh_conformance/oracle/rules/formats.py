"""Rules on the registry of format converters."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from dsh_conformance import calls
from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model.converters import NAMED_FORMATS, Fact
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import input, shapes
from dsh_conformance.oracle.rules.read_only import check_read_only
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import describe, show
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call

_KEBAB = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_UNKNOWN_ID = Refusal("format.unknown", "ADAPTER_NOT_FOUND", "no converter has that id")
_THREW = Refusal("format.payload", "ADAPTER_PAYLOAD", "the converter threw")
_UNCONVERTIBLE = Refusal("format.payload", "ADAPTER_PAYLOAD", "it cannot be converted")


def _is_well_formed(converter: Any) -> bool | None:
    """None where the guide does not say."""
    if not isinstance(converter, dict) or not isinstance(converter.get("id"), str):
        return False
    if not re.fullmatch(r"[a-z0-9-]+", converter["id"]):
        return False
    if any(converter.get(name) not in ("echo", "throw") for name in ("adapt", "export")):
        return False
    labels = [converter.get(name) for name in ("name", "description", "version", "exportFormat")]
    formats = converter.get("importFormats")
    if not isinstance(formats, list) or not all(isinstance(label, str) for label in [*labels, *formats]):
        return False
    return True if _KEBAB.fullmatch(converter["id"]) and formats and all([*labels, *formats]) else None


@dataclass
class Registry:
    built_in: set[str] | None = None
    registered: dict[str, Call] = field(default_factory=dict)
    """By id, the register calls in force."""
    answers: dict[str, object] = field(default_factory=dict)
    """What each conversion gave the last time."""

    def check(self, judge: Judge, step: Step) -> None:
        call, reply = step.call, step.reply
        if call["op"] == "formats.list":
            self._check_list(judge, reply)
        elif call["op"] == "formats.register":
            self._register(judge, call, reply)
        elif call["op"] == "formats.dispose":
            shapes.succeeded(judge, "the disposer", reply, "format.registry")
            self.registered = {
                name: made for name, made in self.registered.items() if made["key"] != call["key"]
            }
        else:
            self._check_conversion(judge, call, reply)
            check_read_only(judge, step, "format.pure")

    def _check_list(self, judge: Judge, reply: Reply) -> None:
        listed = reply.get("result")
        ids: list[Any] = [member(item, "id") for item in listed] if isinstance(listed, list) else [None]
        if not all(isinstance(name, str) for name in ids):
            judge.fail("format.registry", "a list of converters, each with an id", listed or describe(reply))
            raise LostTrack
        if self.built_in is None:
            self.built_in = set(ids)
            if self.built_in.isdisjoint(NAMED_FORMATS):
                judge.cannot_test("format.reference", "the store lists none of these converters")
        elif not judge.same(
            "format.registry", "the ids", sorted({*self.built_in, *self.registered}), sorted(ids)
        ):
            raise LostTrack

    def _is_known(self, name: object) -> bool:
        return name in [*(self.built_in or ()), *self.registered]

    def _register(self, judge: Judge, call: Call, reply: Reply) -> None:
        converter = call.get("converter")
        well_formed = _is_well_formed(converter)
        if well_formed is False or self._is_known(member(converter, "id")):
            why = "the converter is malformed" if well_formed is False else "its id is taken"
            if not shapes.check_code(judge, Refusal("format.registry", "INVALID_INPUT", why), reply):
                raise LostTrack
        elif "result" in reply:
            self.registered[call["converter"]["id"]] = call
        elif well_formed:
            shapes.succeeded(judge, "register", reply, "format.registry")

    def _check_conversion(self, judge: Judge, call: Call, reply: Reply) -> None:
        name, payload, direction = call.get("format"), call.get("input"), call["op"].removeprefix("formats.")
        if not name:
            return
        if not self._is_known(name):
            shapes.check_code(judge, _UNKNOWN_ID, reply, adapterId=name)
        elif name not in self.registered:
            (_check_built_in_export if direction == "export" else _check_built_in_adapt)(
                judge, name, payload, reply
            )
            question = json.dumps([direction, name, payload])
            answer = reply["result"] if "result" in reply else reply["error"].get("code")
            if question in self.answers:
                judge.same("format.pure", "as the first time,", self.answers[question], answer)
            self.answers[question] = answer
        elif self.registered[name]["converter"][direction] == "throw":
            shapes.check_code(judge, _THREW, reply, adapterId=name)
        elif direction == "export" or not _seed_fault(member(payload, "entries")):
            echo = payload if direction == "adapt" else {"entries": payload}
            judge.same(
                "format.registry", "the converter's own result", echo, reply.get("result", describe(reply))
            )


def _check_built_in_export(judge: Judge, name: str, entries: object, reply: Reply) -> None:
    if name in NAMED_FORMATS and entries and not _seed_fault(entries):
        shapes.succeeded(judge, f"converting entries to {name}", reply, "format.reference")


def _check_built_in_adapt(judge: Judge, name: str, payload: object, reply: Reply) -> None:
    expected = NAMED_FORMATS[name](payload) if name in NAMED_FORMATS else None
    is_junk = name in NAMED_FORMATS and not isinstance(payload, str | list | dict)
    if "error" in reply or is_junk:
        shapes.check_code(judge, _UNCONVERTIBLE, reply, adapterId=name)
    elif fault := _seed_fault(member(reply["result"], "entries")):
        judge.fail("format.pure", f"inputs that seed accepts, but {fault}", reply["result"])
        return
    if expected == "refused":
        judge.check("format.reference", "error" in reply, f"{name} refuses this payload", reply.get("result"))
    elif expected is not None and all(fact.tags is not None for fact in expected):
        entries = reply["result"]["entries"] if "result" in reply else []
        found = [Fact(tuple(entry["text"].split()), frozenset(entry.get("tags") or ())) for entry in entries]
        wanted = [[" ".join(fact.words), sorted(fact.tags or ())] for fact in expected]
        actual = reply.get("result", describe(reply))
        judge.check("format.reference", found == expected, f"these texts and tags: {show(wanted)}", actual)


def _seed_fault(inputs: object) -> str:
    """Why seed would refuse these inputs, if it would."""
    refusals = input.read_write(calls.write_call("seed", inputs, calls.session("s"))).refusals
    return refusals[0].why if refusals else ""

"""Rules on the registry of format converters."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code
from dsh_conformance.oracle.inputs import read_request
from dsh_conformance.oracle.judgement import LostTrack, describe, show
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.named_formats import NAMED_FORMATS, Fact
from dsh_conformance.oracle.shapes import result_of
from dsh_conformance.oracle.state import check_unchanged
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import Json, Reply
from dsh_fixtures.cases import Call

_KEBAB = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_ANY_WRITE = {"agent": {"session": {"id": "s"}}}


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
    context: Context
    built_in: set[str] | None = None
    registered: dict[str, Json] = field(default_factory=dict)
    """By id, the register calls in force."""
    answers: dict[str, object] = field(default_factory=dict)

    def judge(self, step: Step) -> None:
        call, reply = step.call, step.reply
        if call["op"] == "formats.list":
            self._check_list(reply)
        elif call["op"] == "formats.register":
            self._register(call, reply)
        elif call["op"] == "formats.dispose":
            result_of(self.context.judgement, "the disposer", reply, "format.registry")
            self.registered = {
                name: made for name, made in self.registered.items() if made["key"] != call["key"]
            }
        else:
            self._check_conversion(call, reply)
            check_unchanged(self.context, step, "format.pure")

    def _check_list(self, reply: Reply) -> None:
        judgement, listed = self.context.judgement, reply.get("result")
        ids: list[Any] = [member(item, "id") for item in listed] if isinstance(listed, list) else [None]
        if not all(isinstance(name, str) for name in ids):
            judgement.fail(
                "format.registry", "a list of converters, each with an id", listed or describe(reply)
            )
            raise LostTrack
        if self.built_in is None:
            self.built_in = set(ids)
        elif not judgement.same(
            "format.registry", "the ids", sorted({*self.built_in, *self.registered}), sorted(ids)
        ):
            raise LostTrack

    def _is_known(self, name: object) -> bool:
        return name in [*(self.built_in or ()), *self.registered]

    def _register(self, call: Call, reply: Reply) -> None:
        judgement, converter = self.context.judgement, call.get("converter")
        well_formed = _is_well_formed(converter)
        if well_formed is False or self._is_known(member(converter, "id")):
            why = "the converter is malformed" if well_formed is False else "its id is taken"
            if not check_code(judgement, "format.registry", "INVALID_INPUT", reply, why):
                raise LostTrack
        elif "result" in reply:
            self.registered[call["converter"]["id"]] = call
        elif well_formed:
            result_of(judgement, "register", reply, "format.registry")

    def _check_conversion(self, call: Call, reply: Reply) -> None:
        judgement, name, payload = self.context.judgement, call.get("format"), call.get("input")
        direction = call["op"].removeprefix("formats.")
        if not isinstance(name, str) or not name:
            return
        if not self._is_known(name):
            check_code(
                judgement,
                "format.unknown",
                "ADAPTER_NOT_FOUND",
                reply,
                "no converter has that id",
                adapterId=name,
            )
        elif name in self.registered:
            if self.registered[name]["converter"][direction] == "throw":
                check_code(
                    judgement,
                    "format.payload",
                    "ADAPTER_PAYLOAD",
                    reply,
                    "the converter threw",
                    adapterId=name,
                )
            elif direction == "export" or not self._seed_faults(payload):
                echo = payload if direction == "adapt" else {"entries": payload}
                judgement.same(
                    "format.registry",
                    "the converter's own result",
                    echo,
                    reply.get("result", describe(reply)),
                )
        else:
            self._check_built_in(name, direction, payload, reply)
            question = json.dumps([direction, name, payload])
            answer = reply["result"] if "result" in reply else reply["error"].get("code")
            if question in self.answers:
                judgement.same("format.pure", "as the first time,", self.answers[question], answer)
            self.answers[question] = answer

    def _check_built_in(self, name: str, direction: str, payload: object, reply: Reply) -> None:
        judgement = self.context.judgement
        if direction == "export":
            if (
                name in NAMED_FORMATS
                and isinstance(payload, list)
                and payload
                and not self._seed_faults({"entries": payload})
            ):
                result_of(judgement, f"converting entries to {name}", reply, "format.reference")
            return
        expected = NAMED_FORMATS[name](payload) if name in NAMED_FORMATS else None
        is_junk = name in NAMED_FORMATS and not isinstance(payload, str | list | dict)
        if "error" in reply or is_junk:
            check_code(
                judgement,
                "format.payload",
                "ADAPTER_PAYLOAD",
                reply,
                "it cannot be converted",
                adapterId=name,
            )
        elif fault := self._seed_faults(reply["result"]):
            judgement.fail("format.pure", f"inputs that seed accepts, but {fault}", reply["result"])
            return
        if expected == "refused":
            judgement.check(
                "format.reference", "error" in reply, f"{name} refuses this payload", reply.get("result")
            )
        elif expected is not None and all(fact.tags is not None for fact in expected):
            entries = reply.get("result", {}).get("entries", [])
            found = [
                Fact(tuple(entry["text"].split()), frozenset(entry.get("tags") or ())) for entry in entries
            ]
            wanted = [[" ".join(fact.words), sorted(fact.tags or ())] for fact in expected]
            actual = reply.get("result", describe(reply))
            judgement.check(
                "format.reference", found == expected, f"these texts and tags: {show(wanted)}", actual
            )

    @staticmethod
    def _seed_faults(result: object) -> str:
        request = read_request({"op": "seed", "input": member(result, "entries"), "write": _ANY_WRITE})
        return request.outlook.refusals[0].why if request.outlook.refusals else ""

"""Versions of a case that each do without one thing that a fault may need."""

import re
from collections.abc import Callable
from string import ascii_lowercase, punctuation
from typing import Any, cast

from dsh_conformance.findings.witnesses import Trigger, Witness
from dsh_conformance.oracle.model.values import member
from dsh_conformance.runner.needs import condition_in
from dsh_conformance.vocabulary import ALLOWED, WRITES
from dsh_fixtures.cases import Call, Case, calls_during

_TICK_MS = 20
"""The clock of Windows ticks every 16 ms."""
_PUNCTUATION = f"[{re.escape(punctuation)}]"
_TEXTS = ("text", "match", "matches")


def watched(case: Case) -> Case:
    """The store is read after every call."""
    return _with(case, ("watch",), lambda _: True)


def paused(witness: Witness) -> Case:
    """The clock ticks before the failing call. A fault in the times would otherwise show only by luck."""
    calls, step = witness.case["calls"], witness.violation.step
    if not step or calls[step - 1]["op"] == "sleep":
        return witness.case
    return {**witness.case, "calls": [*calls[:step], {"op": "sleep", "ms": _TICK_MS}, *calls[step:]]}


def without_overlap(case: Case, leader: int, *, interleaves: bool) -> Case:
    """One provider gets all calls. Those that overlapped come during or after the approval of `leader`."""

    def plain(call: Call) -> list[Call]:
        others = list(call["calls"]) if call["op"] == "together" else [call, *calls_during(call)]
        first = others.pop(leader if call["op"] == "together" else 0)
        first, during = cast(Call, dict(first)), [each for other in others for each in plain(other)]
        first.pop("handle", None)
        if "gate" in first:
            first["gate"] = {**first["gate"], "during": []}
        if during and interleaves and first["op"] in WRITES:
            first.setdefault("gate", {"outcome": ALLOWED})["during"] = during
            return [first]
        return [first, *during]

    # The runner ends a case with two providers by opening the store again.
    ending: list[Call] = [{"op": "reopen"}] if condition_in(case) == "two writers" else []
    return {**case, "calls": [each for call in case["calls"] for each in plain(call)] + ending}


def _in_turn(witness: Witness) -> Case:
    """The calls that were made during a write's approval come before it."""

    def plain(call: Call) -> list[Call]:
        earlier = [each for nested in calls_during(call) for each in plain(nested)]
        return [*earlier, {**call, "gate": {**call["gate"], "during": []}} if earlier else call]

    return {**witness.case, "calls": [each for call in witness.case["calls"] for each in plain(call)]}


def _with_one_writer(witness: Witness) -> Case:
    return _with(witness.case, ("write",), lambda own: witness.call.get("write") or own)


def _with_one_layer(witness: Witness) -> Case:
    given = witness.call.get("input")
    track, scope = member(given, "track"), member(given, "scope")
    case = _with(witness.case, ("track",), lambda own: track or own)
    return _with(case, ("scope",), lambda own: scope or own)


def _with_short_search(witness: Witness) -> Case:
    names = ("text",) if witness.op == "query" else ("match", "matches")
    return _respelled(witness.case, names, r"(?s)^.{60,}", lambda text: text[-20:])


def _respelled(case: Case, names: tuple[str, ...], pattern: str, spell: Callable[[str], str]) -> Case:
    def respell(text: object) -> object:
        if isinstance(text, list):
            return list(map(respell, text))
        return re.sub(pattern, lambda found: spell(found[0]), text) if isinstance(text, str) else text

    return _with(case, names, respell)


def _as_letters(character: str) -> str:
    """As many letters as the character costs in a budget."""
    code = ord(character)
    return ascii_lowercase[code % len(ascii_lowercase)] * (2 if code > 0xFFFF else 1)


def _with(case: Case, names: tuple[str, ...], change: Callable[[Any], Any]) -> Case:
    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: (change if name in names else changed)(each) for name, each in value.items()}
        return list(map(changed, value)) if isinstance(value, list) else value

    return {**case, "calls": changed(case["calls"])}


WITHOUT: dict[Trigger, Callable[[Witness], Case]] = {
    Trigger.INTERLEAVING: _in_turn,
    Trigger.WRITERS: _with_one_writer,
    Trigger.LAYERS: _with_one_layer,
    Trigger.LONG_SEARCH: _with_short_search,
    Trigger.NOT_ASCII: lambda witness: _respelled(witness.case, _TEXTS, r"[^ -~\t\n\r]", _as_letters),
    Trigger.PUNCTUATION: lambda witness: _respelled(witness.case, _TEXTS, _PUNCTUATION, _as_letters),
    Trigger.SPACES: lambda witness: _respelled(witness.case, _TEXTS, r"[ \t\n\r]", _as_letters),
    Trigger.CAPITALS: lambda witness: _respelled(witness.case, _TEXTS, r"[A-Z]", str.lower),
}

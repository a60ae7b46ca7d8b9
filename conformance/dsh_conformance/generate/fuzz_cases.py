"""Turns fuzzed inputs into cases, and states the outcome that the rulings give each."""

from __future__ import annotations

import string
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

from dsh_conformance.generate.fuzz_breaks import ITEM, Break
from dsh_conformance.generate.fuzz_inputs import Input, inputs
from dsh_conformance.vocabulary import MAX_TAGS, Json
from dsh_fixtures.cases import Call, Case
from dsh_fixtures.schema import KINDS

_WRITE = {"agent": {"session": {"id": "session-a", "header": {"cwd": "/work/one", "agentPreset": "a"}}}}
_INPUTS_PER_CASE = 5
_CORE_COUNTS = (25, 30)
_IMPORT_COUNTS = (5, 10)
_DOCUMENT_COUNTS = (4, 16)
"""How many valid inputs, and how many broken ones, each round makes."""

_INVALID = "INVALID_INPUT"
_RULED_IMPORT_FIELDS = ("plugin", "schema", "track", "scope", "text", "tags")
_SWAP_CASE = str.maketrans(string.ascii_letters, string.ascii_letters.swapcase())


def family_cases(family: str, seed: int, scale: int) -> list[Case]:
    rounds = (_round(family, Random(f"{seed}/{family}/{number}")) for number in range(scale))
    groups = (calls for groups in rounds for calls in groups)
    return [{"id": f"fuzz/{family}/{seed}-{number}", "calls": calls} for number, calls in enumerate(groups)]


def _round(family: str, random: Random) -> Iterator[list[Call]]:
    if family == "validate":
        # Validating changes nothing, so one store serves all the documents of a kind.
        for kind in KINDS:
            yield [
                {
                    "op": "validate",
                    "kind": kind,
                    "input": item.value,
                    "expect": _INVALID if item.broken else "ok",
                }
                for item in inputs(kind, *_DOCUMENT_COUNTS, random)
            ]
        return
    if family == "importEnvelope":
        made = inputs(family, *_IMPORT_COUNTS, random, _is_ruled_in_an_import)
    else:
        made = inputs(family, *_CORE_COUNTS, random)
    # Mixed, so that a refusal has entries to spare, and a valid call meets what a refusal left behind.
    random.shuffle(made)
    for start in range(0, len(made), _INPUTS_PER_CASE):
        yield _calls(family, made[start : start + _INPUTS_PER_CASE], random)


def _is_ruled_in_an_import(way: Break) -> bool:
    return way.field in _RULED_IMPORT_FIELDS and "budgets" not in way.path


def _calls(op: str, group: list[Input], random: Random) -> list[Call]:
    targets = _Targets(random)
    calls = []
    for item in group:
        write = {} if op == "query" else {"write": _WRITE}
        calls.append({"op": op, "input": targets.aimed(op, item), **write, "expect": _expected(op, item)})
    if targets.entries:
        calls.insert(0, {"op": "seed", "input": targets.entries, "write": _WRITE, "expect": "ok"})
    return calls


class _Targets:
    """The entries that a case stores first, so that each of its matches hits exactly one."""

    def __init__(self, random: Random) -> None:
        self.entries: list[Json] = []
        self._random = random
        self._serials = count()

    def aimed(self, op: str, item: Input) -> object:
        if op == "seed" or not isinstance(item.value, dict):
            return item.value
        layer = {
            "track": item.original.get("track", "user"),
            "scope": item.original.get("scope", "workspace"),
        }
        value = dict(item.value)
        name = "text" if op == "query" else "match"
        if name in value:
            value[name] = self._planted(value[name], layer)
        if isinstance(value.get("matches"), list):
            value["matches"] = [self._planted(match, layer) for match in value["matches"]]
        return value

    def _planted(self, match: object, layer: Json) -> object:
        if not isinstance(match, str) or not match:
            return match
        choice = self._random.choice
        cut = self._random.randint(0, len(match))
        unique = f"{match[:cut]}k{next(self._serials)}q{match[cut:]}"
        spelling = choice((unique, unique, unique.translate(_SWAP_CASE)))
        text = choice(("", "before ", "前")) + spelling + choice(("", " after", "😀"))
        self.entries.append({**layer, "text": text})
        return unique


def _expected(op: str, item: Input) -> str | list[str]:
    way = item.broken
    if way is None:
        # Using a given key is only a SHOULD.
        parts = item.value if op == "seed" else [item.value]
        return ["ok", _INVALID] if any("agentKey" in part for part in parts) else "ok"
    if op == "query":
        return [_INVALID, "ok", "error"]
    if way.keyword in ("additionalProperties", "uniqueItems"):
        return ["ok", _INVALID]
    if way.keyword == "type" and not way.field:
        return [_INVALID, "ok", "error"] if op == "seed" and not way.path else [_INVALID, "error"]
    if way.field in ("source", "agentKey"):
        return ["ok", _INVALID] if item.drawn is None else [_INVALID, "ok", "error"]
    if way.field == "tags" and _tags_may_pass(way, item.drawn):
        return ["ok", _INVALID]
    return _INVALID


def _tags_may_pass(way: Break, drawn: Any) -> bool:
    if way.keyword == "maxItems":
        return len({tag.casefold() for tag in drawn}) <= MAX_TAGS
    return way.keyword == "required" or (drawn is None and way.path[-1] != ITEM)

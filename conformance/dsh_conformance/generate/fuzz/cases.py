"""Turns fuzzed inputs into cases. The oracle alone says what should come of them."""

import string
from collections.abc import Iterator
from itertools import chain, count
from random import Random
from typing import Any, cast

from dsh_conformance import calls
from dsh_conformance.generate.fuzz.inputs import Input, inputs
from dsh_conformance.generate.fuzz.violations import Violation
from dsh_conformance.generate.nul_characters import with_nul
from dsh_conformance.vocabulary import Json, Layer
from dsh_fixtures.cases import Call, Case, Op
from dsh_fixtures.schema import KINDS

_WRITE = calls.session("session-a", "/work/one", "a")
_INPUTS_PER_CASE = 5
_CORE_COUNTS = (25, 30)
_IMPORT_COUNTS = (5, 10)
_DOCUMENT_COUNTS = (4, 16)
"""How many valid inputs, and how many broken ones, each round makes."""

_RULED_IMPORT_FIELDS = ("plugin", "schema", "track", "scope", "text", "tags")
_SWAP_CASE = str.maketrans(string.ascii_letters, string.ascii_letters.swapcase())


def family_cases(family: str, seed: int, scale: int) -> list[Case]:
    rounds = (_round(cast(Op, family), Random(f"{seed}/{family}/{number}")) for number in range(scale))
    groups = enumerate(chain.from_iterable(rounds))
    return [{"id": f"fuzz/{family}/{seed}-{number}", "calls": group} for number, group in groups]


def _round(family: Op, random: Random) -> Iterator[list[Call]]:
    if family == "validate":
        # Validating changes nothing, so one store serves all the documents of a kind.
        for kind in KINDS:
            documents = inputs(kind, *_DOCUMENT_COUNTS, random)
            yield [{"op": "validate", "kind": kind, "input": item.value} for item in documents]
        return
    if family == "importEnvelope":
        made = inputs(family, *_IMPORT_COUNTS, random, _is_ruled_in_an_import)
    else:
        made = inputs(family, *_CORE_COUNTS, random)
    # Mixing lets refused calls meet stored entries, and valid calls follow refused ones.
    random.shuffle(made)
    for start in range(0, len(made), _INPUTS_PER_CASE):
        yield _calls(family, made[start : start + _INPUTS_PER_CASE], random)
    if family != "importEnvelope":
        # NUL gets a case of its own, so that a store which refuses it is still tested by all the others.
        valid = [item for item in made if not item.violation][:_INPUTS_PER_CASE]
        yield [
            with_nul(call, random) if call["op"] == family else call for call in _calls(family, valid, random)
        ]


def _is_ruled_in_an_import(violation: Violation) -> bool:
    return violation.field in _RULED_IMPORT_FIELDS and "budgets" not in violation.path


def _calls(op: Op, group: list[Input], random: Random) -> list[Call]:
    targets = _Targets(random)
    values = [targets.aimed(op, item) for item in group]
    made = [calls.query(value) if op == "query" else calls.write_call(op, value, _WRITE) for value in values]
    return [calls.seed(targets.entries, _WRITE), *made] if targets.entries else made


class _Targets:
    """The entries that a case stores first, so that each of its matches hits exactly one."""

    def __init__(self, random: Random) -> None:
        self.entries: list[Json] = []
        self._random = random
        self._serials = count()

    def aimed(self, op: Op, item: Input) -> Any:
        """The input, with each of its matches made unique and given a target."""
        if op == "seed" or not isinstance(item.value, dict):
            return item.value
        layer = (item.original.get("track", "user"), item.original.get("scope", "workspace"))
        value = dict(item.value)
        name = "text" if op == "query" else "match"
        if name in value:
            value[name] = self._with_target(value[name], layer)
        if isinstance(value.get("matches"), list):
            value["matches"] = [self._with_target(match, layer) for match in value["matches"]]
        return value

    def _with_target(self, match: object, layer: Layer) -> object:
        if not isinstance(match, str) or not match:
            return match
        choice = self._random.choice
        cut = self._random.randint(0, len(match))
        unique = f"{match[:cut]}k{next(self._serials)}q{match[cut:]}"
        spelling = choice((unique, unique, unique.translate(_SWAP_CASE)))
        text = choice(("", "before ", "前")) + spelling + choice(("", " after", "😀"))
        self.entries.append(calls.entry_input(layer, text))
        return unique

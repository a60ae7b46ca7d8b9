"""Ways to make a sound write go wrong: a bad input, a gate that does not allow it, or a competing call."""

from collections.abc import Callable

from dsh_conformance import calls
from dsh_conformance.generate.sequences import operations
from dsh_conformance.generate.sequences.operations import Aim
from dsh_conformance.generate.sequences.state import State
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import ALLOWED, DENIALS, Json
from dsh_fixtures.cases import Call

Failure = Callable[[State, Call], Call]

_BAD_FIELDS: tuple[Json, ...] = (
    *({"track": "User"}, {"scope": "global"}, {"track": None}, {"text": ""}, {"text": 7}, {"text": None}),
    *({"tags": [" "]}, {"tags": ["a\nb"]}, {"tags": "a"}, {"tags": ["x" * 33]}, {"tags": ["ok", 1]}),
    *({"tags": [f"t{number}" for number in range(17)]}, {"match": ""}, {"match": 1}, {"matches": []}),
)
_UNKNOWN_OUTCOMES = (
    *(True, 1, None, "", "allowed", "allow", "approved"),
    *("allowed-always", "ALLOWED-ONCE", "allowed-once "),
)


def bad_input(state: State, call: Call) -> Call:
    items = list(call["input"]) if call["op"] == "seed" else [call["input"]]
    position = state.random.randrange(len(items))
    fields = {*items[position], *(("tags",) if call["op"] != "remove" else ())}
    bad_field = state.random.choice([field for field in _BAD_FIELDS if fields.issuperset(field)])
    items[position] = items[position] | bad_field
    return {**call, "input": items if call["op"] == "seed" else items[0]}


def no_agent(state: State, call: Call) -> Call:
    return {**call, "write": state.random.choice(({}, {"agent": None}))}


def denied(state: State, call: Call) -> Call:
    return calls.gated(call, state.random.choice(DENIALS))


def unknown_outcome(state: State, call: Call) -> Call:
    return calls.gated(call, state.random.choice(_UNKNOWN_OUTCOMES))


def gate_throws(state: State, call: Call) -> Call:
    return {**call, "gate": {"throws": True}}


ALL: dict[Failure, float] = {denied: 10, unknown_outcome: 3, gate_throws: 2, bad_input: 4, no_agent: 1}
"""The failures that need no optional capability, and their weights."""


def interleaved(state: State, call: Call) -> Call:
    during = state.random.choice(_competing_calls(state, call))
    if during[0]["op"] != "query" and state.chance(0.1):
        during = [denied(state, during[0]), *during[1:]]
    return calls.gated(call, ALLOWED if state.chance(0.85) else state.random.choice(DENIALS), during)


def _competing_calls(state: State, call: Call) -> list[list[Call]]:
    """Things to do during a write's approval: take its room or its target, or copy what it matches."""
    random, write = state.random, call["write"]
    given = call["input"][-1] if call["op"] == "seed" else call["input"]
    layer, other = (given["track"], given["scope"]), random.choice((write, *state.writers))
    size = state.room(layer) - random.choice((0, units(given.get("text", "")) - random.choice((0, 1))))
    filler = state.text_of_size(size) if state.tight and size > 0 else state.text()
    choices = [[calls.add(layer, filler, other)]] * (3 if state.tight else 1)
    choices += [[random.choice(list(operations.ALL))(state, Aim(other, layer))]] * 2
    choices.append([call])
    if matches := given.get("matches", [given["match"]] if "match" in given else []):
        match = random.choice(matches)
        remove, copy = calls.remove(layer, match, write), calls.add(layer, f"{match} {state.text()}", other)
        text = random.choice((state.text(), match, f"{match} {state.text()}"))
        edit = calls.replace(layer, match, text, write, tags=["edited"])
        choices += [[remove], [copy], [remove, copy], [edit], [calls.query({"text": match})]]
    return choices

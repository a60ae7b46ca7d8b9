"""What can befall a well-aimed write: a flawed input, a gate that says no, or a rival during approval."""

from __future__ import annotations

from dsh_conformance.generate import moves, words
from dsh_conformance.generate.moves import Aim
from dsh_conformance.generate.world import World
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import ALLOWED, DENIALS, Json, named
from dsh_fixtures.cases import Call

_FLAWS: tuple[Json, ...] = (
    *({"track": "User"}, {"scope": "global"}, {"track": None}, {"text": ""}, {"text": 7}, {"text": None}),
    *({"tags": [" "]}, {"tags": ["a\nb"]}, {"tags": "a"}, {"tags": ["x" * 33]}, {"tags": ["ok", 1]}),
    *({"tags": [f"t{number}" for number in range(17)]}, {"match": ""}, {"match": 1}, {"matches": []}),
)


def flawed(world: World, call: Call) -> Call:
    items = list(call["input"]) if call["op"] == "seed" else [call["input"]]
    position = world.random.randrange(len(items))
    fields = {*items[position], *(("tags",) if call["op"] != "remove" else ())}
    items[position] = {
        **items[position],
        **world.random.choice([flaw for flaw in _FLAWS if fields.issuperset(flaw)]),
    }
    return {**call, "input": items if call["op"] == "seed" else items[0]}


def agentless(world: World, call: Call) -> Call:
    return {**call, "write": world.random.choice(({}, {"agent": None}))}


def denied(world: World, call: Call) -> Call:
    return {**call, "gate": {"outcome": world.random.choice(DENIALS)}}


def misanswered(world: World, call: Call) -> Call:
    return {**call, "gate": {"outcome": world.random.choice(words.ODD_ANSWERS)}}


def thrown(world: World, call: Call) -> Call:
    return {**call, "gate": {"throws": True}}


def contested(world: World, call: Call) -> Call:
    during = world.random.choice(_rivals(world, call))
    if during[0]["op"] != "query" and world.chance(0.1):
        during = [denied(world, during[0]), *during[1:]]
    outcome = ALLOWED if world.chance(0.85) else world.random.choice(DENIALS)
    return {**call, "gate": {"outcome": outcome, "during": during}}


def _rivals(world: World, call: Call) -> list[list[Call]]:
    """Things to do during a write's approval: take its room or its target, or copy what it matches."""
    random, write = world.random, call["write"]
    given = call["input"][-1] if call["op"] == "seed" else call["input"]
    layer, other = (given["track"], given["scope"]), random.choice((write, *world.writers))
    size = world.room(layer) - random.choice((0, units(given.get("text", "")) - random.choice((0, 1))))
    filler = world.text_of_size(size) if world.tight and size > 0 else world.text()
    choices = [[{"op": "add", "input": {**named(layer), "text": filler}, "write": other}]] * (
        3 if world.tight else 1
    )
    choices += [[random.choice(moves.MOVES)(world, Aim(other, layer))]] * 2
    choices.append([call])
    if matches := given.get("matches", [given["match"]] if "match" in given else []):
        match = random.choice(matches)
        take: Call = {"op": "remove", "input": {**named(layer), "match": match}, "write": write}
        copy: Call = {
            "op": "add",
            "input": {**named(layer), "text": f"{match} {world.text()}"},
            "write": other,
        }
        text = random.choice((world.text(), match, f"{match} {world.text()}"))
        edit = {**take, "op": "replace", "input": {**take["input"], "text": text, "tags": ["edited"]}}
        choices += [[take], [copy], [take, copy], [edit], [{"op": "query", "input": {"text": match}}]]
    return choices


MISHAPS = (denied, misanswered, thrown, flawed, agentless)

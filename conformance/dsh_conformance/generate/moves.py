"""The calls that a sequence is made of, each aimed by the model to succeed or just miss."""

from __future__ import annotations

from dsh_conformance.generate import words
from dsh_conformance.generate.world import World
from dsh_conformance.oracle.model import writer_of
from dsh_conformance.oracle.text import units
from dsh_conformance.vocabulary import (
    ALLOWED,
    DENIALS,
    LAYERS,
    MAX_MATCHES,
    SCOPES,
    TRACKS,
    Call,
    Entry,
    Json,
    Layer,
)

_SPOILERS: tuple[Json, ...] = (
    *({"track": "User"}, {"scope": "global"}, {"track": None}, {"text": ""}, {"text": 7}, {"text": None}),
    *({"tags": [" "]}, {"tags": ["a\nb"]}, {"tags": "a"}, {"tags": ["x" * 33]}, {"tags": ["ok", 1]}),
    *({"tags": [f"t{number}" for number in range(17)]}, {"match": ""}, {"match": 1}, {"matches": []}),
)


def _named(layer: Layer) -> Json:
    return {"track": layer[0], "scope": layer[1]}


def _new_text(world: World, room: int) -> str:
    if world.tight and world.chance(0.3):
        size = room + world.random.choice((0, 0, 1, 1, -1))
        if size > 0:
            return world.text_of_size(size)
    if world.model.entries and world.chance(0.1):
        return str(world.random.choice(list(world.model.entries.values()))["text"])
    if world.former_texts and world.chance(0.05):
        return world.random.choice(world.former_texts)
    return world.text()


def _labels(world: World, *, source: bool = True) -> Json:
    labels: Json = {"tags": world.tags()} if world.chance(0.4) else {}
    if source and world.chance(0.25):
        labels["source"] = world.random.choice(words.SOURCES)
    return labels


def _entry_input(world: World, layer: Layer, room: int) -> Json:
    item = {**_named(layer), "text": _new_text(world, room), **_labels(world)}
    if world.chance(0.05) and (preset := writer_of(world.random.choice(world.writers)).preset):
        item["agentKey"] = preset
    return item


def add(world: World, write: Json, layer: Layer) -> Call:
    return {"op": "add", "input": _entry_input(world, layer, world.room(layer)), "write": write}


def seed(world: World, write: Json, layer: Layer) -> Call:
    room = {each: world.room(each) for each in LAYERS}
    items = []
    for _ in range(world.random.choice((1, 2, 2, 3, 4))):
        items.append(_entry_input(world, layer, room[layer]))
        room[layer] -= units(items[-1]["text"])
        layer = world.random.choice(world.layers if world.chance(0.8) else LAYERS)
    return {"op": "seed", "input": items, "write": write}


def _aim(world: World, write: Json, layer: Layer, count: int) -> tuple[list[str], list[Entry]]:
    visible = world.visible(write, layer)
    targets = world.random.sample(visible, min(count, len(visible)))
    matches = [world.unique_match(write, target) for target in targets]
    world.former_texts += [target["text"] for target in targets]
    if not matches:
        return [world.near_miss()], []
    if world.chance(0.22):
        matches[world.random.randrange(len(matches))] = world.near_miss()
    return matches, targets


def _rewrite(world: World, layer: Layer, targets: list[Entry]) -> str:
    if targets and world.chance(0.15):
        old = targets[0]["text"]
        return str(
            world.random.choice((old, f"{old} {world.word()}", old.swapcase(), old[: len(old) // 2 + 1]))
        )
    return _new_text(world, world.room(layer) + sum(units(target["text"]) for target in targets))


def replace(world: World, write: Json, layer: Layer) -> Call:
    matches, targets = _aim(world, write, layer, 1)
    given = {**_named(layer), "match": matches[0], "text": _rewrite(world, layer, targets)}
    return {"op": "replace", "input": {**given, **_labels(world, source=False)}, "write": write}


def remove(world: World, write: Json, layer: Layer) -> Call:
    return {
        "op": "remove",
        "input": {**_named(layer), "match": _aim(world, write, layer, 1)[0][0]},
        "write": write,
    }


def consolidate(world: World, write: Json, layer: Layer) -> Call:
    matches, targets = _aim(world, write, layer, world.random.choice((1, 2, 2, 3, 5, MAX_MATCHES)))
    if targets and len(matches) < MAX_MATCHES and world.chance(0.25):
        # A later match is read against the store as it was, even when an earlier one has taken its hit.
        again = world.random.choice(targets)
        overlaps = [
            word for word in again["text"].split() if world.model.search(writer_of(write), layer, word).hidden
        ]
        matches.append(world.random.choice(overlaps or [world.piece_of(again["text"])]))
    given = {**_named(layer), "matches": matches, "text": _rewrite(world, layer, targets), **_labels(world)}
    return {"op": "consolidate", "input": given, "write": write}


def query(world: World, write: Json, layer: Layer) -> Call:
    random, writer = world.random, writer_of(write)
    given: Json = {}
    if world.chance(0.85):
        entries = list(world.model.entries.values())
        hit = world.piece_of(random.choice(entries)["text"]) if entries else world.word()
        given["text"] = world.in_any_case(random.choice((hit, hit, world.word(), world.near_miss())))
    if world.chance(0.3):
        given["track"] = random.choice((layer[0], *TRACKS))
    if world.chance(0.3):
        given["scope"] = random.choice((layer[1], *SCOPES))
    if world.chance(0.7):
        size = max(1, len(world.model.entries))
        given["limit"] = random.choice((1, 1, 2, 3, size, size + 1, max(1, size - 1), 1000, 5000))
    options: Json = {"sessionId": writer.session} if world.chance(0.5) else {}
    if world.chance(0.4):
        options["agentKey"] = writer.preset or "stranger"
    return {"op": "query", "input": given, **({"options": options} if options or world.chance(0.5) else {})}


def spoiled(world: World, call: Call) -> Call:
    """The write with one thing wrong in its input or its writer."""
    if world.chance(0.25):
        return {**call, "write": world.random.choice(({}, {"agent": None}))}
    items = list(call["input"]) if call["op"] == "seed" else [call["input"]]
    position = world.random.randrange(len(items))
    fields = {*items[position], *(("tags",) if call["op"] != "remove" else ())}
    items[position] = {
        **items[position],
        **world.random.choice([s for s in _SPOILERS if fields.issuperset(s)]),
    }
    return {**call, "input": items if call["op"] == "seed" else items[0]}


def refusing_gate(world: World) -> Json:
    draw = world.random.random()
    if draw < 0.65:
        return {"outcome": world.random.choice(DENIALS)}
    return {"throws": True} if draw < 0.8 else {"outcome": world.random.choice(words.ODD_ANSWERS)}


def rivals(world: World, call: Call) -> list[Call]:
    """Calls to make during a write's approval: they take its room, or its target, or copy what it matches."""
    random, write = world.random, call["write"]
    given = call["input"][-1] if call["op"] == "seed" else call["input"]
    layer, other = (given["track"], given["scope"]), random.choice(world.writers)
    size = world.room(layer) - units(given.get("text", "")) + random.choice((0, 1, 1, 5))
    filler = world.text_of_size(size) if world.tight and size > 0 else world.text()
    choices = [[{"op": "add", "input": {**_named(layer), "text": filler}, "write": other}]] * 2
    choices += [[random.choice(WRITE_MOVES)(world, other, layer)], [query(world, other, layer)]]
    for match in given.get("matches", [given["match"]] if "match" in given else [])[-2:]:
        take: Call = {"op": "remove", "input": {**_named(layer), "match": match}, "write": write}
        copy: Call = {
            "op": "add",
            "input": {**_named(layer), "text": f"{match} {world.text()}"},
            "write": other,
        }
        edits = (world.text(), match, f"{match} {world.text()}")
        edit = {
            **take,
            "op": "replace",
            "input": {**take["input"], "text": random.choice(edits), "tags": ["edited"]},
        }
        choices += [[take], [copy], [take, copy], [edit], [{"op": "query", "input": {"text": match}}]]
    calls = random.choice(choices)
    if calls[0]["op"] != "query" and world.chance(0.1):
        calls = [{**calls[0], "gate": refusing_gate(world)}, *calls[1:]]
    return calls


def interleaved(world: World, call: Call) -> Call:
    outcome = ALLOWED if world.chance(0.85) else world.random.choice(DENIALS)
    return {**call, "gate": {"outcome": outcome, "during": rivals(world, call)}}


WRITE_MOVES = (add, seed, replace, remove, consolidate)

"""The calls that a sequence is made of, each aimed by the model to succeed or just miss."""

from __future__ import annotations

from typing import Literal, NamedTuple

from dsh_conformance.generate import words
from dsh_conformance.generate.world import World
from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import LAYERS, MAX_MATCHES, SCOPES, TRACKS, Entry, Json, Layer, named
from dsh_fixtures.cases import Call

Intent = Literal["success", "no hit", "several hits", "overflow"]


class Aim(NamedTuple):
    write: Json
    layer: Layer
    intent: Intent = "success"


def _new_text(world: World, room: int, intent: Intent) -> str:
    random = world.random
    if world.tight and intent == "overflow":
        return world.text_of_size(max(1, room + random.choice((1, 1, 1, 2, 30))))
    if world.model.entries and world.chance(0.08):
        text: str = random.choice(list(world.model.entries.values()))["text"]
    else:
        text = (
            random.choice(world.former_texts) if world.former_texts and world.chance(0.05) else world.text()
        )
    fills_the_layer = world.tight and room > 0 and (units(text) > room or (room < 60 and world.chance(0.2)))
    return world.text_of_size(room) if fills_the_layer else text


def _labels(world: World, *, source: bool = True) -> Json:
    labels: Json = {"tags": world.tags()} if world.chance(world.labelling) else {}
    if source and world.chance(world.labelling / 2):
        labels["source"] = world.random.choice(words.SOURCES)
    return labels


def _entry_input(world: World, layer: Layer, room: int, intent: Intent) -> Json:
    item = {**named(layer), "text": _new_text(world, room, intent), **_labels(world)}
    if world.chance(world.labelling / 5) and (preset := writer_of(world.random.choice(world.writers)).preset):
        item["agentKey"] = preset
    return item


def add(world: World, aim: Aim) -> Call:
    return {
        "op": "add",
        "input": _entry_input(world, aim.layer, world.room(aim.layer), aim.intent),
        "write": aim.write,
    }


def seed(world: World, aim: Aim) -> Call:
    room, layer = {each: world.room(each) for each in LAYERS}, aim.layer
    items: list[Json] = []
    for left in reversed(range(world.random.choice((1, 2, 3, 3, 4)))):
        if room[layer] > 0 or not items or (aim.intent == "overflow" and not left):
            items.append(_entry_input(world, layer, room[layer], "success" if left else aim.intent))
            room[layer] -= units(items[-1]["text"])
        if world.chance(0.4):
            layer = world.random.choice(world.layers if world.chance(0.7) else LAYERS)
    world.random.shuffle(items)
    return {"op": "seed", "input": items, "write": aim.write}


def _matches(world: World, aim: Aim, count: int) -> tuple[list[str], list[Entry]]:
    random, visible = world.random, world.visible(aim.write, aim.layer)
    found = [
        (world.unique_match(aim.write, entry), entry)
        for entry in random.sample(visible, min(count + 2, len(visible)))
    ]
    aimed = [(match, entry) for match, entry in found if match][:count]
    matches, targets = [match for match, _ in aimed], [entry for _, entry in aimed]
    world.former_texts += [target["text"] for target in targets]
    if aim.intent in ("no hit", "several hits") or not matches:
        is_several = aim.intent == "several hits" and visible
        wrong = world.common_match(aim.write, random.choice(visible)) if is_several else world.near_miss()
        position = random.randrange(len(matches) or 1)
        matches[position : position + 1] = [wrong]
    return matches, targets


def _rewrite(world: World, aim: Aim, targets: list[Entry]) -> str:
    if targets and aim.intent != "overflow" and world.chance(0.15):
        old: str = targets[0]["text"]
        return world.random.choice((old, f"{old} {world.word()}", old.swapcase(), old[: len(old) // 2 + 1]))
    return _new_text(
        world, world.room(aim.layer) + sum(units(target["text"]) for target in targets), aim.intent
    )


def replace(world: World, aim: Aim) -> Call:
    matches, targets = _matches(world, aim, 1)
    labels = _labels(world, source=False) if world.chance(0.5) else {}
    given = {**named(aim.layer), "match": matches[0], "text": _rewrite(world, aim, targets), **labels}
    return {"op": "replace", "input": given, "write": aim.write}


def remove(world: World, aim: Aim) -> Call:
    return {
        "op": "remove",
        "input": {**named(aim.layer), "match": _matches(world, aim, 1)[0][0]},
        "write": aim.write,
    }


def consolidate(world: World, aim: Aim) -> Call:
    random, writer = world.random, writer_of(aim.write)
    matches, targets = _matches(world, aim, random.choice((1, 2, 2, 2, 3, 5, MAX_MATCHES)))
    if targets and len(matches) < MAX_MATCHES:
        # A later match is read against the store as it was, even when an earlier one has taken its hit.
        again = random.choice(targets)["text"]
        overlaps = [word for word in again.split()[:5] if world.model.search(writer, aim.layer, word).hidden]
        if world.chance(0.3 if overlaps else 0.08):
            matches.append(random.choice(overlaps or [world.piece_of(again)]))
    given = {**named(aim.layer), "matches": matches, "text": _rewrite(world, aim, targets), **_labels(world)}
    return {"op": "consolidate", "input": given, "write": aim.write}


def query(world: World, aim: Aim) -> Call:
    random, writer, entries = world.random, writer_of(aim.write), list(world.model.entries.values())
    given: Json = {}
    if world.chance(0.88):
        is_hit = entries and aim.intent != "no hit"
        text = world.piece_of(random.choice(entries)["text"]) if is_hit else world.near_miss()
        given["text"] = world.in_any_case(world.word() if world.chance(0.3) else text)
    if world.chance(0.3):
        given["track"] = random.choice((aim.layer[0], *TRACKS))
    if world.chance(0.3):
        given["scope"] = random.choice((aim.layer[1], *SCOPES))
    if world.chance(0.7):
        size = max(1, len(entries))
        given["limit"] = random.choice((1, 1, 2, 3, size, size + 1, max(1, size - 1), 1000, 5000))
    options: Json = {"sessionId": writer.session} if world.chance(0.5) else {}
    if world.chance(0.4):
        options["agentKey"] = writer.preset or "stranger"
    return {"op": "query", "input": given, **({"options": options} if options or world.chance(0.5) else {})}


INSERTS = (add, seed)
WRITE_MOVES = (*INSERTS, replace, remove, consolidate)
MOVES = (*WRITE_MOVES, query)

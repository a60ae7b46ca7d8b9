"""Draws the five writes and query. The model aims each call to succeed, or to fail narrowly."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from dsh_conformance import calls
from dsh_conformance.generate.sequences import words
from dsh_conformance.generate.sequences.matches import (
    ambiguous_match,
    in_any_case,
    near_miss,
    piece_of,
    unique_match,
)
from dsh_conformance.generate.sequences.state import State
from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import LAYERS, MAX_MATCHES, SCOPES, TRACKS, Entry, Json, Layer
from dsh_fixtures.cases import Call

Intent = Literal["success", "no hit", "several hits", "overflow"]


class Aim(NamedTuple):
    """Who makes a call, in which layer, and what should come of it."""

    write: Json
    layer: Layer
    intent: Intent = "success"


Operation = Callable[[State, Aim], Call]


def _new_text(state: State, room: int, intent: Intent) -> str:
    random = state.random
    if state.tight and intent == "overflow":
        return state.text_of_size(max(1, room + random.choice((1, 1, 1, 2, 30))))
    if state.model.entries and state.chance(0.08):
        text: str = random.choice(list(state.model.entries.values()))["text"]
    elif state.former_texts and state.chance(0.05):
        text = random.choice(state.former_texts)
    else:
        text = state.text()
    fills_the_layer = state.tight and room > 0 and (units(text) > room or (room < 60 and state.chance(0.2)))
    return state.text_of_size(room) if fills_the_layer else text


def _tags_and_source(state: State, *, source: bool = True) -> Json:
    labels: Json = {"tags": state.tags()} if state.chance(state.tag_chance) else {}
    if source and state.chance(state.tag_chance / 2):
        labels["source"] = state.random.choice(words.SOURCES)
    return labels


def _entry_input(state: State, layer: Layer, room: int, intent: Intent) -> Json:
    item = calls.entry_input(layer, _new_text(state, room, intent), **_tags_and_source(state))
    if state.chance(state.tag_chance / 5) and (preset := state.preset()):
        item["agentKey"] = preset
    return item


def add(state: State, aim: Aim) -> Call:
    given = _entry_input(state, aim.layer, state.room(aim.layer), aim.intent)
    return calls.write_call("add", given, aim.write)


def seed(state: State, aim: Aim) -> Call:
    room, layer = {each: state.room(each) for each in LAYERS}, aim.layer
    items: list[Json] = []
    # Only the last input drawn may overflow, so that a store has to take the others back.
    for left in reversed(range(state.random.choice((1, 2, 3, 3, 4)))):
        if room[layer] > 0 or not items or (aim.intent == "overflow" and not left):
            items.append(_entry_input(state, layer, room[layer], "success" if left else aim.intent))
            room[layer] -= units(items[-1]["text"])
        if state.chance(0.4):
            layer = state.random.choice(state.layers if state.chance(0.7) else LAYERS)
    state.random.shuffle(items)
    return calls.seed(items, aim.write)


def _matches(state: State, aim: Aim, count: int) -> tuple[list[str], list[Entry]]:
    random, visible = state.random, state.visible(aim.write, aim.layer)
    candidates = random.sample(visible, min(count + 2, len(visible)))
    found = [(unique_match(state, aim.write, entry), entry) for entry in candidates]
    aimed = [(match, entry) for match, entry in found if match][:count]
    matches, targets = [match for match, _ in aimed], [entry for _, entry in aimed]
    state.former_texts += [target["text"] for target in targets]
    if aim.intent in ("no hit", "several hits") or not matches:
        is_several = aim.intent == "several hits" and visible
        wrong = ambiguous_match(state, aim.write, random.choice(visible)) if is_several else near_miss(state)
        position = random.randrange(len(matches) or 1)
        matches[position : position + 1] = [wrong]
    return matches, targets


def _rewrite(state: State, aim: Aim, targets: list[Entry]) -> str:
    if targets and aim.intent != "overflow" and state.chance(0.15):
        old: str = targets[0]["text"]
        return state.random.choice((old, f"{old} {state.word()}", old.swapcase(), old[: len(old) // 2 + 1]))
    freed = sum(units(target["text"]) for target in targets)
    return _new_text(state, state.room(aim.layer) + freed, aim.intent)


def replace(state: State, aim: Aim) -> Call:
    matches, targets = _matches(state, aim, 1)
    labels = _tags_and_source(state, source=False) if state.chance(0.5) else {}
    return calls.replace(aim.layer, matches[0], _rewrite(state, aim, targets), aim.write, **labels)


def remove(state: State, aim: Aim) -> Call:
    matches, _ = _matches(state, aim, 1)
    return calls.remove(aim.layer, matches[0], aim.write)


def consolidate(state: State, aim: Aim) -> Call:
    random, writer = state.random, writer_of(aim.write)
    matches, targets = _matches(state, aim, random.choice((1, 2, 2, 2, 3, 5, MAX_MATCHES)))
    if targets and len(matches) < MAX_MATCHES:
        # A later match is read against the store as it was, even when an earlier one has taken its hit.
        again = random.choice(targets)["text"]
        overlaps = [word for word in again.split()[:5] if state.model.search(writer, aim.layer, word).hidden]
        if state.chance(0.3 if overlaps else 0.08):
            matches.append(random.choice(overlaps or [piece_of(state, again)]))
    text = _rewrite(state, aim, targets)
    return calls.consolidate(aim.layer, matches, text, aim.write, **_tags_and_source(state))


def query(state: State, aim: Aim) -> Call:
    random, writer, entries = state.random, writer_of(aim.write), list(state.model.entries.values())
    given: Json = {}
    if state.chance(0.88):
        is_hit = entries and aim.intent != "no hit"
        text = piece_of(state, random.choice(entries)["text"]) if is_hit else near_miss(state)
        given["text"] = in_any_case(state, state.word() if state.chance(0.3) else text)
    if state.chance(0.3):
        given["track"] = random.choice((aim.layer[0], *TRACKS))
    if state.chance(0.3):
        given["scope"] = random.choice((aim.layer[1], *SCOPES))
    if state.chance(0.7):
        size = max(1, len(entries))
        given["limit"] = random.choice((1, 1, 2, 3, size, size + 1, max(1, size - 1), 1000, 5000))
    options: Json = {"sessionId": writer.session} if state.chance(0.5) else {}
    if state.chance(0.4):
        options["agentKey"] = writer.preset or "stranger"
    return calls.query(given, options if options or state.chance(0.5) else None)


INSERTS = (add, seed)
WRITES = (*INSERTS, replace, remove, consolidate)
ALL: dict[Operation, float] = {add: 1.5, seed: 1, replace: 3.5, remove: 1.5, consolidate: 2, query: 3}
"""Every operation, and its weight."""

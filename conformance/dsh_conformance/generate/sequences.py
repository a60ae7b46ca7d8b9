"""Call sequences from a seed. The same seed, number and capabilities give the same case."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from random import Random
from typing import NamedTuple

from dsh_conformance.generate import extras, flips, mishaps, moves
from dsh_conformance.generate.moves import Intent
from dsh_conformance.generate.story import Mishap, Move, Story
from dsh_conformance.generate.world import World
from dsh_conformance.vocabulary import budgets_of, named
from dsh_fixtures.cases import Case

_ROUND = 76
"""Each run of this many sequences has one of every rare kind."""
_SETBACKS: list[tuple[Move, Intent, Mishap | None]] = [
    *(
        (move, "success", mishap)
        for move in moves.WRITE_MOVES
        for mishap in (*mishaps.MISHAPS, mishaps.contested)
    ),
    *((move, "no hit", None) for move in moves.WRITE_MOVES if move not in moves.INSERTS),
    *((move, "several hits", None) for move in moves.WRITE_MOVES if move not in moves.INSERTS),
    *((move, "overflow", None) for move in moves.WRITE_MOVES if move is not moves.remove),
]


class _Kind(NamedTuple):
    tell: Callable[[Story], None]
    tightness: float
    """How likely the limits are to be small."""


def sequence(seed: int, number: int, capabilities: Collection[str]) -> Case:
    random = Random(f"sequence {seed} {number}")
    if number % 4 == 0:
        move, intent, mishap = _SETBACKS[number // 4 % len(_SETBACKS)]
        kind = _Kind(
            partial(_aftermath, move=move, intent=intent, mishap=mishap), 1 if intent == "overflow" else 0.4
        )
    elif number % 4 == 2:
        kind = _Kind(flips.flip_room, 1) if number % 12 == 2 else _Kind(flips.flip_hits, 0)
    else:
        kind = _RARE_KINDS.get(number % _ROUND, _Kind(_ordinary, 0.4))
    world = World(random, tight=random.random() < kind.tightness)
    story = Story(world, capabilities)
    kind.tell(story)
    budgets = {"budgets": budgets_of(world.model.limits)} if world.tight else {}
    return {"id": f"sequence/{seed}-{number}", **budgets, "calls": story.calls}


def _ordinary(story: Story) -> None:
    # The runner's reads can hide a fault, by flushing a buffer or refreshing a cache.
    story.watched = story.random.choice((1, 1, 1, 0.1))
    story.perhaps(0.2, extras.openings(story.capabilities))
    story.wander(story.random.randint(12, 28))
    story.perhaps(0.15, extras.endings(story.capabilities))


def _two_writers(story: Story) -> None:
    if "persistence" not in story.capabilities:
        _ordinary(story)
        return
    for move in story.random.choices(moves.WRITE_MOVES, k=20):
        story.play({**story.prepared(move, story.anywhere()), "handle": story.random.randrange(2)})


def _aftermath(story: Story, move: Move, intent: Intent, mishap: Mishap | None) -> None:
    """One write goes wrong in one way, and then every move is made, to meet what it left behind."""
    world, random, aim = story.world, story.random, story.anywhere()
    world.labelling = 0.9
    story.play(moves.seed(world, story.anywhere()._replace(layer=aim.layer)))
    call = story.prepared(move, aim._replace(intent=intent))
    if mishap is mishaps.contested and "interleaving" not in story.capabilities:
        mishap = mishaps.denied
    story.play(mishap(world, call) if mishap else call)
    story.perhaps(0.2, extras.interludes(story.capabilities))
    if world.chance(0.4):
        story.play(call)
    for follower in random.sample((*moves.MOVES, move), len(moves.MOVES) + 1):
        story.play(story.prepared(follower, aim if world.chance(0.7) else story.anywhere()))
    story.play(mishaps.denied(world, story.prepared(random.choice(moves.WRITE_MOVES), aim)))


def _long_history(story: Story) -> None:
    write, layer, _ = story.anywhere()
    story.play({"op": "add", "input": {**named(layer), "text": "draft 0", "tags": ["kept"]}, "write": write})
    story.watched = 0.01
    for version in range(1, story.random.choice((130, 270, 270))):
        story.play(
            {
                "op": "replace",
                "input": {**named(layer), "match": "draft", "text": f"draft {version}"},
                "write": write,
            }
        )
    _go_on(story, 0.2)


def _often_recalled(story: Story) -> None:
    write, layer, _ = story.anywhere()
    items = [{**named(layer), "text": f"{name} recalled"} for name in ("often", "seldom", "never")]
    story.play({"op": "seed", "input": items, "write": write})
    story.watched = 0
    for count in range(story.random.choice((140, 300, 300))):
        given = (
            {"text": "seldom" if count % 13 == 0 else "often"}
            if count % 35
            else {"text": "recalled", "limit": 2}
        )
        story.play({"op": "query", "input": given, "options": {"sessionId": "s-0"}})
    _go_on(story, 0.2)


def _crowded(story: Story) -> None:
    story.watched = 0
    for batch in range(story.random.choice((1, 3))):
        write, layer, _ = story.anywhere()
        size = story.random.choice((70, 110, 130)) * (1 if batch else 2)
        texts = (f"{story.world.word()} n{batch}{number:03d}x" for number in range(size))
        items = [{**named(layer), "text": text, "tags": ["crowd"]} for text in texts]
        story.play({"op": "seed", "input": items, "write": write})
    _go_on(story, 0.1)


def _marathon(story: Story) -> None:
    story.watched = 0.05
    story.wander(160)


def _go_on(story: Story, watched: float) -> None:
    """After a long run of one thing, every rule still holds: at the limit, and when the gate says no."""
    world, aim = story.world, story.anywhere()
    world.tighten()
    story.watched = watched
    fullest = max(world.layers, key=world.model.used)
    story.play(moves.add(world, aim._replace(layer=fullest, intent="overflow")))
    story.wander(24)
    story.play(
        {
            "op": "add",
            "input": {**named(fullest), "text": world.text_of_size(max(1, world.room(fullest)))},
            "write": aim.write,
        }
    )


_RARE_KINDS = {
    7: _Kind(_long_history, 0),
    21: _Kind(_often_recalled, 0),
    37: _Kind(_crowded, 0),
    51: _Kind(_marathon, 0),
    59: _Kind(_marathon, 1),
    67: _Kind(_two_writers, 0.5),
}

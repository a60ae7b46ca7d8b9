"""Sequences that put one question again and again, while other writes change its answer.

They meet whatever a store remembers from the last time: a cached miss, a target, a full layer, an approval.
"""

from __future__ import annotations

from itertools import count

from dsh_conformance.generate import mishaps
from dsh_conformance.generate.story import Story
from dsh_conformance.oracle.simulation import would_be_asked
from dsh_conformance.vocabulary import ALLOWED, Json, named
from dsh_fixtures.cases import Call

_WANTED, _OTHER = "wanted", "others"


class _Flips:
    """Its texts are all of one size, so that a change can leave the layer's usage as it was."""

    def __init__(self, story: Story) -> None:
        self.story, self.random, self.world = story, story.random, story.world
        self.write, self.layer, _ = story.anywhere()
        self._serials = count(10)

    def text(self, word: str) -> str:
        return f"{word} f{next(self._serials)}x"

    def held(self, word: str) -> list[str]:
        return [
            entry["text"] for entry in self.world.visible(self.write, self.layer) if word in entry["text"]
        ]

    def call(self, op: str, match: str = "", text: str = "") -> Call:
        given: Json = {**named(self.layer), **({"text": text} if op != "remove" else {})}
        given |= {"matches": [match]} if op == "consolidate" else {"match": match} if match else {}
        return {"op": op, "input": [given] if op == "seed" else given, "write": self.write}

    def stock(self, size: int) -> None:
        items = [{**named(self.layer), "text": self.text(_OTHER)} for _ in range(size)]
        self.story.play({"op": "seed", "input": items, "write": self.write})

    def change(self, change: Call, question: Call) -> None:
        """Make the change, at times while the question waits for approval."""
        contested = {**question, "gate": {"outcome": ALLOWED, "during": [change]}}
        can_wait = "interleaving" in self.story.capabilities and would_be_asked(self.world.model, contested)
        self.story.play(contested if can_wait and self.world.chance(0.55) else change)


def flip_hits(story: Story) -> None:
    """The number of hits for one match goes up and down."""
    flips, random, world = _Flips(story), story.random, story.world
    flips.stock(4)
    op = random.choice(("replace", "replace", "remove", "consolidate"))
    question = flips.call(op, _WANTED, flips.text(_WANTED))
    query: Call = {"op": "query", "input": {"text": _WANTED, "limit": random.choice((1, 9))}}
    for _ in range(5):
        story.play(query)
        if world.chance(0.25):
            story.play(
                {
                    **query,
                    "input": {
                        **query["input"],
                        "text": random.choice([*flips.held(_WANTED), f"{_WANTED} f"]),
                    },
                }
            )
        if world.chance(0.25):
            story.play({**question, "write": random.choice(world.writers)})
        story.play(mishaps.denied(world, question) if world.chance(0.25) else question)
        hits, others = flips.held(_WANTED), flips.held(_OTHER)
        if len(hits) > 1 or (hits and world.chance(0.3)):
            change = flips.call(
                random.choice(("remove", "replace", "consolidate")), hits[0], flips.text(_OTHER)
            )
        elif others and world.chance(0.55):
            change = flips.call(random.choice(("replace", "consolidate")), others[0], flips.text(_WANTED))
        else:
            change = flips.call(random.choice(("add", "seed")), text=flips.text(_WANTED))
        flips.change(change, question)
    story.play(query)
    story.play(question)


def flip_room(story: Story) -> None:
    """The room for one write comes and goes."""
    flips, random, world = _Flips(story), story.random, story.world
    world.model.limits[flips.layer] = 160
    flips.stock(4)
    story.play(flips.call("add", text=flips.text(_WANTED)))
    op, size = random.choice(("add", "add", "seed", "replace", "consolidate")), random.randrange(20, 40)
    match = "" if op in ("add", "seed") else _WANTED
    question = flips.call(op, match, flips.text(_WANTED).ljust(size, "."))
    for _ in range(5):
        needed = size - (len(flips.held(_WANTED)[0]) if match else 0)
        spare, others = world.room(flips.layer) - needed, flips.held(_OTHER)
        if not others or needed <= 0:
            break
        if spare >= 0:
            how = random.choice(("add", "seed", "replace", "consolidate"))
            taken = "" if how in ("add", "seed") else others[0]
            flips.change(
                flips.call(how, taken, flips.text(_OTHER).ljust(len(taken) + spare + 1, ".")), question
            )
        else:
            longest = max(others, key=len)
            story.play(
                flips.call(random.choice(("remove", "replace", "consolidate")), longest, flips.text(_OTHER))
            )
        fits = world.room(flips.layer) >= needed
        story.play(mishaps.denied(world, question) if fits and world.chance(0.4) else question)

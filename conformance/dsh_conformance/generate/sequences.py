"""Call sequences from a seed. The same seed, number and capabilities give the same case."""

from __future__ import annotations

from collections.abc import Collection
from random import Random

from dsh_conformance.generate import moves
from dsh_conformance.generate.world import World
from dsh_conformance.oracle.simulation import simulate
from dsh_conformance.vocabulary import WRITES, Call, Case, Json, Layer, budgets_of, calls_during

_ROUND = 60
"""Each run of this many sequences has one of every long kind."""


def sequence(seed: int, number: int, capabilities: Collection[str]) -> Case:
    random = Random(f"sequence {seed} {number}")
    long_kind = _LONG_KINDS.get(number % _ROUND)
    world = World(random, tight=long_kind is None and random.random() < 0.45)
    budgets = {"budgets": budgets_of(world.model.limits)} if world.tight else {}
    story = _Story(world, capabilities)
    (long_kind or _Story.ordinary)(story)
    return {"id": f"sequence/{seed}-{number}", **budgets, "calls": story.calls}


class _Story:
    def __init__(self, world: World, capabilities: Collection[str]) -> None:
        self.world, self.random, self.capabilities = world, world.random, capabilities
        self.calls: list[Call] = []
        self._writes: list[Call] = []
        # Leaving some moves out of each sequence lets the others go deeper.
        self._weights = [self.random.choice((0, 1, 1, 2)) * weight + 0.05 for weight in (2, 1, 3, 1.5, 2, 3)]
        self._refusals = self.random.choice((0.05, 0.15, 0.3))
        self._rivalry = self.random.choice((0, 0.1, 0.35)) if "interleaving" in capabilities else 0

    def ordinary(self) -> None:
        # The runner's reads can hide a fault, by flushing a buffer or refreshing a cache.
        watched = self.random.choice((1, 1, 1, 1, 0.1))
        self._wander(self.random.randint(12, 30), watched)

    def long_history(self) -> None:
        write, named = self._place()
        self._play({"op": "add", "input": {**named, "text": "draft 0", "tags": ["kept"]}, "write": write}, 1)
        for version in range(1, self.random.choice((130, 270))):
            given = {**named, "match": "draft", "text": f"draft {version}"}
            self._play({"op": "replace", "input": given, "write": write}, 0.01)
        self._wander(6, 0.3)

    def often_recalled(self) -> None:
        write, named = self._place()
        items = [{**named, "text": f"{name} recalled"} for name in ("often", "seldom", "never")]
        self._play({"op": "seed", "input": items, "write": write}, 1)
        for count in range(self.random.choice((140, 300))):
            given = (
                {"text": "seldom" if count % 13 == 0 else "often"}
                if count % 35
                else {"text": "recalled", "limit": 2}
            )
            self._play({"op": "query", "input": given, "options": {"sessionId": "s-0"}}, 0)
        self._wander(6, 0.3)

    def crowded(self) -> None:
        for batch in range(self.random.choice((1, 3))):
            write, named = self._place()
            size = self.random.choice((70, 110, 130)) * (1 if batch else 2)
            items = [
                {**named, "text": f"{self.world.word()} n{batch}{number:03d}x"} for number in range(size)
            ]
            self._play({"op": "seed", "input": items, "write": write}, 0)
        self._wander(14, 0.15)

    def marathon(self) -> None:
        self._wander(160, 0.05)

    def _place(self) -> tuple[Json, Json]:
        track, scope = self.random.choice(self.world.layers)
        return self.world.writers[0], {"track": track, "scope": scope}

    def _wander(self, steps: int, watched: float) -> None:
        for _ in range(steps):
            self._play(self._next_call(), watched)

    def _next_call(self) -> Call:
        world, draw = self.world, self.random.random()
        if draw < 0.06:
            return self._interlude()
        if draw < 0.14 and self._writes:
            # A retry, perhaps by someone else, meets whatever the first attempt left behind.
            again = self.random.choice(self._writes[-2:])
            return self._gated(
                {**again, "write": self.random.choice(world.writers)} if world.chance(0.3) else again
            )
        write, layer = self.random.choice(world.writers), self.random.choice(world.layers)
        call = self._move(write, layer)
        if call["op"] not in WRITES:
            return call
        self._writes.append(call)
        return moves.spoiled(world, call) if world.chance(0.05) else self._gated(call)

    def _move(self, write: Json, layer: Layer) -> Call:
        world = self.world
        if len(world.visible(write, layer)) < 2 and world.room(layer) > 10 and world.chance(0.7):
            return self.random.choice((moves.add, moves.add, moves.seed))(world, write, layer)
        return self.random.choices((*moves.WRITE_MOVES, moves.query), self._weights)[0](world, write, layer)

    def _gated(self, call: Call) -> Call:
        if self.world.chance(self._refusals):
            return {**call, "gate": moves.refusing_gate(self.world)}
        return moves.interleaved(self.world, call) if self.world.chance(self._rivalry) else call

    def _interlude(self) -> Call:
        choices: list[Call] = [
            {"op": "sleep", "ms": 2},
            {"op": "auditList", "limit": self.random.randint(1, 6)},
        ]
        if "persistence" in self.capabilities:
            choices.append({"op": "reopen"})
        if "envelope" in self.capabilities:
            choices.append({"op": "exportEnvelope"})
        return self.random.choice(choices)

    def _play(self, call: Call, watched: float) -> None:
        for each in (*calls_during(call), call):
            if each["op"] in WRITES:
                simulate(self.world.model, each)
        can_go_unwatched = call["op"] in WRITES or call["op"] == "query"
        self.calls.append(
            {**call, "watch": False} if can_go_unwatched and not self.world.chance(watched) else call
        )


_LONG_KINDS = {7: _Story.long_history, 22: _Story.often_recalled, 37: _Story.crowded, 52: _Story.marathon}

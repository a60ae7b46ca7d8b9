"""Builds one sequence call by call, keeping the model in step."""

from __future__ import annotations

from collections.abc import Callable, Collection

from dsh_conformance.generate import extras, mishaps, moves
from dsh_conformance.generate.moves import Aim, Intent
from dsh_conformance.generate.world import World
from dsh_conformance.oracle.simulation import simulate, would_be_asked
from dsh_conformance.vocabulary import WRITES
from dsh_fixtures.cases import Call, calls_during

Move = Callable[[World, Aim], Call]
Mishap = Callable[[World, Call], Call]
_INTENTS: tuple[Intent, ...] = ("success", "no hit", "several hits", "overflow")
_ROOM_FOR_A_TEXT = 12


class Story:
    def __init__(self, world: World, capabilities: Collection[str]) -> None:
        self.world, self.random, self.capabilities = world, world.random, capabilities
        self.calls: list[Call] = []
        self.watched = 1.0
        """The share of calls that the runner follows with its reads."""
        self._writes: list[Call] = []
        # Leaving some moves out of each sequence lets the others go deeper.
        self._weights = [self.random.choice((0.1, 1, 1, 2)) * weight for weight in (1.5, 1, 3.5, 1.5, 2, 3)]
        self._misfortune = self.random.choice((0.08, 0.2, 0.3))
        self._rivalry = self.random.choice((0, 0.1, 0.3)) if "interleaving" in capabilities else 0

    def play(self, call: Call) -> None:
        if would_be_asked(self.world.model, call):
            for nested in calls_during(call):
                simulate(self.world.model, nested)
        simulate(self.world.model, call)
        can_go_unwatched = call["op"] in WRITES or call["op"] == "query"
        self.calls.append(
            {**call, "watch": False} if can_go_unwatched and not self.world.chance(self.watched) else call
        )

    def anywhere(self) -> Aim:
        return Aim(self.random.choice(self.world.writers), self.random.choice(self.world.layers))

    def prepared(self, move: Move, aim: Aim) -> Call:
        """The move's call, after whatever it takes to give it targets or room."""
        world = self.world
        if move in moves.INSERTS:
            if (
                world.room(aim.layer) < _ROOM_FOR_A_TEXT
                and aim.intent == "success"
                and world.visible(aim.write, aim.layer)
            ):
                self.play(moves.remove(world, aim))
        elif len(world.visible(aim.write, aim.layer)) < 2 and world.room(aim.layer) > 0:
            self.play(
                self.random.choice((moves.add, moves.seed, moves.seed))(world, aim._replace(intent="success"))
            )
        return move(world, aim)

    def wander(self, steps: int) -> None:
        until = len(self.calls) + steps
        while len(self.calls) < until:
            if not self.perhaps(0.05, extras.interludes(self.capabilities)):
                self.play(self._next_call())

    def perhaps(self, probability: float, choices: list[extras.Extra]) -> bool:
        if not choices or not self.world.chance(probability):
            return False
        for call in self.random.choice(choices)(self.world, self.anywhere()):
            self.play(call)
        return True

    def _next_call(self) -> Call:
        world, random = self.world, self.random
        if self._writes and world.chance(0.07):
            # A retry, perhaps by someone else, meets whatever the first attempt left behind.
            call = random.choice(self._writes[-2:])
            call = {**call, "write": random.choice(world.writers)} if world.chance(0.3) else call
        else:
            aim = self.anywhere()._replace(intent=random.choices(_INTENTS, (70, 16, 6, 12))[0])
            call = self.prepared(random.choices(moves.MOVES, self._weights)[0], aim)
        if call["op"] not in WRITES:
            return call
        self._writes.append(call)
        if world.chance(self._misfortune):
            return random.choices(mishaps.MISHAPS, (10, 3, 2, 4, 1))[0](world, call)
        return mishaps.contested(world, call) if world.chance(self._rivalry) else call

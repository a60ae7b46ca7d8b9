"""Builds one sequence call by call, keeping the model in step."""

from collections.abc import Collection

from dsh_conformance.calls import unwatched
from dsh_conformance.generate.sequences import failures, operations, optional_calls
from dsh_conformance.generate.sequences.operations import Aim, Intent, Operation
from dsh_conformance.generate.sequences.state import State
from dsh_conformance.oracle.simulation import simulate, would_be_asked
from dsh_conformance.vocabulary import WRITES
from dsh_fixtures.cases import Call, calls_during

_INTENTS: dict[Intent, float] = {"success": 70, "no hit": 16, "several hits": 6, "overflow": 12}
_ROOM_FOR_A_TEXT = 12


class Builder:
    def __init__(self, state: State, capabilities: Collection[str]) -> None:
        self.state, self.random, self.capabilities = state, state.random, capabilities
        self.calls: list[Call] = []
        self.watch_chance = 1.0
        """How likely the runner is to follow a call with its reads."""
        self._writes: list[Call] = []
        # Each sequence nearly leaves out some operations, so that the others go deeper.
        self._operations = {
            operation: self.random.choice((0.1, 1, 1, 2)) * weight
            for operation, weight in operations.ALL.items()
        }
        self._failure_chance = self.random.choice((0.08, 0.2, 0.3))
        self._interleave_chance = self.random.choice((0, 0.1, 0.3)) if "interleaving" in capabilities else 0

    def append(self, call: Call) -> None:
        if would_be_asked(self.state.model, call):
            for nested in calls_during(call):
                simulate(self.state.model, nested)
        simulate(self.state.model, call)
        if (call["op"] in WRITES or call["op"] == "query") and not self.state.chance(self.watch_chance):
            call = unwatched(call)
        self.calls.append(call)

    def append_random(self, count: int) -> None:
        until = len(self.calls) + count
        while len(self.calls) < until:
            if not self.maybe_append(0.05, optional_calls.IN_BETWEEN):
                self.append(self._random_call())

    def maybe_append(self, chance: float, choices: optional_calls.Choices) -> bool:
        """By chance, append one of the choices that the capabilities allow. Tell whether that happened."""
        allowed = [make for needs, make in choices if needs.issubset(self.capabilities)]
        if not allowed or not self.state.chance(chance):
            return False
        for call in self.random.choice(allowed)(self.state, self.random_aim()):
            self.append(call)
        return True

    def random_aim(self) -> Aim:
        return Aim(self.random.choice(self.state.writers), self.random.choice(self.state.layers))

    def prepare(self, operation: Operation, aim: Aim) -> Call:
        """Append a call to give the operation room or targets, if it lacks them, and return its own call."""
        state = self.state
        room = state.room(aim.layer)
        if operation in operations.INSERTS:
            if room < _ROOM_FOR_A_TEXT and aim.intent == "success" and state.visible(aim.write, aim.layer):
                self.append(operations.remove(state, aim))
        elif room > 0 and len(state.visible(aim.write, aim.layer)) < 2:
            insert = self.random.choice((operations.add, operations.seed, operations.seed))
            self.append(insert(state, aim._replace(intent="success")))
        return operation(state, aim)

    def _random_call(self) -> Call:
        state, random = self.state, self.random
        if self._writes and state.chance(0.07):
            # A retry, perhaps by another writer, meets whatever the first attempt left behind.
            call = random.choice(self._writes[-2:])
            if state.chance(0.3):
                call = {**call, "write": random.choice(state.writers)}
        else:
            aim = self.random_aim()._replace(intent=state.weighted(_INTENTS))
            call = self.prepare(state.weighted(self._operations), aim)
        if call["op"] not in WRITES:
            return call
        self._writes.append(call)
        if state.chance(self._failure_chance):
            return state.weighted(failures.ALL)(state, call)
        return failures.interleaved(state, call) if state.chance(self._interleave_chance) else call

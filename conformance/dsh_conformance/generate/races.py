"""Cases whose calls start at the same time and are bound to conflict.

The texts are plain and every writer sees every entry, so that a case fails for its race and nothing else.
"""

from collections.abc import Callable, Collection
from itertools import count
from random import Random

from dsh_conformance import calls
from dsh_conformance.vocabulary import CORE_WRITES, DENIALS, LAYERS, ROOMY_LIMIT, Json, Layer, budgets_of
from dsh_fixtures.cases import Call, Case, CoreWrite

_SIZE = 10
"""The length of every text that is not made to grow."""
_GROWING: tuple[CoreWrite, ...] = ("add", "add", "seed", "replace", "consolidate")
_MATCHING: tuple[CoreWrite, ...] = ("replace", "replace", "remove", "consolidate")


class _Race:
    def __init__(self, random: Random, layer: Layer, serials: count[int]) -> None:
        self.random, self.layer, self._serials = random, layer, serials
        self.limit = ROOMY_LIMIT
        self.stored: list[str] = []

    def text(self, size: int = _SIZE, lead: str = "") -> str:
        """A text that is part of no other."""
        return f"{lead}note {next(self._serials):03d}.".ljust(size, "x")

    def target(self) -> str:
        self.stored.append(self.text())
        return self.stored[-1]

    def writer(self) -> Json:
        """A session of its own, by which the harness knows whose gate is being asked."""
        return calls.session(f"s-{next(self._serials)}", "/work/race")

    def write(self, op: CoreWrite, matches: list[str], text: str) -> Call:
        return calls.core_write(op, self.layer, matches, [text], self.writer())

    def on_own_target(self, op: CoreWrite, growth: int = 0) -> Call:
        matches = [self.target() for _ in range({"replace": 1, "remove": 1, "consolidate": 2}.get(op, 0))]
        return self.write(op, matches, self.text(max(_SIZE, len(matches) * _SIZE + growth)))

    def setting_up(self) -> Call:
        texts = self.stored or [self.target()]
        return calls.seed([calls.entry_input(self.layer, text) for text in texts], self.writer())


def _last_room(race: _Race, size: int) -> list[Call]:
    """Each write fits by itself, and not all of them do."""
    ops = (
        [race.random.choice(_GROWING)] * size
        if race.random.random() < 0.6
        else race.random.choices(_GROWING, k=size)
    )
    writes = [race.on_own_target(op, growth=_SIZE) for op in ops]
    race.limit = len(race.stored or [race.target()]) * _SIZE + race.random.randrange(1, size) * _SIZE + 5
    return writes


def _one_target(race: _Race, size: int) -> list[Call]:
    random, target = race.random, race.target()
    ops = [random.choice(_MATCHING)] * size if random.random() < 0.5 else random.choices(_MATCHING, k=size)
    # If each new text still holds the match, every write succeeds, and each has to build on the last.
    lead = f"{target} " if random.random() < 0.3 else ""
    return [
        race.write(
            op,
            random.sample([target, race.target()], 2) if op == "consolidate" else [target],
            race.text(lead=lead),
        )
        for op in ops
    ]


def _own_targets(race: _Race, size: int) -> list[Call]:
    return [race.on_own_target(op) for op in race.random.choices(CORE_WRITES, k=size)]


def _other_layers(race: _Race, size: int) -> list[Call]:
    return [calls.add(race.random.choice(LAYERS), race.text(), race.writer()) for _ in range(size)]


def _equal_payloads(race: _Race, size: int) -> list[Call]:
    first, is_one_session = (
        race.on_own_target(race.random.choice(("add", *CORE_WRITES))),
        race.random.random() < 0.5,
    )
    return [
        first.copy() if is_one_session else {**first, "write": race.writer()} for _ in range(min(size, 4))
    ]


def _reads_among_writes(race: _Race, size: int) -> list[Call]:
    random = race.random
    writes = random.choice((_own_targets, _one_target))(race, random.randrange(size))
    query = calls.query({"text": "note", "limit": 100})
    reads: list[Call] = [query, query, query, {"op": "listEntries"}, {"op": "budgets"}]
    mixed = writes + [read.copy() for read in random.choices(reads, k=size - len(writes))]
    return random.sample(mixed, size)


_KINDS: list[Callable[[_Race, int], list[Call]]] = [
    *(_last_room, _one_target, _own_targets, _reads_among_writes),
    *(_last_room, _one_target, _equal_payloads, _other_layers),
    _reads_among_writes,
]


def race_case(seed: int, number: int, capabilities: Collection[str]) -> Case:
    random = Random(f"race {seed} {number}")
    race, kind = _Race(random, random.choice(LAYERS), count()), _KINDS[number % len(_KINDS)]
    together = kind(race, random.choice((2, 2, 2, 3, 3, 4, 6, 8)))
    writes = [call for call in together if "write" in call]
    if writes and (kind is _equal_payloads or random.random() < 0.35):
        denial = random.choice(DENIALS)
        for call in random.sample(writes, random.randint(1, max(1, len(writes) // 2))):
            call["gate"] = {"outcome": denial}
    step = calls.together(
        together, random.sample(range(len(together)), len(together)) if random.random() < 0.35 else None
    )
    # What the race left behind, in a lock or in a file, shows in the next call.
    reopens = "persistence" in capabilities and random.random() < 0.5
    last: Call = {"op": "reopen"} if reopens else race.write("add", [], "end")
    limits = {**dict.fromkeys(LAYERS, ROOMY_LIMIT), race.layer: race.limit}
    return {
        "id": f"race/{seed}-{number}",
        "budgets": budgets_of(limits),
        "calls": [race.setting_up(), step, last],
    }


def two_writers_case(seed: int, number: int) -> Case:
    """One race in each layer, between two providers on one store."""
    random, serials = Random(f"two writers {seed} {number}"), count()
    races = [_Race(random, layer, serials) for layer in LAYERS]
    kind = (_last_room, _one_target, _own_targets)[number % 3]
    steps = [
        calls.together([first, {**second, "handle": 1}])
        for first, second in (kind(race, 2) for race in races)
    ]
    return {
        "id": f"two-writers/{seed}-{number}",
        "budgets": budgets_of({race.layer: race.limit for race in races}),
        "calls": [*(race.setting_up() for race in races), *steps],
    }

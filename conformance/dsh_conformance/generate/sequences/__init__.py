"""Call sequences, steered by the oracle's model. A seed, a number and the capabilities decide the case.

Any change to the order of random draws in this package changes the cases that a seed gives.
"""

from collections.abc import Callable, Collection
from functools import partial
from random import Random
from typing import NamedTuple

from dsh_conformance.generate.sequences import long_runs, mixed, retries
from dsh_conformance.generate.sequences.builder import Builder
from dsh_conformance.generate.sequences.state import State
from dsh_conformance.vocabulary import budgets_of
from dsh_fixtures.cases import Case


class _Kind(NamedTuple):
    build: Callable[[Builder], None]
    tight_chance: float
    """How likely the limits are to be small."""


# Each rare kind comes once in this many sequences, at the position given.
_CYCLE = 76
_RARE_KINDS = {
    7: _Kind(long_runs.many_versions, 0),
    21: _Kind(long_runs.many_queries, 0),
    29: _Kind(mixed.nul_characters, 0),
    37: _Kind(long_runs.many_entries, 0),
    51: _Kind(long_runs.many_calls, 0),
    59: _Kind(long_runs.many_calls, 1),
    67: _Kind(mixed.two_writers, 0.5),
    73: _Kind(mixed.nul_characters, 0),
}


def sequence(seed: int, number: int, capabilities: Collection[str]) -> Case:
    random, kind = Random(f"sequence {seed} {number}"), _kind(number)
    state = State(random, tight=random.random() < kind.tight_chance)
    builder = Builder(state, capabilities)
    kind.build(builder)
    name = f"sequence/{seed}-{number}"
    if state.tight:
        return {"id": name, "budgets": budgets_of(state.model.limits), "calls": builder.calls}
    return {"id": name, "calls": builder.calls}


def _kind(number: int) -> _Kind:
    if number % 4 == 0:
        write = mixed.FAILED_WRITES[number // 4 % len(mixed.FAILED_WRITES)]
        return _Kind(partial(mixed.after_a_failure, write), 1 if write.intent == "overflow" else 0.4)
    if number % 4 == 2:
        return _Kind(retries.changing_room, 1) if number % 12 == 2 else _Kind(retries.changing_hits, 0)
    return _RARE_KINDS.get(number % _CYCLE, _Kind(mixed.ordinary, 0.4))

"""Short sequences that mix all the operations."""

from typing import NamedTuple

from dsh_conformance import calls
from dsh_conformance.generate.nul_characters import with_nul
from dsh_conformance.generate.sequences import failures, operations, optional_calls
from dsh_conformance.generate.sequences.builder import Builder
from dsh_conformance.generate.sequences.failures import Failure
from dsh_conformance.generate.sequences.operations import INSERTS, WRITES, Intent, Operation


class FailedWrite(NamedTuple):
    operation: Operation
    intent: Intent = "success"
    failure: Failure | None = None


FAILED_WRITES = (
    *(FailedWrite(write, failure=each) for write in WRITES for each in (*failures.ALL, failures.interleaved)),
    *(FailedWrite(write, "no hit") for write in WRITES if write not in INSERTS),
    *(FailedWrite(write, "several hits") for write in WRITES if write not in INSERTS),
    *(FailedWrite(write, "overflow") for write in WRITES if write is not operations.remove),
)
"""Each write, with each way in which it can go wrong."""


def ordinary(builder: Builder) -> None:
    # The runner's reads can hide a fault, by flushing a buffer or refreshing a cache.
    builder.watch_chance = builder.random.choice((1, 1, 1, 0.1))
    builder.maybe_append(0.2, optional_calls.AT_THE_START)
    builder.append_random(builder.random.randint(12, 28))
    builder.maybe_append(0.15, optional_calls.AT_THE_END)


def two_writers(builder: Builder) -> None:
    if "persistence" not in builder.capabilities:
        ordinary(builder)
        return
    for operation in builder.random.choices(WRITES, k=20):
        call = builder.prepare(operation, builder.random_aim())
        builder.append({**call, "handle": builder.random.randrange(2)})


def nul_characters(builder: Builder) -> None:
    """Each operation is given NUL, first among ordinary entries and then to find an entry that holds it."""
    state, random = builder.state, builder.random
    builder.append_random(6)
    for operation in random.sample(list(operations.ALL), len(operations.ALL)):
        builder.append(with_nul(builder.prepare(operation, builder.random_aim()), random))
    write, layer, _ = builder.random_aim()
    text = f"{state.word()}\0{state.word()}"
    builder.append(calls.add(layer, text, write))
    builder.append(calls.query({"text": text}))
    builder.append(calls.remove(layer, text, write))
    builder.append_random(6)


def after_a_failure(write: FailedWrite, builder: Builder) -> None:
    """One write goes wrong, and then every operation is tried on whatever it left behind."""
    state, random, aim, failure = builder.state, builder.random, builder.random_aim(), write.failure
    state.tag_chance = 0.9
    builder.append(operations.seed(state, builder.random_aim()._replace(layer=aim.layer)))
    call = builder.prepare(write.operation, aim._replace(intent=write.intent))
    if failure is failures.interleaved and "interleaving" not in builder.capabilities:
        failure = failures.denied
    builder.append(failure(state, call) if failure else call)
    builder.maybe_append(0.2, optional_calls.IN_BETWEEN)
    if state.chance(0.4):
        builder.append(call)
    for operation in random.sample((*operations.ALL, write.operation), len(operations.ALL) + 1):
        builder.append(builder.prepare(operation, aim if state.chance(0.7) else builder.random_aim()))
    builder.append(failures.denied(state, builder.prepare(random.choice(WRITES), aim)))

"""Cases that crash a store, fill its disk or make it large."""

from collections.abc import Collection, Iterator

from dsh_conformance.generate.storage.interruptions import crash_case, full_disk_cases, long_crash_case
from dsh_fixtures.cases import Case


def interrupted_cases(seed: int, rounds: int, capabilities: Collection[str]) -> Iterator[Case]:
    """The caller leaves out those that need a facility which the store lacks."""
    for number in range(rounds):
        yield from full_disk_cases(seed, number, capabilities)
        yield crash_case(seed, number, capabilities)
    yield long_crash_case()

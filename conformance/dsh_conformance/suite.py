"""The parts that make up a run. Each is one pytest item: a written case, or a batch of generated ones."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from dsh_conformance import calls
from dsh_conformance.errors import CannotRun
from dsh_conformance.generate.fuzz import FAMILIES, Fuzzer
from dsh_conformance.generate.races import race_case, two_writers_case
from dsh_conformance.generate.sequences import sequence
from dsh_conformance.generate.storage import interrupted_cases
from dsh_conformance.generate.storage.kills import kill_case
from dsh_conformance.generate.storage.large import large_cases
from dsh_conformance.options import STANDARD_SEQUENCES, Options
from dsh_conformance.oracle.rules.documents import CLAUSES_BY_LABEL
from dsh_conformance.runner.needs import needs
from dsh_conformance.vocabulary import Json
from dsh_fixtures import corpus
from dsh_fixtures.cases import Call, Case
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES
from dsh_reports.model import Origin

_SEQUENCES_PER_PART = 20
_TIME_SLICES = 50
_KILLS = {"standard": 10, "deep": 200}
_KILLS_PER_PART = 10
_STORAGE_ROUNDS = {"standard": 1, "deep": 5}
_RACES = 120
_TWO_WRITER_RACES = 12
_RACE_SCALE = {"standard": 1, "deep": 10}
_FUZZ_SCALE = {"standard": 1, "deep": 3}
_CALLS = {"sequence": 80, "race": 25, "two-writers": 25, "kill": 300, "storage": 1000}
_CALLS_PER_SECOND = 3000
_WRITE = calls.session("s-document", "/work/one", "a")


@dataclass(frozen=True)
class Part:
    id: str
    origin: Origin
    cases: Callable[[], Iterable[Case]]
    clauses: Collection[ClauseId] = ()
    """The clauses that it is aimed at."""
    size: int = 1
    """About how many cases it has."""
    calls_each: int = 14
    """About how many calls each is worth. With `size`, this gives the time that a run has left."""


def written_cases() -> list[Case]:
    return corpus.scenarios() + [case for document in corpus.documents() for case in _carrying(document)]


def _carrying(document: Json) -> Iterator[Case]:
    """The cases that take a document to a store."""
    name, value = document["id"], document["document"]
    call: Call = {"op": "validate", "kind": document["kind"], "input": value}
    clause = CLAUSES_BY_LABEL.get(document["label"])
    yield {"id": f"{name}/validate", "clauses": [clause] if clause else [], "calls": [call]}
    if document["kind"] == "entryInput":
        writes = [calls.write_call("add", value, _WRITE), calls.seed([value], _WRITE)]
        yield {"id": f"{name}/add-and-seed", "calls": writes}


def user_cases(paths: Iterable[Path]) -> list[Case]:
    cases: dict[str, Case] = {}
    for path in paths:
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not files:
            raise CannotRun(f"{path} holds no .json case file")
        for file in files:
            prefix = file.relative_to(path if path.is_dir() else path.parent).with_suffix("").as_posix()
            for case in corpus.read_cases(file):
                name = f"user/{prefix}/{case['id']}"
                if name in cases:
                    raise CannotRun(f"{file}: a second case has the id {name}")
                cases[name] = {**case, "id": name}
    return list(cases.values())


class Suite:
    def __init__(
        self, options: Options, own_cases: list[Case], capabilities: Collection[str], workers: int = 1
    ) -> None:
        self._options, self._capabilities, self._workers = options, frozenset(capabilities), workers
        self._fuzzers: dict[str, Fuzzer] = {}
        written: list[tuple[Origin, Case]] = [("written", case) for case in written_cases()]
        written += [("user", case) for case in own_cases]
        self.written_ids = [case["id"] for _, case in written]
        self.parts = [
            Part(case["id"], origin, partial(iter, [case]), case.get("clauses", ()))
            for origin, case in written
            if needs(case) <= self._capabilities
        ]
        if options.profile != "quick":
            # Large cases come early, so that other jobs have work while they last. Fuzzed cases come late,
            # so that they are ready by the time they are wanted.
            self.parts += [
                *self._storage(large_cases(self._capabilities)),
                *self._sequences(),
                *self._races(),
                *self._fuzzed(),
                *self._storage(
                    interrupted_cases(options.seed, _STORAGE_ROUNDS[options.profile], self._capabilities)
                ),
                *self._kills(),
            ]

    def prepare(self, parts: Iterable[Part]) -> None:
        """Start generating what these parts will need."""
        wanted = [part.id.removeprefix("fuzz/") for part in parts if part.id.startswith("fuzz/")]
        if families := [family for family in wanted if family not in self._fuzzers]:
            fuzzer = Fuzzer(self._options.seed, families, _FUZZ_SCALE[self._options.profile])
            self._fuzzers.update(dict.fromkeys(families, fuzzer))

    def close(self) -> None:
        for fuzzer in set(self._fuzzers.values()):
            fuzzer.close()

    def _fuzzed(self) -> Iterator[Part]:
        def cases(family: str) -> list[Case]:
            return self._fuzzers[family].cases(family)

        for family, capability in FAMILIES.items():
            if capability in self._capabilities:
                yield Part(f"fuzz/{family}", "generated", partial(cases, family), size=25)

    def _sequences(self) -> Iterator[Part]:
        if "core" not in self._capabilities:
            return
        make = partial(sequence, self._options.seed, capabilities=self._capabilities)
        if (total := self._options.sequence_count) is not None:
            yield from _numbered("sequence", make, total, _SEQUENCES_PER_PART)
            return
        seconds = self._options.seconds * self._workers / _TIME_SLICES
        for number in range(_TIME_SLICES):
            cases = partial(_for_a_time, make, number, seconds)
            size, calls_each = 1, round(seconds * _CALLS_PER_SECOND)
            yield Part(f"sequence/slice-{number + 1}", "generated", cases, (), size, calls_each)

    def _races(self) -> Iterator[Part]:
        seed, scale = self._options.seed, _RACE_SCALE[self._options.profile]
        if {"core", "concurrency"} <= self._capabilities:
            make = partial(race_case, seed, capabilities=self._capabilities)
            yield from _numbered("race", make, _RACES * scale, _SEQUENCES_PER_PART, "concurrency")
        if {"core", "persistence", "together"} <= self._capabilities:
            make = partial(two_writers_case, seed)
            yield from _numbered(
                "two-writers", make, _TWO_WRITER_RACES * scale, _SEQUENCES_PER_PART, "persistence"
            )

    def _storage(self, cases: Iterable[Case]) -> Iterator[Part]:
        for case in cases:
            if (needed := needs(case)) <= self._capabilities:
                facilities = {"restart", "file-limit"} & needed
                aims = [clause.id for clause in CLAUSES.values() if facilities.intersection(clause.needs)]
                yield Part(case["id"], "generated", partial(iter, [case]), aims, calls_each=_CALLS["storage"])

    def _kills(self) -> Iterator[Part]:
        # Copies of the files show far more than a few kills can, and the crash case ends in a real one.
        is_covered = "images" in self._capabilities and self._options.profile == "standard"
        if {"core", "persistence", "restart"} <= self._capabilities and not is_covered:
            make = partial(kill_case, self._options.seed)
            yield from _numbered(
                "kill", make, _KILLS[self._options.profile], _KILLS_PER_PART, "persistence", "restart"
            )


def _numbered(
    name: str, make: Callable[[int], Case], total: int, per_part: int, *needed: str
) -> Iterator[Part]:
    """The parts are aimed at the clauses that depend on timing and need just what is `needed`."""
    clauses = [clause.id for clause in CLAUSES.values() if clause.by_chance and clause.needs == needed]
    for start in range(0, total, per_part):
        numbers = range(start, min(start + per_part, total))
        cases = partial(map, make, numbers)
        yield Part(
            f"{name}/{numbers[0]}-to-{numbers[-1]}", "generated", cases, clauses, len(numbers), _CALLS[name]
        )


def _for_a_time(make: Callable[[int], Case], slice_number: int, seconds: float) -> Iterator[Case]:
    """Slices take turns at runs of numbers, so together they begin with the sequences of a standard run."""
    deadline = time.monotonic() + seconds
    run = STANDARD_SEQUENCES // _TIME_SLICES
    for turn in count(slice_number, _TIME_SLICES):
        yield from map(make, range(turn * run, (turn + 1) * run))
        if time.monotonic() > deadline:
            return

"""The protocol's names and numbers, shared by the runner, the generators and the oracle."""

from collections.abc import Mapping
from typing import Any, TypedDict

from dsh_fixtures.cases import Budgets, CoreWrite

Json = dict[str, Any]
WireCall = Mapping[str, Any]
"""A call as a harness gets it."""
Entry = Json
"""As a store returned it, so nothing is known of its fields until they are checked."""
Layer = tuple[str, str]


class Reply(TypedDict, total=False):
    """The wire's wrapping of what a store did. It has one of the first three members."""

    result: Any
    error: Json
    skipped: bool
    approvals: list[Json]
    javascript: str
    prose: bool
    log: list[Json]


TRACKS = ("user", "agent")
SCOPES = ("user-global", "workspace")
LAYERS: tuple[Layer, ...] = tuple((track, scope) for track in TRACKS for scope in SCOPES)
BUDGET_FIELD = {"user-global": "userGlobal", "workspace": "workspace"}

CORE_WRITES: tuple[CoreWrite, ...] = ("add", "replace", "remove", "consolidate", "seed")
WRITES = frozenset({*CORE_WRITES, "importEnvelope"})
READS = ("query", "listEntries", "budgets", "auditList")
ALLOWED = "allowed-once"
DENIALS = ("rejected", "cancelled", "unavailable")

ENVELOPE_LABELS = {"plugin": "dsh-memento", "schema": "memory-export-v1"}

MAX_TAGS = 16
MAX_TAG_LENGTH = 32
MAX_MATCHES = 20
MAX_PAGE = 1000
MAX_IMPORT = 1000
ROOMY_LIMIT = 100_000
"""Each layer's limit in a case that sets none."""


def named(layer: Layer) -> Json:
    return {"track": layer[0], "scope": layer[1]}


def budgets_of(limits: dict[Layer, int]) -> Budgets:
    return {track: {BUDGET_FIELD[scope]: limits[track, scope] for scope in SCOPES} for track in TRACKS}


def limits_of(budgets: Budgets) -> dict[Layer, int]:
    return {(track, scope): budgets[track][BUDGET_FIELD[scope]] for track, scope in LAYERS}


DATA_ELSEWHERE = "data-elsewhere"
"""Among a store's claims, it says that the data was seen to outlive the store's files."""

"""A validator for the protocol's five kinds of document: the schema's rules, then those of the prose."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from dsh_conformance.reference.errors import require
from dsh_conformance.reference.inputs import LAYERS, SCOPES, TRACKS, is_integer, read_layer, read_tags

Rule = Callable[[Any], object]
"""A rule returns something false, or raises INVALID_INPUT, when a value is not allowed."""

ENVELOPE_LABELS = {"plugin": "dsh-memento", "schema": "memory-export-v1"}
MAX_ENVELOPE_ENTRIES = 1000
ERROR_CODES = (
    "ADAPTER_NOT_FOUND",
    "ADAPTER_PAYLOAD",
    "AMBIGUOUS_MATCH",
    "BUDGET_EXCEEDED",
    "ENTRY_NOT_FOUND",
    "INVALID_INPUT",
    "PROPOSAL_NOT_FOUND",
    "STORE_CORRUPT",
    "STORE_UNSUPPORTED_VERSION",
    "WRITE_DENIED",
    "WRITE_REQUIRES_AGENT",
)
UUID_V4 = r"(?ai)[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
DATE_TIME = rf"(?ai)(\d\d\d\d-\d\d-\d\d)T{CLOCK}:(?:[0-5]\d|60)(?:\.\d+)?(?:Z|[+-]{CLOCK})"


def validate(kind: str, document: object) -> None:
    require(kind in KINDS, f"the kind must be one of {', '.join(KINDS)}")
    require(KINDS[kind](document), f"this is not a valid {kind}")


def record(required: dict[str, Rule], optional: dict[str, Rule] | None = None) -> Rule:
    """The rule for an object with these members and no others."""
    rules = required | (optional or {})

    def check(value: Any) -> bool:
        require(isinstance(value, dict), "an object is needed")
        for name in required:
            require(name in value, f"{name} is missing")
        for name, member in value.items():
            require(name in rules and rules[name](member), f"{name} is unknown or has a bad value")
        return True

    return check


def list_of(rule: Rule) -> Rule:
    return lambda value: isinstance(value, list) and all(map(rule, value))


def nullable(rule: Rule) -> Rule:
    return lambda value: value is None or rule(value)


def one_of(*choices: str) -> Rule:
    return lambda value: value in choices


def string(value: Any) -> bool:
    return isinstance(value, str)


def filled_string(value: Any) -> bool:
    return string(value) and value != ""


def count(value: Any) -> bool:
    return is_integer(value) and value >= 0


def normalized_tags(value: Any) -> bool:
    return isinstance(value, list) and read_tags(value) == value


def date_time(value: Any) -> object:
    found = re.fullmatch(DATE_TIME, value) if string(value) else None
    try:
        return found and date.fromisoformat(found[1])
    except ValueError:
        return False


LAYER = {"track": one_of(*TRACKS), "scope": one_of(*SCOPES)}
KEYS: dict[str, Rule] = {"workspaceKey": string, "agentKey": string}

entry_shape = record(
    {
        "id": lambda value: string(value) and re.fullmatch(UUID_V4, value),
        **LAYER,
        **KEYS,
        "text": filled_string,
        "source": filled_string,
        "tags": normalized_tags,
        "version": lambda value: is_integer(value) and value >= 1,
        "createdAt": count,
        "updatedAt": count,
        "lastRecalled": nullable(count),
        "recallCount": count,
        "sessionId": nullable(string),
    }
)


def entry(value: Any) -> bool:
    entry_shape(value)
    require(value["updatedAt"] >= value["createdAt"], "updatedAt is before createdAt")
    require(
        value["scope"] == "workspace" or not value["workspaceKey"], "only workspace entries have that key"
    )
    return True


envelope_shape = record(
    {
        **{name: one_of(label) for name, label in ENVELOPE_LABELS.items()},
        "exportedAt": date_time,
        "budgets": list_of(record({**LAYER, "used": count, "limit": count})),
        "entries": list_of(entry),
    }
)


def envelope(value: Any) -> bool:
    envelope_shape(value)
    ids = [item["id"].lower() for item in value["entries"]]
    require(len(ids) <= MAX_ENVELOPE_ENTRIES, f"an envelope holds at most {MAX_ENVELOPE_ENTRIES} entries")
    require(len(set(ids)) == len(ids), "two entries have one id")
    require(sorted(map(read_layer, value["budgets"])) == sorted(LAYERS), "each layer needs one budget row")
    return True


KINDS: dict[str, Rule] = {
    "entry": entry,
    "entryInput": record(
        {**LAYER, "text": filled_string}, {**KEYS, "source": string, "tags": normalized_tags}
    ),
    "exportEnvelope": envelope,
    "auditRow": record(
        {
            "seq": count,
            "ts": count,
            "action": filled_string,
            **dict.fromkeys(
                ("track", "scope", "entryId", "text", "outcome", "source", "sessionId"), nullable(string)
            ),
        }
    ),
    "error": record(
        {"code": one_of(*ERROR_CODES), "message": string},
        {
            "outcome": string,
            "usage": lambda value: isinstance(value, dict),
            "candidates": is_integer,
            "sample": list_of(string),
        },
    ),
}

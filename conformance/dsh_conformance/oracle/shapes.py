"""Holds replies to the protocol's schema, and makes what is malformed safe to judge further."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema_rs

from dsh_conformance.oracle.judgement import UNKNOWN, Judgement, LostTrack, Said, describe, show
from dsh_conformance.vocabulary import Json, Reply
from dsh_fixtures.schema import definition

_CLAUSES = {"entry": "shape.entry", "auditRow": "shape.audit-row", "budgetRow": "budget.report"}
_NAMES = {"entry": "an entry", "auditRow": "an audit row", "budgetRow": "a budget row"}
_IDENTITY = ("id", "track", "scope", "text")


@cache
def validator(kind: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(definition(kind), validate_formats=True)


@cache
def _fields(kind: str) -> tuple[str, ...]:
    return tuple(definition(kind)["properties"])


def is_integer(value: object) -> bool:
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def encodable(value: Any) -> Any:
    """The value with each lone surrogate replaced, since the validator cannot read one."""
    if isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    if isinstance(value, list):
        return [encodable(item) for item in value]
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    return value


def all_valid(kind: str, values: list[Any]) -> bool:
    try:
        return all(map(validator(kind).is_valid, values))
    except ValueError:
        return all(map(validator(kind).is_valid, encodable(values)))


def schema_errors(kind: str, value: object) -> Iterator[jsonschema_rs.ValidationError]:
    return validator(kind).iter_errors(encodable(value))


def result_of(judgement: Judgement, op: str, reply: Reply, clause: str = "shape.result") -> bool:
    """Check that a call which cannot fail did not."""
    if "result" in reply:
        return True
    judgement.fail(clause, f"{op} succeeds", describe(reply))
    return False


def records(judgement: Judgement, kind: str, values: object, what: str) -> list[Json] | None:
    """Check a list of entries or rows. None means that it is of no further use."""
    if not isinstance(values, list):
        judgement.fail("shape.result", f"{what} is a list", values)
        return None
    if all_valid(kind, values):
        if values:
            judgement.test(_CLAUSES[kind], "shape.closed")
        return values
    for value in values:
        if not isinstance(value, dict):
            judgement.fail("shape.result", f"{what} holds {_NAMES[kind]}", value)
            return None
    return [_mended(judgement, kind, value) for value in values]


def _mended(judgement: Judgement, kind: str, record: Json) -> Json:
    fields = _fields(kind)
    extra = [name for name in record if name not in fields]
    judgement.check("shape.closed", not extra, f"{_NAMES[kind]} has no further fields", extra)
    known = {name: record[name] for name in fields if name in record}
    mended = {name: record.get(name, UNKNOWN) for name in fields}
    for error in schema_errors(kind, known):
        if not error.instance_path:
            missing = ", ".join(name for name in fields if name not in record)
            judgement.fail(_CLAUSES[kind], f"{_NAMES[kind]} has all its fields", Said(f"no {missing}"))
            continue
        name, keyword = str(error.instance_path[0]), error.schema_path[-1]
        clause = "entry.id" if (name, keyword) == ("id", "pattern") else _CLAUSES[kind]
        expected = f"the {name} of {_NAMES[kind]} meets the schema's {keyword}"
        judgement.fail(clause, "a UUID v4" if clause == "entry.id" else expected, Said(show(record[name])))
        if keyword in ("type", "enum"):
            mended[name] = UNKNOWN
    if kind == "entry" and any(mended[name] is UNKNOWN for name in _IDENTITY):
        raise LostTrack
    return mended

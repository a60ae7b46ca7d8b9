"""Wire messages as bytes, and the schema that they follow."""

import json
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import jsonschema_rs

from dsh_adapters.base import Message
from dsh_fixtures import jsontext

WIRE_VERSION = 1
MAX_MESSAGE_BYTES = jsontext.MAX_BYTES
SESSION_HEADER = "Dsh-Session"
TIMEOUT_HEADER = "Dsh-Timeout"
TOO_LONG = f"is longer than the limit of {jsontext.MAX_MIB} MiB"

_QUOTED_LENGTH = 200
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)
_SCHEMA = jsontext.read(Path(__file__).with_name("wire.schema.json"))


class WireError(Exception):
    """A message breaks the wire format. The text completes the sentence "The message ..."."""


class NotAMessage(WireError):
    """The bytes are something else altogether, such as a log line or a web page."""


def encode(message: Message) -> bytes:
    return _ENCODER.encode(message).encode("ascii") + b"\n"


def decode(raw: bytes) -> Any:
    try:
        return jsontext.parse(raw)
    except jsontext.JsonError as error:
        kind = NotAMessage if isinstance(error, jsontext.NotJson) else WireError
        raise kind(f"cannot be read ({error}): {quote(raw)}") from None


def check(value: object, definition: str, place: str = "") -> None:
    """Raise WireError unless the value fits that definition of the schema. `place` names the value."""
    try:
        _validator(definition).validate(value)
    except jsonschema_rs.ValidationError as error:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
        where = (place + path).lstrip(".") or "its top level"
        raise WireError(f"has {quote(error.instance)} at {where}, and {_reason(error)}") from None
    except ValueError as error:
        # The library cannot take a lone surrogate. It never looks inside a sound input or result.
        raise WireError(f"is malformed at {place or 'its top level'}: {error}") from None


@cache
def _validator(definition: str) -> jsonschema_rs.Draft202012Validator:
    schema = {"$defs": _SCHEMA["$defs"], "$ref": f"#/$defs/{definition}"}
    return jsonschema_rs.Draft202012Validator(schema, mask="that")


def _reason(error: jsonschema_rs.ValidationError) -> str:
    if error.schema_path[-1] != "oneOf":
        return error.message
    choices = reduce(getitem, error.schema_path, _SCHEMA)
    return "that must have exactly one of " + ", ".join(quote(choice["required"][0]) for choice in choices)


def quote(value: object) -> str:
    """The start of some bytes or of a JSON value, in ASCII, for use in a message."""
    if isinstance(value, (bytes, bytearray)):
        shown = repr(bytes(value[:_QUOTED_LENGTH]))[1:]
        return shown + "..." if len(value) > _QUOTED_LENGTH else shown
    return shorten(json.dumps(value, default=repr), _QUOTED_LENGTH)


def shorten(text: str, length: int) -> str:
    """Every cut is marked with three dots. That is how the remains of a secret are found and masked."""
    return text[:length] + "..." if len(text) > length else text

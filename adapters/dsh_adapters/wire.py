"""Wire messages as bytes: strict JSON, within stated limits."""

from __future__ import annotations

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from math import isfinite
from typing import Any

from dsh_adapters.base import Message

WIRE_VERSION = 1
MAX_MESSAGE_MIB = 64
MAX_MESSAGE_BYTES = MAX_MESSAGE_MIB * 2**20
MAX_NESTING = 128
SESSION_HEADER = "Dsh-Session"
TIMEOUT_HEADER = "Dsh-Timeout"
TOO_LONG = f"is longer than the limit of {MAX_MESSAGE_MIB} MiB"

_TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"
_QUOTED_LENGTH = 200
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}:'))
_BRACES_TO_BRACKETS = bytes.maketrans(b"{}", b"[]")
_STRING = re.compile(rb'"[^"]*"')
_ESCAPE = re.compile(rb'\\[\\"]')
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)


class WireError(Exception):
    """A message breaks the wire format."""


class NotJson(WireError):
    """The bytes are not JSON at all."""


def encode(message: Message) -> bytes:
    return _ENCODER.encode(message).encode("ascii") + b"\n"


def decode(raw: bytes) -> Any:
    """Parse one message. The text of a WireError completes the sentence "The message ..."."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise WireError(TOO_LONG)
    raw = raw.removeprefix(BOM_UTF8)
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        nearby = raw[max(error.start - 40, 0) : error.end + 40]
        raise WireError(f"is not UTF-8 at byte {error.start}: {quote(nearby)}") from None
    skeleton = _skeleton(raw)
    if _is_too_deep(skeleton):
        raise WireError(_TOO_DEEP)
    members = 0

    def count_members(value: Message) -> Message:
        nonlocal members
        members += len(value)
        return value

    try:
        value = json.loads(text, object_hook=count_members, parse_float=_finite, parse_constant=_finite)
    except json.JSONDecodeError as error:
        raise NotJson(f"is not JSON ({error.msg}, at character {error.pos}): {quote(raw)}") from None
    except RecursionError:
        raise WireError(_TOO_DEEP) from None
    except ValueError:
        raise WireError("holds an integer with too many digits") from None
    # Looking at every key of every message would double the cost, so that is left until a count is off.
    if members != skeleton.count(b":"):
        json.loads(text, object_pairs_hook=_refuse_duplicates)
    return value


def _skeleton(raw: bytes) -> bytes:
    """The brackets and colons that are outside strings, with braces turned into brackets."""
    marks = _ESCAPE.sub(b"", raw).translate(_BRACES_TO_BRACKETS, _NOT_STRUCTURE)
    return _STRING.sub(b"", marks.replace(b'""', b""))


def _is_too_deep(skeleton: bytes) -> bool:
    brackets = skeleton.translate(None, b":")
    if b"[" * (MAX_NESTING + 1) in brackets:
        return True
    for _ in range(MAX_NESTING):
        outer = brackets.replace(b"[]", b"")
        if len(outer) == len(brackets):
            return False
        brackets = outer
    return bool(brackets)


def _finite(spelling: str) -> float:
    number = float(spelling)
    if not isfinite(number):
        raise WireError(f"holds {spelling[:40]}, which is not a finite number")
    return number


def _refuse_duplicates(pairs: list[tuple[str, Any]]) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise WireError(f"has the key {quote(key)} twice in one object")


def quote(value: object) -> str:
    """The start of some bytes or of a JSON value, in ASCII, for use in a message."""
    if isinstance(value, (bytes, bytearray)):
        shown = repr(bytes(value[:_QUOTED_LENGTH]))[1:]
        return shown + "..." if len(value) > _QUOTED_LENGTH else shown
    shown = json.dumps(value, default=repr)
    return shown[:_QUOTED_LENGTH] + "..." if len(shown) > _QUOTED_LENGTH else shown

"""Finds the documents in a user's file, and tells of which kind each is."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import nullcontext
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dsh_fixtures import jsontext
from dsh_fixtures.schema import definition

# Where two kinds fit equally well, the earlier is taken. An entry has every field of an input.
_KINDS_BY_PREFERENCE = ("entryInput", "entry", "auditRow", "exportEnvelope", "error")


class Located(NamedTuple):
    line: int | None
    """Where its top-level value starts, if the file has several."""
    pointer: str
    document: Any


def read_documents(name: str) -> list[Located]:
    """The documents of a JSON or JSON Lines file, or of stdin for "-". Raises ValueError."""
    with nullcontext(sys.stdin.buffer) if name == "-" else jsontext.opened(Path(name)) as stream:
        values = list(jsontext.values(stream))
    found: list[Located] = []
    for start, value in values:
        line = start if len(values) > 1 else None
        if isinstance(value, list):
            found.extend(Located(line, f"/{index}", item) for index, item in enumerate(value))
        else:
            found.append(Located(line, "", value))
    return found


def kinds_of(documents: list[Any]) -> list[str]:
    """The kind of each, going by its field names and, where those do not tell, by its neighbours."""
    guesses = [_closest_kind(tuple(item)) if isinstance(item, dict) else None for item in documents]
    # Among entries, one with only the fields of an input is an entry that has lost the rest. An input with a
    # stray id is not enough to show that the file is one of entries.
    input_size = len(_fields("entryInput"))
    if any(
        guess == "entry" and len(item) > input_size for guess, item in zip(guesses, documents, strict=True)
    ):
        guesses = ["entry" if guess == "entryInput" else guess for guess in guesses]
    known = Counter(guess for guess in guesses if guess)
    if documents and not known:
        raise ValueError("nothing in it has a field of any kind of document; name the kind with --kind")
    usual = max(known, key=known.__getitem__, default="")
    return [guess or usual for guess in guesses]


@lru_cache(maxsize=256)
def _closest_kind(names: tuple[str, ...]) -> str | None:
    shared = {kind: len(_fields(kind).intersection(names)) for kind in _KINDS_BY_PREFERENCE}
    closest = max(shared, key=shared.__getitem__)
    return closest if shared[closest] else None


@cache
def _fields(kind: str) -> frozenset[str]:
    return frozenset(definition(kind)["properties"])

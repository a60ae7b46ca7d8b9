"""Reads the documents in a user's file one at a time, and tells of which kind each is."""

import pickle
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache, lru_cache
from itertools import chain, count, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from dsh_fixtures import jsontext
from dsh_fixtures.schema import definition

# Where two kinds fit equally well, the earlier is taken. An entry has every field of an input.
_KINDS_BY_PREFERENCE = ("entryInput", "entry", "auditRow", "exportEnvelope", "error")
_SPOOL_BYTES_IN_MEMORY = 2**19
_SPOOL_BATCH = 32


class Located(NamedTuple):
    number: int
    """How many documents come before it in the file."""
    line: int | None
    """Where its top-level value starts, if the file has several."""
    pointer: str
    document: Any


def read_documents(name: str) -> Iterator[Located]:
    """The documents of a JSON or JSON Lines file, or of stdin for "-". Raises ValueError."""
    with nullcontext(sys.stdin.buffer) if name == "-" else jsontext.opened(Path(name)) as stream:
        values, numbers = jsontext.values(stream), count()
        first_two = list(islice(values, 2))
        for start, value in chain(first_two, values):
            line = start if len(first_two) > 1 else None
            if isinstance(value, list):
                yield from (Located(next(numbers), line, f"/{i}", item) for i, item in enumerate(value))
            else:
                yield Located(next(numbers), line, "", value)


def with_kinds(documents: Iterable[Located]) -> Iterator[tuple[str, Located]]:
    """Each document with its kind, going by its field names or else by the rest of the file.

    Those that depend on the rest come last. They wait in a temporary file, since stdin can be read only once.
    """
    guesses: Counter[str] = Counter()
    waiting: list[tuple[str | None, tuple[Any, ...]]] = []
    holds_entries, spooled = False, 0
    with SpooledTemporaryFile(_SPOOL_BYTES_IN_MEMORY) as spool:
        for item in documents:
            guess = _closest_kind(tuple(item.document)) if isinstance(item.document, dict) else None
            if guess:
                guesses[guess] += 1
            if guess is None or guess == "entryInput":
                waiting.append((guess, tuple(item)))
                if len(waiting) == _SPOOL_BATCH:
                    pickle.dump(waiting, spool)
                    waiting, spooled = [], spooled + 1
                continue
            # An input with a stray id is not enough to show that the file is one of entries.
            holds_entries |= guess == "entry" and len(item.document) > len(_fields("entryInput"))
            yield guess, item

        if (waiting or spooled) and not guesses:
            raise ValueError("nothing in it has a field of any kind of document; name the kind with --kind")
        # Among entries, one with only the fields of an input is an entry that has lost the rest.
        if holds_entries:
            guesses["entry"] += guesses.pop("entryInput", 0)
        usual = max(guesses, key=guesses.__getitem__, default="")
        spool.seek(0)
        for guess, members in chain(chain.from_iterable(pickle.load(spool) for _ in range(spooled)), waiting):
            yield "entry" if guess and holds_entries else guess or usual, Located(*members)


@lru_cache(maxsize=256)
def _closest_kind(names: tuple[str, ...]) -> str | None:
    shared = {kind: len(_fields(kind).intersection(names)) for kind in _KINDS_BY_PREFERENCE}
    closest = max(shared, key=shared.__getitem__)
    return closest if shared[closest] else None


@cache
def _fields(kind: str) -> frozenset[str]:
    return frozenset(definition(kind)["properties"])

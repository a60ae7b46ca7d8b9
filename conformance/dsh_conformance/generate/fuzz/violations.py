"""Every way to break one constraint of a schema."""

import copy
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from dsh_conformance.generate.fuzz.schemas import narrowed, types_of
from dsh_conformance.vocabulary import MAX_MATCHES, Json

ITEM = "*"
"""The step of a path that leads to some item of a list."""

_WORD = {"type": "string", "format": "word"}
_OF_TYPE: dict[str, Json] = {
    "null": {"type": "null"},
    "boolean": {"type": "boolean"},
    "integer": {"type": "integer", "minimum": -9, "maximum": 99},
    "number": {"enum": [0.5, 2.25, 1700000000000.5]},
    "string": _WORD,
    "array": {"type": "array", "maxItems": 2, "items": _WORD},
    "object": {"enum": [{}, {"length": 1}, {"0": "x"}]},
}
_UNKNOWN_NAMES = ("score", "metadata", "Text", "", "__proto__")


class Violation(NamedTuple):
    path: tuple[str, ...]
    keyword: str
    schema: Json
    """What to draw: the bad value or, for `required` and `additionalProperties`, a member's name."""

    @property
    def field(self) -> str:
        """The name of the member that is broken, or that holds the broken item."""
        if self.keyword == "required":
            return str(self.schema["const"])
        return next((step for step in reversed(self.path) if step != ITEM), "")

    def applied(self, document: Any, drawn: Any, random: Random) -> Any:
        """A copy of the document, with this constraint broken by the value that was drawn."""
        holder: Any = [copy.deepcopy(document)]
        root = holder
        key: Any = 0
        for step in self.path:
            if step != ITEM:
                holder, key = holder[key], step
                continue
            # An optional list may be absent or empty, and then gets an item to break.
            if isinstance(holder, dict) and not holder.get(key):
                holder[key] = [None]
            holder, key = holder[key], random.randrange(len(holder[key]))
        if self.keyword == "required":
            del holder[key][drawn]
        elif self.keyword == "additionalProperties":
            holder[key][drawn] = "x"
        else:
            holder[key] = [*drawn, drawn[0]] if self.keyword == "uniqueItems" else drawn
        return root[0]


def violations(schema: Json, path: tuple[str, ...] = ()) -> Iterator[Violation]:
    for keyword, bad in _bad_values(schema, path[-1] if path else ""):
        yield Violation(path, keyword, bad)
    for name, member in schema.get("properties", {}).items():
        yield from violations(member, (*path, name))
    if "items" in schema:
        yield from violations(schema["items"], (*path, ITEM))


def _bad_values(schema: Json, name: str) -> Iterator[tuple[str, Json]]:
    def sized(size: int) -> Json:
        return narrowed(schema, name) | {"minItems": size, "maxItems": size}

    for keyword, value in schema.items():
        match keyword:
            case "type":
                others = [bad for kind, bad in _OF_TYPE.items() if kind not in types_of(schema)]
                yield keyword, {"anyOf": others}
            case "required":
                yield from ((keyword, {"const": member}) for member in value)
            case "additionalProperties":
                yield keyword, {"enum": list(_UNKNOWN_NAMES)}
            case "enum" | "const":
                yield keyword, {"enum": _near_misses(value if keyword == "enum" else [value])}
            case "pattern":
                yield keyword, _WORD
            case "format":
                yield keyword, {"type": "string", "format": "date"}
            case "minLength":
                yield keyword, {"const": ""}
            case "maxLength":
                yield keyword, {"type": "string", "format": "long-word"}
            case "minimum":
                yield keyword, {"type": "integer", "minimum": value - 3, "maximum": value - 1}
            case "minItems":
                yield keyword, sized(value - 1)
            # Drawing 1001 entries takes seconds. The written cases have that one.
            case "maxItems" if value <= MAX_MATCHES:
                yield keyword, sized(value + 1)
            case "uniqueItems":
                yield keyword, sized(2)


def _near_misses(allowed: list[str]) -> list[str]:
    return [
        miss
        for word in allowed
        for miss in (word.swapcase(), word.title(), word[:-1], f"{word}s", f" {word}")
    ]

"""The schemas that the fuzzer works from: what each input must be, and a narrower one to draw it from."""

from functools import cache
from typing import Any

from dsh_conformance.vocabulary import MAX_MATCHES, MAX_PAGE, Json
from dsh_fixtures.schema import protocol_schema

_MAX_SAFE_INTEGER = 2**53 - 1
_MAX_DRAWN_RECORDS = 3


@cache
def schemas() -> dict[str, Json]:
    """The protocol's definitions and, built from their parts, the input of each call. None has a $ref."""
    definitions = protocol_schema()["$defs"]
    named: dict[str, Json] = _inlined(definitions, definitions)
    fields = named["entryInput"]["properties"]
    fields = fields | {
        "match": fields["text"],
        "matches": {"type": "array", "minItems": 1, "maxItems": MAX_MATCHES, "items": fields["text"]},
        "limit": {"type": "integer", "minimum": 1},
    }

    def record(required: str, optional: str) -> Json:
        return {
            "type": "object",
            "additionalProperties": False,
            "required": required.split(),
            "properties": {name: fields[name] for name in f"{required} {optional}".split()},
        }

    # No workspaceKey: its spelling is open, so only a key that came from the store may be sent to it.
    add = record("track scope text", "source tags agentKey")
    return named | {
        "add": add,
        "seed": {"type": "array", "items": add},
        "replace": record("track scope match text", "tags"),
        "remove": record("track scope match", ""),
        "consolidate": record("track scope matches text", "source tags"),
        "query": record("", "track scope text limit"),
        "importEnvelope": named["exportEnvelope"],
    }


def _inlined(schema: Any, definitions: Json) -> Any:
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {keyword: _inlined(value, definitions) for keyword, value in schema.items()}


def types_of(schema: Json) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def narrowed(schema: Json, name: str = "") -> Json:
    """The schema, narrowed to values that are worth storing and that raise none of the open choices."""
    types = types_of(schema)
    if "properties" in schema:
        members = {member: narrowed(value, member) for member, value in schema["properties"].items()}
        return schema | {"properties": members}
    if "array" in types:
        items = narrowed(schema["items"], name)
        if name == "tags":
            return schema | {"items": items}
        fewest = schema.get("minItems", 1)
        return schema | {"items": items, "minItems": fewest, "maxItems": max(fewest, _MAX_DRAWN_RECORDS)}
    if name == "agentKey":
        return {"enum": ["a", "b"]}
    if "integer" in types:
        return {"minimum": 0, **schema, "maximum": 2 * MAX_PAGE if name == "limit" else _MAX_SAFE_INTEGER}
    if "object" in types:
        # hypothesis-jsonschema before 0.23.3 cannot draw an object with recent versions of Hypothesis.
        return {"const": {}}
    if "string" in types and not schema.keys() & {"enum", "pattern", "format"}:
        return schema | {"format": "text" if name in ("text", "match", "matches", "message") else "word"}
    return schema

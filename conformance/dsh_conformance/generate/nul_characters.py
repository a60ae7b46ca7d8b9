"""Puts NUL into a call. Many databases and C libraries refuse it, or take it for the end of a string."""

from random import Random

from dsh_conformance.vocabulary import Json
from dsh_fixtures.cases import Call

_FIELDS = {
    "add": ("source",),
    "seed": ("source",),
    "replace": ("match",),
    "remove": ("match",),
    "consolidate": ("matches", "source"),
    "query": ("text",),
}


def with_nul(call: Call, random: Random) -> Call:
    """A valid write or query, with NUL somewhere in a match, the query's text or `source`."""
    field = random.choice(_FIELDS[call["op"]])

    def in_text(text: str) -> str:
        position = random.choice((0, len(text), random.randint(0, len(text))))
        return f"{text[:position]}\0{text[position:]}"

    def in_input(given: Json) -> Json:
        if field == "matches":
            return given | {field: [*given[field][:-1], in_text(given[field][-1])]}
        return given | {field: in_text(given.get(field, "note"))}

    given = call["input"]
    # In a list it goes last, so that a store which fails there has earlier items to take back.
    return {**call, "input": [*given[:-1], in_input(given[-1])] if call["op"] == "seed" else in_input(given)}

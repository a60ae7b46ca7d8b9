"""Builders for the suite's own calls."""

from dsh_conformance.vocabulary import ALLOWED, Json, Layer, named
from dsh_fixtures.cases import Call, CoreWrite, Gate, Op


def session(name: str, cwd: str | None = None, preset: str | None = None) -> Json:
    """The `write` argument for a writer."""
    header = {member: value for member, value in (("cwd", cwd), ("agentPreset", preset)) if value}
    return {"agent": {"session": {"id": name, "header": header} if header else {"id": name}}}


def entry_input(layer: Layer, text: str, **fields: object) -> Json:
    return {**named(layer), "text": text, **fields}


def write_call(op: Op, given: object, write: object) -> Call:
    """A write with any input, a wrong one too."""
    return {"op": op, "input": given, "write": write}


def add(layer: Layer, text: str, write: Json, **fields: object) -> Call:
    return write_call("add", entry_input(layer, text, **fields), write)


def seed(inputs: list[Json], write: Json) -> Call:
    return write_call("seed", inputs, write)


def replace(layer: Layer, match: str, text: str, write: Json, **fields: object) -> Call:
    return write_call("replace", entry_input(layer, text, match=match, **fields), write)


def remove(layer: Layer, match: str, write: Json) -> Call:
    return write_call("remove", {**named(layer), "match": match}, write)


def consolidate(layer: Layer, matches: list[str], text: str, write: Json, **fields: object) -> Call:
    return write_call("consolidate", entry_input(layer, text, matches=matches, **fields), write)


def core_write(op: CoreWrite, layer: Layer, matches: list[str], texts: list[str], write: Json) -> Call:
    """Any of the five writes. Each takes as many of the matches and texts as it has a use for."""
    match op:
        case "add":
            return add(layer, texts[0], write)
        case "seed":
            return seed([entry_input(layer, text) for text in texts], write)
        case "replace":
            return replace(layer, matches[0], texts[0], write)
        case "remove":
            return remove(layer, matches[0], write)
        case "consolidate":
            return consolidate(layer, matches, texts[0], write)


def query(wanted: Json, options: Json | None = None) -> Call:
    call: Call = {"op": "query", "input": wanted}
    return call if options is None else {**call, "options": options}


def gated(call: Call, outcome: object = ALLOWED, during: list[Call] | None = None) -> Call:
    """The write with a gate that makes the calls in `during`, and then gives this answer."""
    gate: Gate = {"outcome": outcome}
    return {**call, "gate": gate if during is None else {**gate, "during": during}}


def unwatched(call: Call) -> Call:
    """The call, without the reads that the runner would make after it."""
    return {**call, "watch": False}


def together(calls: list[Call], order: list[int] | None = None) -> Call:
    """Start the calls at the same time. Their gates answer in this order, or else all at once."""
    step: Call = {"op": "together", "calls": calls}
    return step if order is None else {**step, "order": order}

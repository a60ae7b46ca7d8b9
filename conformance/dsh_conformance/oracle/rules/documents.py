"""What schema and prose say of a document, for the validator capability and `dsh-conformance validate`."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.model.schema import all_valid, schema_errors
from dsh_conformance.oracle.model.tags import is_unruled, rule_on_tags, tag_fault
from dsh_conformance.oracle.model.text import has_lone_surrogate, may_be_refused
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import describe, show
from dsh_conformance.vocabulary import LAYERS, Json
from dsh_fixtures.clause_ids import ClauseId

CLAUSES_BY_LABEL: dict[str, ClauseId] = {
    "valid": "document.valid",
    "schema": "document.invalid",
    "prose": "document.prose",
}
_UNKNOWN_FIELDS = "additionalProperties"


class Fault(NamedTuple):
    pointer: str
    rule: str
    value: Any
    ground: Literal["schema", "prose", "open"]

    @property
    def is_further_field(self) -> bool:
        return self.rule.startswith(_UNKNOWN_FIELDS)


def check_validator(judge: Judge, step: Step) -> None:
    # The schema's faults come first, and they are the ones that a MUST rests on.
    found = faults(step.call["kind"], step.call.get("input"))
    fault = next((fault for fault in found if fault.ground != "open"), None)
    if fault is not None:
        why = f"at {show(fault.pointer)}, {fault.rule[:200]}"
        shapes.check_code(judge, Refusal(CLAUSES_BY_LABEL[fault.ground], "INVALID_INPUT", why), step.reply)
    elif not found:
        judge.check("document.valid", "result" in step.reply, "it is accepted", describe(step.reply))


def faults(kind: str, document: Any) -> list[Fault]:
    """Every fault of a document. One whose ground is "open" may be accepted or refused."""
    found = [] if all_valid(kind, [document]) else list(_schema_faults(kind, document))
    if kind in _PROSE and isinstance(document, dict):
        broken = {fault.pointer for fault in found}
        found += [fault for fault in _PROSE[kind](document, "") if fault.pointer not in broken]
    return found


def _schema_faults(kind: str, document: Any) -> Iterator[Fault]:
    for error in schema_errors(kind, document):
        pointer = "".join(
            f"/{str(part).replace('~', '~0').replace('/', '~1')}" for part in error.instance_path
        )
        keyword = str(error.schema_path[-1])
        # Most messages open by quoting the value, which can be a whole export.
        names_a_field = keyword in ("required", _UNKNOWN_FIELDS)
        rule = error.message if names_a_field or len(error.message) < 120 else f"… {error.message[-60:]}"
        yield Fault(pointer, f"{keyword}: {rule}", error.instance, "schema")


def _text_faults(record: Json, at: str) -> Iterator[Fault]:
    text = record.get("text")
    if isinstance(text, str) and (may_be_refused(text) or has_lone_surrogate(text)):
        yield Fault(f"{at}/text", "blank text, NUL or a lone surrogate may be refused", text, "open")
    key = record.get("workspaceKey")
    if key and record.get("scope") == "user-global":
        ground: Literal["prose", "open"] = "prose" if "id" in record else "open"
        yield Fault(f"{at}/workspaceKey", "a user-global entry has an empty workspaceKey", key, ground)


def _tag_faults(tags: object, at: str, *, stored: bool) -> Iterator[Fault]:
    if not isinstance(tags, list):
        return
    for position, tag in enumerate(tags):
        if fault := tag_fault(tag):
            yield Fault(f"{at}/tags/{position}", fault, tag, "prose")
        elif stored and tag != tag.strip(" ") and not is_unruled(tag):
            yield Fault(f"{at}/tags/{position}", "a stored tag is trimmed", tag, "prose")
    if tags and rule_on_tags(tags).may_refuse:
        yield Fault(f"{at}/tags", "these tags may be refused", tags, "open")


def _entry_faults(entry: Json, at: str) -> Iterator[Fault]:
    yield from _text_faults(entry, at)
    yield from _tag_faults(entry.get("tags"), at, stored=True)
    created, updated = entry.get("createdAt"), entry.get("updatedAt")
    if isinstance(created, int | float) and isinstance(updated, int | float) and updated < created:
        yield Fault(f"{at}/updatedAt", f"updatedAt is not before createdAt ({created})", updated, "prose")


def _input_faults(item: Json, at: str) -> Iterator[Fault]:
    yield from _text_faults(item, at)
    yield from _tag_faults(item.get("tags"), at, stored=False)
    for name in ("source", "workspaceKey", "agentKey"):
        if item.get(name) == "":
            yield Fault(f"{at}/{name}", f"an empty {name} may be refused", "", "open")


def _objects(envelope: Json, name: str) -> Iterator[tuple[str, Json]]:
    items = envelope.get(name)
    for position, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict):
            yield f"/{name}/{position}", item


def _envelope_faults(envelope: Json, at: str) -> Iterator[Fault]:
    ids: set[str] = set()
    for pointer, entry in _objects(envelope, "entries"):
        yield from _entry_faults(entry, at + pointer)
        if isinstance(entry_id := entry.get("id"), str):
            if entry_id.lower() in ids:
                yield Fault(f"{at}{pointer}/id", "no two entries have one id", entry_id, "prose")
            ids.add(entry_id.lower())
    layers = []
    for pointer, row in _objects(envelope, "budgets"):
        layer = (row.get("track"), row.get("scope"))
        if layer in layers and layer in LAYERS:
            yield Fault(at + pointer, "each layer has one budget row", row, "prose")
        elif layer in LAYERS:
            layers.append(layer)


_PROSE = {"entry": _entry_faults, "entryInput": _input_faults, "exportEnvelope": _envelope_faults}

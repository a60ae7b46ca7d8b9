"""How wire calls map onto a Python provider's methods, and what those methods claim."""

import inspect
from collections.abc import Callable
from typing import Any

from dsh_adapters.base import Message
from dsh_adapters.python.faults import Fault
from dsh_adapters.python.values import plain

_WRITE = ("input", "write")
# op -> (capability, method, the call's members that become its arguments)
METHODS: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "add": ("core", "add", _WRITE),
    "replace": ("core", "replace", _WRITE),
    "remove": ("core", "remove", _WRITE),
    "consolidate": ("core", "consolidate", _WRITE),
    "seed": ("core", "seed", _WRITE),
    "query": ("core", "query", ("input", "options")),
    "budgets": ("core", "budgets", ()),
    "listEntries": ("core", "list_entries", ()),
    "auditList": ("core", "audit_list", ("limit",)),
    "markNewer": ("versioning", "mark_newer", ()),
    "exportEnvelope": ("envelope", "export_envelope", ()),
    "importEnvelope": ("envelope", "import_envelope", _WRITE),
    "validate": ("validator", "validate", ("kind", "input")),
    "formats.list": ("formats", "list", ()),
    "formats.adapt": ("formats", "adapt", ("format", "input")),
    "formats.export": ("formats", "export", ("format", "input")),
    "formats.register": ("formats", "register", ("converter",)),
    "propose": ("proposals", "propose", ("input",)),
    "decide": ("proposals", "decide", ("proposal", "decision")),
}
_OPTIONAL_ARGUMENTS = frozenset({"query", "auditList"})
_DECLARABLE = (
    "interleaving",
    "concurrency",
    "persistence",
    *dict.fromkeys(row[0] for row in METHODS.values()),
)
# What this harness can do to any store. The suite drops those that turn out not to apply.
_FACILITIES = ("damage", "restart", "together", "objects")


def find_method(provider: object, op: str) -> Callable[..., Any] | None:
    capability, name, _ = METHODS[op]
    owner = getattr(provider, "formats", None) if capability == "formats" else provider
    # An op is spelled as the method's camelCase name.
    method = getattr(owner, name, None) or getattr(owner, op, None)
    return method if callable(method) else None


def is_async(provider: object) -> bool:
    add = find_method(provider, "add")
    return add is not None and any(map(inspect.iscoroutinefunction, (add, inspect.unwrap(add))))


def missing_method(op: str) -> AttributeError:
    capability, name, _ = METHODS[op]
    return AttributeError(f"the provider has no method {op if capability == 'formats' else name}")


def arguments(call: Message) -> list[Any]:
    op = call["op"]
    members = METHODS[op][2]
    if op in _OPTIONAL_ARGUMENTS:
        while members and members[-1] not in call:
            members = members[:-1]
    values = [plain(call.get(member)) for member in members]
    if op == "formats.register" and isinstance(converter := values[0], dict):
        for member, echo in (("adapt", _echo_payload), ("export", _echo_entries)):
            if converter.get(member) in ("echo", "throw"):
                converter[member] = echo if converter[member] == "echo" else _throw
    return values


def _echo_payload(payload: object) -> object:
    return payload


def _echo_entries(entries: object) -> object:
    return {"entries": entries}


def _throw(_: object) -> object:
    raise RuntimeError("the converter failed, as the case asked")


def declaration(provider: object) -> object:
    return getattr(provider, "capabilities", None)


def claims(provider: object) -> Message:
    """The members of hello that say what the provider can do."""
    found = list(dict.fromkeys(METHODS[op][0] for op in METHODS if find_method(provider, op)))
    declared = declaration(provider)
    if declared is None:
        core = [] if "validator" in found and "core" not in found else ["core", "interleaving"]
        found += ["concurrency"] if is_async(provider) else []
        return {"capabilities": list(dict.fromkeys([*core, *found, *_FACILITIES])), "infer": True}
    if not isinstance(declared, (list, tuple, set, frozenset)):
        raise Fault(f"capabilities must be a list of names, and is of type {type(declared).__name__}")
    for name in declared:
        if name not in (*_DECLARABLE, *_FACILITIES):
            raise Fault(f"capabilities lists {name!r}, which is not one of {', '.join(_DECLARABLE)}")
    core = ["core"] if "core" in found else []
    return {"capabilities": list(dict.fromkeys([*core, *plain(list(declared)), *_FACILITIES]))}

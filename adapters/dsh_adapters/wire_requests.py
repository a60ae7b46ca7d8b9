"""Checks a request before a harness acts on any of it."""

from __future__ import annotations

import re
from typing import Any

from dsh_adapters.surface import METHODS
from dsh_adapters.wire import WIRE_VERSION, WireError, quote

_STORE_NAME = re.compile(r"[a-z0-9-]{1,64}")
_OPS = frozenset({*METHODS, "open", "close", "destroy", "sleep", "damage", "formats.dispose"})
_LONGEST_WAIT_MS = 60_000


def check_request(request: Any) -> None:
    if not isinstance(request, dict) or type(request.get("id")) is not int:
        raise WireError('a request must be an object with an integer "id"')
    if "hello" in request:
        if not isinstance(request["hello"], dict) or request["hello"].get("wire") != WIRE_VERSION:
            raise WireError(f"this harness speaks wire version {WIRE_VERSION} only")
        return
    if not isinstance(request.get("stores"), list):
        raise WireError('a request must have "hello", or a list of "stores"')
    for store in request["stores"]:
        name = store.get("name") if isinstance(store, dict) else None
        if not isinstance(name, str) or not _STORE_NAME.fullmatch(name):
            raise WireError(f"a store's name must match {_STORE_NAME.pattern}, and {quote(name)} does not")
        _check_calls(store.get("calls"))


def _check_calls(calls: Any) -> None:
    if not isinstance(calls, list):
        raise WireError(f"expected a list of calls, got {quote(calls)}")
    for call in calls:
        op = call.get("op") if isinstance(call, dict) else None
        if not isinstance(op, str) or op not in _OPS:
            raise WireError(f"unknown op in {quote(call)}")
        if call.get("handle", 0) not in (0, 1):
            raise WireError(f'"handle" must be 0 or 1 in {quote(call)}')
        if op == "sleep":
            _check_number(call, "ms", _LONGEST_WAIT_MS)
        elif op == "damage":
            _check_number(call, "from", 1)
            _check_number(call, "to", 1)
        elif op in ("formats.register", "formats.dispose") and not isinstance(call.get("key"), str):
            raise WireError(f'"key" must be a string in {quote(call)}')
        if isinstance(script := call.get("gate"), dict):
            _check_calls(script.get("during", []))
            if "waitMs" in script:
                _check_number(script, "waitMs", _LONGEST_WAIT_MS)


def _check_number(holder: dict[str, Any], member: str, most: int) -> None:
    if type(holder.get(member)) not in (int, float) or not 0 <= holder[member] <= most:
        raise WireError(f'"{member}" must be a number from 0 to {most} in {quote(holder)}')

"""The core of a harness: one request in, one response out. Port this file to your store's language.

It serves the ops that the core clauses need, in wire format 1.
"""

import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from provider import Json, StoreError, make_provider

# Leave out "interleaving" if your store holds a lock while it waits for approval.
# The list is all that the suite judges. This store is in memory, so it does not list "persistence".
HELLO = {"wire": 1, "name": "example-harness", "version": "1", "capabilities": ["core", "interleaving"]}


def snapshot(value: Any) -> Any:
    """A copy, since a later call may change these objects before the response is sent."""
    return json.loads(json.dumps(value, allow_nan=False))


class OpenStore:
    """One named store, from its first `open` until `destroy`."""

    def __init__(self) -> None:
        self.folder = TemporaryDirectory(dir=os.environ.get("DSH_CONFORMANCE_DIR"))
        self.provider: Any = None
        # Each call in progress, with the approvals that it has asked for. The innermost is last.
        self.running: list[tuple[Json, list[Json]]] = []

    def reply(self, call: Json) -> Json:
        if self.provider is None and call["op"] not in ("open", "destroy", "sleep"):
            return {"skipped": True}
        approvals: list[Json] = []
        self.running.append((call, approvals))
        try:
            reply = {"result": snapshot(self.perform(call))}
        except StoreError as error:
            reply = {"error": {"code": error.code, "message": str(error), "details": error.details}}
        except Exception as error:  # a bug in the store fails this call, not the whole run
            reply = {"error": {"message": repr(error)}}
        self.running.pop()
        return {**reply, "approvals": approvals} if approvals else reply

    def perform(self, call: Json) -> Any:
        """Pass arguments on unchecked: the suite sends bad ones to see the store refuse them."""
        match call["op"]:
            case "add" | "replace" | "remove" | "consolidate" | "seed":
                return getattr(self.provider, call["op"])(call.get("input"), call.get("write"))
            case "query":
                return self.provider.query(call.get("input"), call.get("options"))
            case "budgets":
                return self.provider.budgets()
            case "listEntries":
                return self.provider.list_entries()
            case "auditList":
                return self.provider.audit_list(call["limit"])
            case "open":
                options: Json = {"dbPath": str(Path(self.folder.name, "memory.db"))}
                if "budgets" in call:
                    options["budgets"] = call["budgets"]
                if call.get("gate") is not False:
                    options["gate"] = self.gate
                self.provider = make_provider(options)
            case "close":
                self.provider = None
            case "destroy":
                self.provider = None
                self.folder.cleanup()
            case "sleep":
                time.sleep(call["ms"] / 1000)
            case unknown:
                raise NotImplementedError(unknown)
        return None

    def gate(self, payload: Any, write: Any) -> Any:
        """Record what the store shows, make the scripted calls, then give the scripted answer."""
        call, approvals = self.running[-1]
        script = call.get("gate", {"outcome": "allowed-once"})
        approval = snapshot({"payload": payload, "write": write})
        approvals.append(approval)
        if "during" in script and len(approvals) == 1:
            approval["during"] = [self.reply(inner) for inner in script["during"]]
        if script.get("throws"):
            raise RuntimeError("the gate failed, as scripted")
        return script.get("outcome")


stores: dict[str, OpenStore] = {}


def run(name: str, call: Json) -> Json:
    if name not in stores:
        stores[name] = OpenStore()
    store = stores.pop(name) if call["op"] == "destroy" else stores[name]
    return store.reply(call)


def respond(message: bytes) -> bytes:
    response: Json = {"id": None}
    try:
        request = json.loads(message)
        response["id"] = request["id"]
        if "hello" in request:
            response["hello"] = HELLO
        else:
            batches = request["stores"]
            response["replies"] = [[run(batch["name"], call) for call in batch["calls"]] for batch in batches]
    except Exception as error:
        response["fault"] = repr(error)
    return json.dumps(response).encode()

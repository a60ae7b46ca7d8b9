"""The core of a harness: one request in, one response out. Port this file to your store's language.

It serves the ops that the core clauses need, in wire format 1.
"""

import json
import os
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Condition
from typing import Any

from provider import Json, StoreError, make_provider

# Leave out "interleaving" if your store holds a lock while it waits for approval.
# Leave out "concurrency" if it takes one call at a time. You then need no `together`.
# The list is all that the suite judges. This store is in memory, so it does not list "persistence".
CAPABILITIES = ["core", "interleaving", "concurrency"]
HELLO = {"wire": 1, "name": "example-harness", "version": "1", "capabilities": CAPABILITIES}
READS = ("query", "listEntries", "budgets")


def snapshot(value: Any) -> Any:
    """A copy, since a later call may change these objects before the response is sent."""
    return json.loads(json.dumps(value, allow_nan=False))


@dataclass(eq=False)
class Running:
    """A call in progress."""

    call: Json
    approvals: list[Json] = field(default_factory=list)
    is_held: bool = False  # in a `together` step, until its turn
    is_done: bool = False


class OpenStore:
    """One named store, from its first `open` until `destroy`."""

    def __init__(self) -> None:
        self.folder = TemporaryDirectory(dir=os.environ.get("DSH_CONFORMANCE_DIR"))
        self.provider: Any = None
        self.running: list[Running] = []  # the innermost call is last
        self.progress = Condition()  # signalled when a call asks or ends, and when a gate opens

    def reply(self, call: Json) -> Json:
        running = Running(call)
        self.running.append(running)
        return self.finish(running)

    def finish(self, running: Running) -> Json:
        call = running.call
        if call["op"] in READS:
            with self.progress:
                self.progress.wait_for(lambda: not running.is_held)
        try:
            is_skipped = self.provider is None and call["op"] not in ("open", "destroy", "sleep", "together")
            reply: Json = {"skipped": True} if is_skipped else {"result": snapshot(self.perform(call))}
        except StoreError as error:
            reply = {"error": {"code": error.code, "message": str(error), "details": error.details}}
        except Exception as error:  # a bug in the store fails this call, not the whole run
            reply = {"error": {"message": repr(error), "stack": traceback.format_exc()}}
        with self.progress:
            self.running.remove(running)
            running.is_done = True
            self.progress.notify_all()
        return {**reply, "approvals": running.approvals} if running.approvals else reply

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
            case "together":
                return self.together(call)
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
        approval = snapshot({"payload": payload, "write": write})
        with self.progress:
            # This store passes on the very `write` that it was given, which tells calls apart.
            same = [each for each in self.running if each.call.get("write") is write]
            running = (same or self.running)[-1]
            running.approvals.append(approval)
            self.progress.notify_all()
            self.progress.wait_for(lambda: not running.is_held)
        script = running.call.get("gate", {"outcome": "allowed-once"})
        if "during" in script and len(running.approvals) == 1:
            approval["during"] = [self.reply(inner) for inner in script["during"]]
        if script.get("throws"):
            raise RuntimeError("the gate failed, as scripted")
        return script.get("outcome")

    def together(self, step: Json) -> list[Json]:
        """Start the writes and hold their gates until each has asked. Then give each call its turn."""
        calls = [Running(call, is_held=True) for call in step["calls"]]
        writes = [each for each in calls if each.call["op"] not in READS]
        self.running += calls

        def wait_until(is_reached: Callable[[], object]) -> None:
            while not is_reached() and self.progress.wait(step["waitMs"] / 1000):
                pass

        with ThreadPoolExecutor(len(calls)) as threads, self.progress:
            replies = threads.map(self.finish, calls)
            wait_until(lambda: all(each.approvals or each.is_done for each in writes))
            # With "close", start your store's close() here on a thread, and wait for it for waitMs at most.
            for index in step.get("order", range(len(calls))):
                calls[index].is_held = False
                self.progress.notify_all()
                if "order" in step and calls[index].approvals:
                    wait_until(lambda index=index: calls[index].is_done)
        if step.get("close"):
            self.provider = None
        return list(replies)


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

"""A provider in front of a store that is a one-shot command. Change the command line to that of yours.

    MEMORY_COMMAND=./memory pytest --impl=python:wrap_cli.py:make_provider --impl-profile=quick

The command line that this example assumes:

    memory OPERATION --db PATH [--budgets JSON] [--ask]

It reads its arguments as a JSON list on one line of stdin, where text of any size or kind is safe, and ends
by printing {"result": ...} or {"error": {code, message, details}}. With --ask, a write first prints
{"question": {payload, write}} and reads the answer from stdin, as it would from a person.

So the store decides when to ask and what an answer means. A --yes flag would not do: the wrapper would have
to make up the payload and the refusal, and the approval clauses would judge the wrapper, not the store.
"""

import json
import os
import shlex
from functools import partialmethod
from subprocess import PIPE, Popen
from typing import Any


class CommandError(Exception):
    def __init__(self, body: dict[str, Any]) -> None:
        super().__init__(body.get("message"))
        self.code = body.get("code")
        self.details = body.get("details")


class CommandProvider:
    def __init__(self, command: list[str], options: dict[str, Any]) -> None:
        self.command = command
        self.gate: Any = options.get("gate")
        self.flags = ["--db", options["dbPath"]]
        if "budgets" in options:
            self.flags += ["--budgets", json.dumps(options["budgets"])]
        if self.gate is not None:
            self.flags.append("--ask")

    def _call(self, operation: str, *arguments: Any) -> Any:
        command = [*self.command, operation, *self.flags]
        with Popen(command, stdin=PIPE, stdout=PIPE, encoding="utf-8") as process:
            print(json.dumps(arguments), file=process.stdin, flush=True)
            for line in process.stdout or ():
                message = json.loads(line)
                if "result" in message:
                    return message["result"]
                if "error" in message:
                    raise CommandError(message["error"])
                print(json.dumps(self._answer(**message["question"])), file=process.stdin, flush=True)
        # This error has no code, so a crash never passes for a refusal.
        raise RuntimeError(f"{operation} ended with status {process.returncode} and no result")

    def _answer(self, payload: Any, write: Any) -> Any:
        try:
            return self.gate(payload, write)
        except Exception:
            return None  # the store must treat no answer as a refusal

    add = partialmethod(_call, "add")
    replace = partialmethod(_call, "replace")
    remove = partialmethod(_call, "remove")
    consolidate = partialmethod(_call, "consolidate")
    seed = partialmethod(_call, "seed")
    query = partialmethod(_call, "query")
    budgets = partialmethod(_call, "budgets")
    list_entries = partialmethod(_call, "list_entries")
    audit_list = partialmethod(_call, "audit_list")


def make_provider(options: dict[str, Any]) -> CommandProvider:
    return CommandProvider(shlex.split(os.environ["MEMORY_COMMAND"]), options)

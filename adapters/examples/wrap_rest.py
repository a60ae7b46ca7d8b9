"""A provider in front of a store that has its own REST API. Change the routes to those of yours.

    MEMORY_URL=http://127.0.0.1:8080 pytest --impl=python:wrap_rest.py:make_provider

The API that this example assumes:

    POST   /stores {budgets?, approval}     201 {id}: a new, empty store
    POST   /stores/ID/OPERATION {arguments} 200 the result, or 4xx {code, message, details}
                                            202 {ticket, payload, write}: the write awaits approval
    POST   /approvals/TICKET {outcome}      the end of that write: 200 or 4xx, as above
    DELETE /stores/ID

The wrapper only carries the store's question to the gate, and the answer back. If it asked the gate on its
own and then chose whether to call the store, the approval clauses would judge the wrapper, not the store.
"""

import os
from functools import partialmethod
from typing import Any

import requests


class RemoteError(Exception):
    def __init__(self, body: dict[str, Any]) -> None:
        super().__init__(body.get("message"))
        self.code = body.get("code")
        self.details = body.get("details")


class RestProvider:
    def __init__(self, url: str, options: dict[str, Any]) -> None:
        self.url = url
        self.gate: Any = options.get("gate")
        self.session = requests.Session()
        self.session.trust_env = False  # a proxy variable must not capture loopback
        settings = {"budgets": options.get("budgets"), "approval": self.gate is not None}
        self.store = "/stores/" + self._send("POST", "/stores", settings).json()["id"]

    def _send(self, method: str, route: str, body: Any = None) -> requests.Response:
        response = self.session.request(method, self.url + route, json=body, timeout=10)
        if not response.ok:
            raise RemoteError(response.json())
        return response

    def _call(self, operation: str, *arguments: Any) -> Any:
        response = self._send("POST", f"{self.store}/{operation}", {"arguments": arguments})
        # A loop, so that a store which asks twice is seen to.
        while response.status_code == 202:
            question = response.json()
            try:
                outcome = self.gate(question["payload"], question["write"])
            except Exception:
                outcome = None  # the store must treat no answer as a refusal
            response = self._send("POST", f"/approvals/{question['ticket']}", {"outcome": outcome})
        return response.json()

    add = partialmethod(_call, "add")
    replace = partialmethod(_call, "replace")
    remove = partialmethod(_call, "remove")
    consolidate = partialmethod(_call, "consolidate")
    seed = partialmethod(_call, "seed")
    query = partialmethod(_call, "query")
    budgets = partialmethod(_call, "budgets")
    list_entries = partialmethod(_call, "list_entries")
    audit_list = partialmethod(_call, "audit_list")

    def close(self) -> None:
        with self.session:
            self._send("DELETE", self.store)


def make_provider(options: dict[str, Any]) -> RestProvider:
    return RestProvider(os.environ["MEMORY_URL"], options)

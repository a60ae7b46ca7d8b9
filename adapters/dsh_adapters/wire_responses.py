"""Checks a response against its request. What is inside a result or an error is the oracle's business."""

from __future__ import annotations

from typing import Any

from dsh_adapters.base import Breakdown, Message
from dsh_adapters.wire import WIRE_VERSION, NotJson, WireError, decode, quote

_LONGEST_FAULT = 4000


def read_response(raw: bytes, request: Message, if_not_json: str = "") -> Message:
    """The well-formed response in `raw`, or Breakdown. `if_not_json` is advice for that one case."""
    try:
        response = decode(raw)
        if not isinstance(response, dict):
            raise NotJson(f"is not a JSON object: {quote(raw)}")
        raise_fault(response)
        _check_response(response, request)
    except WireError as error:
        advice = f". {if_not_json}" if if_not_json and isinstance(error, NotJson) else ""
        raise Breakdown(f"the harness's response {error}{advice}", party="harness") from None
    return response


def raise_fault(response: Message) -> None:
    if "fault" not in response:
        return
    fault, stderr = response["fault"], response.get("stderr")
    text = fault[:_LONGEST_FAULT] if isinstance(fault, str) else quote(fault)
    by_store = response.get("party") == "store"
    raise Breakdown(
        text if by_store else f"the harness could not handle the request: {text}",
        party="store" if by_store else "harness",
        timed_out=response.get("timedOut") is True,
        stderr=stderr[-_LONGEST_FAULT:] if isinstance(stderr, str) else "",
    )


def _check_response(response: Message, request: Message) -> None:
    if "id" not in response:
        raise NotJson(f'has no "id": {quote(response)}')
    if isinstance(response["id"], bool) or response["id"] != request["id"]:
        raise WireError(f"has the id {quote(response['id'])}, but answers request {request['id']}")
    if "hello" in request:
        _check_hello(response.get("hello"))
        return
    stores = request["stores"]
    _check_length(response.get("replies"), len(stores), '"replies", which takes one list per store')
    for store, replies in zip(stores, response["replies"], strict=True):
        _check_replies(replies, store["calls"], f"the replies of store {store['name']}")


def _check_hello(hello: Any) -> None:
    if not isinstance(hello, dict):
        raise WireError(f'has {quote(hello)} for "hello", which must be an object')
    if isinstance(hello.get("wire"), bool) or hello.get("wire") != WIRE_VERSION:
        raise WireError(f"names wire version {quote(hello.get('wire'))}, and the suite speaks {WIRE_VERSION}")
    for member in ("name", "version"):
        if not isinstance(hello.get(member), str):
            raise WireError(f"has {quote(hello.get(member))} for hello.{member}, which must be a string")
    claims = hello.get("capabilities")
    if not isinstance(claims, list) or not all(isinstance(claim, str) for claim in claims):
        raise WireError(f"has {quote(claims)} for hello.capabilities, which must be a list of strings")


def _check_length(items: Any, length: int, what: str) -> None:
    if not isinstance(items, list):
        raise WireError(f"has {quote(items)} and not a list for {what}")
    if len(items) != length:
        raise WireError(f"has a list of {len(items)} and not of {length} for {what}")


def _check_replies(replies: Any, calls: list[Message], what: str) -> None:
    _check_length(replies, len(calls), what)
    for number, (call, reply) in enumerate(zip(calls, replies, strict=True), 1):
        if type(reply) is dict and len(reply) == 1 and "result" in reply:
            continue
        if problem := _problem_with(reply):
            raise WireError(f"to call {number} ({call['op']}) {problem}: {quote(reply)}")
        for approval in reply.get("approvals", ()):
            if "during" in approval:
                script = call.get("gate") or {}
                inner = f'"during" in call {number} ({call["op"]})'
                _check_replies(approval["during"], script.get("during", []), inner)


def _problem_with(reply: Any) -> str | None:
    if not isinstance(reply, dict):
        return "is not an object"
    if ("result" in reply) + ("error" in reply) + ("skipped" in reply) != 1:
        return 'must have exactly one of "result", "error" and "skipped"'
    if not isinstance(reply.get("error", {}), dict):
        return 'has an "error" that is not an object'
    if reply.get("skipped", True) is not True:
        return 'has a "skipped" that is not true'
    if not isinstance(reply.get("javascript", ""), str):
        return 'has a "javascript" that is not a string'
    if not isinstance(reply.get("approvals", []), list):
        return 'has "approvals" that are not a list'
    for approval in reply.get("approvals", ()):
        if not isinstance(approval, dict) or "payload" not in approval or "write" not in approval:
            return 'has an approval that is not an object with "payload" and "write"'
        if "blocked" in approval and (approval["blocked"] is not True or "during" in approval):
            return 'has a "blocked" that is not true, or is beside "during"'
    return None

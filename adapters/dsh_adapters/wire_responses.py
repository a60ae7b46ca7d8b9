"""Checks a response against its request. What is inside a result or an error is the oracle's business."""

from typing import Any

from dsh_adapters.base import Breakdown, Message
from dsh_adapters.wire import NotAMessage, WireError, check, decode, quote, shorten

_LONGEST_FAULT = 4000


def read_response(raw: bytes, request: Message, if_not_json: str = "") -> Message:
    """The well-formed response in `raw`, or Breakdown. `if_not_json` is advice for that one case."""
    try:
        response = decode(raw)
        if not isinstance(response, dict):
            raise NotAMessage(f"is not a JSON object: {quote(raw)}")
        raise_fault(response)
        _check_response(response, request)
    except WireError as error:
        advice = f". {if_not_json}" if if_not_json and isinstance(error, NotAMessage) else ""
        raise Breakdown(f"the harness's response {error}{advice}", party="harness") from None
    return response


def raise_fault(response: Message) -> None:
    if "fault" not in response:
        return
    fault, stderr = response["fault"], response.get("stderr")
    text = shorten(fault, _LONGEST_FAULT) if isinstance(fault, str) else quote(fault)
    by_store = response.get("party") == "store"
    raise Breakdown(
        text if by_store else f"the harness could not handle the request: {text}",
        party="store" if by_store else "harness",
        timed_out=response.get("timedOut") is True,
        stderr=shorten(stderr[::-1], _LONGEST_FAULT)[::-1] if isinstance(stderr, str) else "",
    )


def _check_response(response: Message, request: Message) -> None:
    if "id" not in response:
        raise NotAMessage(f'has no "id": {quote(response)}')
    if isinstance(response["id"], bool) or response["id"] != request["id"]:
        raise WireError(f"has the id {quote(response['id'])}, but answers request {request['id']}")
    if "hello" in request:
        check(response.get("hello"), "hello", "hello")
        return
    stores = request["stores"]
    _check_length(response.get("replies"), len(stores), '"replies", which takes one list per store')
    for store, replies in zip(stores, response["replies"], strict=True):
        _check_replies(replies, store["calls"], f"the replies of store {store['name']}")


def _check_length(items: Any, length: int, what: str) -> None:
    if not isinstance(items, list):
        raise WireError(f"has {quote(items)} and not a list for {what}")
    if len(items) != length:
        raise WireError(f"has a list of {len(items)} and not of {length} for {what}")


def _check_replies(replies: Any, calls: list[Message], what: str) -> None:
    _check_length(replies, len(calls), what)
    for number, (call, reply) in enumerate(zip(calls, replies, strict=True), 1):
        if call["op"] == "together" and isinstance(reply, dict) and "result" in reply:
            _check_replies(reply["result"], call["calls"], f"the result of call {number} (together)")
        # Most replies are a bare result, which needs no further check.
        if type(reply) is dict and len(reply) == 1 and "result" in reply:
            continue
        try:
            check(reply, "reply", "reply")
        except WireError as error:
            raise WireError(f"to call {number} ({call['op']}) {error}") from None
        for approval in reply.get("approvals", ()):
            if "during" in approval:
                script = call.get("gate") or {}
                inner = f'"during" in call {number} ({call["op"]})'
                _check_replies(approval["during"], script.get("during", []), inner)

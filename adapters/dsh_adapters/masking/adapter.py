"""Wraps any adapter, so that no secret gets past it.

Messages and logs are not judged, so every secret in them is masked. Results are judged. There, a secret is
masked only if it cannot be a text that the oracle looks for, so that masking never changes a verdict.
"""

import marshal
import re
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dsh_adapters.base import Adapter, AdapterError, Breakdown, Control, Listener, LoadError, Message
from dsh_adapters.masking.finding import HIDDEN
from dsh_adapters.masking.output import MaskedLines
from dsh_adapters.masking.text import CREDENTIAL, Masker

_SHORTEST_IN_RESULTS = 8
# A store makes these by the protocol's rules: an id, a time, and the action of a denied write.
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_TIME_OR_ACTION = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+|[a-z]+-denied")
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


@contextmanager
def masked_errors(get_masker: Callable[[], Masker]) -> Iterator[None]:
    """Let only Breakdown and AdapterError out of the block, with their secrets masked."""
    try:
        yield
    except Breakdown as error:
        mask = get_masker().mask
        raise Breakdown(
            mask(str(error)), party=error.party, timed_out=error.timed_out, stderr=mask(error.stderr)
        ) from None
    except AdapterError as error:
        kind = LoadError if isinstance(error, LoadError) else AdapterError
        raise kind(get_masker().mask(str(error))) from None
    except Exception:
        raise AdapterError(get_masker().mask(f"the adapter failed:\n{traceback.format_exc(-3)}")) from None


class MaskingAdapter(Adapter):
    def __init__(self, adapter: Adapter, masker: Masker, is_suite_text: Callable[[str], bool]) -> None:
        """`is_suite_text` tells whether a text is among the protocol's words or in the suite's own cases."""
        self._adapter = adapter
        self._masker = masker
        self._is_suite_text = is_suite_text
        self._sought_in_results = [each for each in masker.secrets if len(each) >= _SHORTEST_IN_RESULTS]
        self._waiting: deque[Message] = deque()
        self._sent: defaultdict[str, list[Message]] = defaultdict(list)
        self._children: list[MaskingAdapter] = []
        self._listener: Listener | None = None
        self._lines: MaskedLines | None = None

    @property
    def window(self) -> int:  # type: ignore[override]
        return self._adapter.window

    @property
    def can_kill(self) -> bool:  # type: ignore[override]
        return self._adapter.can_kill

    @property
    def folder(self) -> Path | None:  # type: ignore[override]
        return self._adapter.folder

    def control(self) -> Control | None:
        return self._adapter.control()

    def in_child_process(self) -> Adapter | None:
        with masked_errors(lambda: self._masker):
            child = self._adapter.in_child_process()
        if child is None:
            return None
        self._children.append(masked := MaskingAdapter(child, self._masker, self._is_suite_text))
        masked.listen(self._listener)
        return masked

    def another(self) -> Adapter | None:
        with masked_errors(lambda: self._masker):
            other = self._adapter.another()
        return other and MaskingAdapter(other, self._masker, self._is_suite_text)

    def serve_others(self) -> None:
        with masked_errors(lambda: self._masker):
            self._adapter.serve_others()

    def retire(self) -> None:
        self._adapter.retire()

    def listen(self, listener: Listener | None) -> None:
        """The listener gets whole lines in UTF-8, from this store in a child process too."""
        earlier, self._listener = self._lines, listener
        self._lines = MaskedLines(listener, self._masker) if listener else None
        self._adapter.listen(self._lines)
        if earlier:
            earlier.flush()
        for child in self._children:
            child.listen(listener)

    def send(self, request: Message, timeout: float) -> None:
        self._waiting.append(request)
        for store in request.get("stores", ()):
            self._sent[store["name"]] += store["calls"]
        with masked_errors(lambda: self._masker):
            self._adapter.send(request, timeout)

    def receive(self) -> Message:
        request = self._waiting.popleft()
        with masked_errors(lambda: self._masker):
            response = self._adapter.receive()
        if "hello" in request:
            hello = response["hello"]
            names = {member: self._masker.mask_whole(hello[member]) for member in ("name", "version")}
            return {**response, "hello": {**hello, **names}}
        stores = zip(request["stores"], response["replies"], strict=True)
        return {**response, "replies": [self._mask_replies(store, replies) for store, replies in stores]}

    def restart(self) -> None:
        self._waiting.clear()
        with masked_errors(lambda: self._masker):
            self._adapter.restart()

    def close(self) -> None:
        with masked_errors(lambda: self._masker):
            self._adapter.close()

    def _mask_replies(self, store: Message, replies: list[Message]) -> Any:
        sent = self._sent[store["name"]]
        if sent and sent[-1]["op"] == "destroy" and store["calls"] and sent[-1] is store["calls"][-1]:
            del self._sent[store["name"]]
        failures = list(_failures(store["calls"], replies))
        texts = [(reply.get("error"), reply.get("javascript")) for reply in failures]
        if failures and _found_in(texts, self._masker.signs):
            for reply in failures:
                self._mask_failure(reply, sent)
        secrets = self._safe_to_mask(_found_in(replies, self._sought_in_results), sent)
        return _replace(replies, secrets) if secrets else replies

    def _mask_failure(self, reply: Message, sent: list[Message]) -> None:
        if "javascript" in reply:
            reply["javascript"] = self._masker.mask(reply["javascript"])
        if "error" not in reply:
            return
        error = dict(reply["error"])
        for name in ("message", "stack"):
            if isinstance(error.get(name), str):
                error[name] = self._masker.mask(error[name])
        text = "\n".join(_strings(error))
        found = [secret for secret in self._masker.secrets if secret in text] + CREDENTIAL.findall(text)
        secrets = self._safe_to_mask(found, sent)
        reply["error"] = _replace(error, secrets) if secrets else error

    def _safe_to_mask(self, secrets: list[str], sent: list[Message]) -> list[str]:
        secrets = [secret for secret in secrets if not self._is_suite_text(secret)]
        if not secrets:
            return []
        # A store may trim a text that it was sent, change its case, or rewrite a path's separators.
        texts = "\n".join(map(_essence, _strings(sent)))
        return [secret for secret in secrets if _essence(secret) not in texts]


def _essence(text: str) -> str:
    return _NOT_A_LETTER_OR_DIGIT.sub("", text.casefold())


def _failures(calls: list[Message], replies: list[Message]) -> Iterator[Message]:
    for call, reply in zip(calls, replies, strict=False):
        if "error" in reply or "javascript" in reply:
            yield reply
        elif "calls" in call and "result" in reply:
            yield from _failures(call["calls"], reply["result"])
        for approval in reply.get("approvals", ()):
            if approval.get("during") and "gate" in call:
                yield from _failures(call["gate"].get("during", []), approval["during"])


def _found_in(value: Any, secrets: list[str]) -> list[str]:
    """Every response comes through here. marshal is the quickest way to get all its strings in one place."""
    if not secrets:
        return []
    try:
        data = marshal.dumps(value)
    except ValueError:
        # Another package's adapter may return subclasses of the JSON types.
        return secrets
    return [secret for secret in secrets if secret.encode(errors="surrogatepass") in data]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _replace(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, list):
        return [_replace(item, secrets) for item in value]
    if isinstance(value, dict):
        return {_replace(key, secrets): _replace(item, secrets) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    for secret in secrets:
        is_by_chance = secret in value and (
            _TIME_OR_ACTION.fullmatch(value) or (value != secret and _UUID.fullmatch(value))
        )
        value = value if is_by_chance else value.replace(secret, HIDDEN)
    return value

"""Numbers requests, names stores and sets time limits, on top of an adapter."""

import itertools
import math
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from dsh_adapters.base import Adapter, AdapterError, Breakdown, Message
from dsh_adapters.wire import WIRE_VERSION
from dsh_conformance.vocabulary import Json, Reply, WireCall

_INPUTS_PER_TIMEOUT = 500
_INPUTS_PER_CALL = 5
_LONGEST_BARRIER_MS = 5000
_SHORT_WAIT_SECONDS = 0.5
_SHORT_WAIT_CALLS = 200
_SLACK = 10
"""How many times its usual length a message may take, on top of the limit for one call."""


def _batch_size(call: WireCall) -> int:
    given = call.get("input")
    batch = given.get("entries") if isinstance(given, dict) else given
    return len(batch) if isinstance(batch, list) else 0


def weight(calls: Sequence[WireCall]) -> int:
    """About how many plain calls these are worth."""
    nested = sum(weight(call["calls"]) * call.get("times", 1) for call in calls if "calls" in call)
    return (
        len(calls) + nested + sum(_batch_size(call) for call in calls if "input" in call) // _INPUTS_PER_CALL
    )


class Link:
    def __init__(self, adapter: Adapter, timeout: float) -> None:
        self.adapter = adapter
        self.timeout = timeout
        self.seconds_per_call = 0.001
        self.warm_up_seconds = 0.0
        """What the store's first calls were seen to need. Any call may be the first after a restart."""
        self.queues_writes = False
        """Whether the store is known to make a write wait for another's approval."""
        self.answered = 0
        """About how many calls have been answered."""
        self._killable: Link | None = self if adapter.can_kill else None
        self._is_retired = False
        self._ids = itertools.count(1)
        # Runs and xdist workers may share one server.
        self._prefix = f"s-{secrets.token_hex(5)}"

    def another(self) -> Link | None:
        """A link for a further job, which knows what this one has learned of the store."""
        adapter = self.adapter.another()
        return self._on(adapter) if adapter else None

    def killable(self) -> Link | None:
        """A link on which the store can be killed. The first call may start a child process for it."""
        if self._killable is None and (child := self.adapter.in_child_process()):
            self._killable = self._on(child)
        return self._killable

    def _on(self, adapter: Adapter) -> Link:
        link = Link(adapter, self.timeout)
        link.seconds_per_call, link.queues_writes = self.seconds_per_call, self.queues_writes
        link.warm_up_seconds = self.warm_up_seconds
        # Links may share a folder, in which the prefix tells the other stores' files apart.
        link._prefix, link._ids = self._prefix, self._ids
        return link

    def retire(self) -> None:
        """Stop the job that uses this link at its next request or restart. Any thread may call it."""
        self._is_retired = True
        self.adapter.retire()
        if self._killable and self._killable is not self:
            self._killable.retire()

    def _refuse_if_retired(self) -> None:
        if self._is_retired:
            raise AdapterError("the adapter is no longer in use")

    def restart(self) -> None:
        self._refuse_if_retired()
        self.adapter.restart()

    def close(self) -> None:
        with closing(self.adapter):
            if self._killable and self._killable is not self:
                self._killable.close()

    def new_store(self) -> str:
        return f"{self._prefix}-{next(self._ids)}"

    @property
    def barrier_wait_ms(self) -> int:
        """How long gates are held for calls that have not asked. A store that queues writes pays it all."""
        least, calls = (2, 4) if self.queues_writes else (40, 50)
        # A stop in a debugger makes calls look very slow.
        return min(max(least, round(calls * 1000 * self.seconds_per_call)), _LONGEST_BARRIER_MS)

    def time_limit(self, calls: Sequence[WireCall], load: int) -> float:
        slept: float = sum(call["ms"] for call in calls if call["op"] == "sleep") / 1000
        slept += sum(call["gate"].get("waitMs", 0) for call in calls if call.get("gate")) / 1000
        slept += sum(call["waitMs"] * (len(call["calls"]) + 2) for call in calls if "calls" in call) / 1000
        largest = max(map(_batch_size, calls), default=0)
        batch_allowance = _SLACK * load * self.seconds_per_call if len(calls) > 1 else 0
        limit = self.timeout * (1 + largest / _INPUTS_PER_TIMEOUT) + batch_allowance + slept
        # Findings quote the limit, so it is rounded.
        return math.ceil((limit + self.warm_up_seconds) * 10) / 10

    @property
    def short_timeout(self) -> float:
        """For calls whose lateness would prove nothing."""
        return min(self.timeout, max(_SHORT_WAIT_SECONDS, _SHORT_WAIT_CALLS * self.seconds_per_call))

    @contextmanager
    def impatient(self, timeout: float | None = None) -> Iterator[None]:
        usual, self.timeout = self.timeout, timeout or self.short_timeout
        try:
            yield
        finally:
            self.timeout = usual

    def was_only_slow(self, breakdown: Breakdown, waited: float, retry_seconds: float) -> bool:
        """A message that was merely slow is as slow again when its calls are sent one by one."""
        is_slow = breakdown.timed_out and retry_seconds >= waited / 2
        if is_slow:
            self.seconds_per_call *= 4
        return is_slow

    def send(self, stores: Sequence[tuple[str, Sequence[WireCall]]]) -> float:
        """Send without waiting, and return the time limit."""
        calls = [call for _, store_calls in stores for call in store_calls]
        limit = self.time_limit(calls, weight(calls))
        self._request({"stores": [{"name": name, "calls": c} for name, c in stores]}, limit)
        return limit

    def _request(self, body: Message, limit: float) -> None:
        self._refuse_if_retired()
        self.adapter.send({"id": next(self._ids), **body}, limit)

    def receive(self) -> list[list[Reply]]:
        replies: list[list[Reply]] = self.adapter.receive()["replies"]
        self.answered += sum(map(len, replies))
        return replies

    def exchange(self, store: str, calls: Sequence[WireCall]) -> list[Reply]:
        self.send([(store, calls)])
        return self.receive()[0]

    def hello(self) -> Json:
        self._request({"hello": {"wire": WIRE_VERSION}}, self.time_limit([], 0))
        answer: Json = self.adapter.receive()["hello"]
        return answer

    def kill_during(self, store: str, calls: Sequence[WireCall], after_ms: float) -> None:
        if calls:
            self.send([(store, calls)])
        time.sleep(after_ms / 1000)
        self.restart()

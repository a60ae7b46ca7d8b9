"""Shares a server among suites. Each has a lane to itself, so one's hung store cannot hold up another's."""

from __future__ import annotations

import threading
import time
from contextlib import suppress

from dsh_adapters.base import Breakdown, Message
from dsh_adapters.provider import Factory
from dsh_adapters.supervised import SupervisedHarness
from dsh_adapters.worker import Worker

MAX_LANES = 64
_TIME_TO_DROP = 5.0


class Busy(Exception):
    """Every lane is taken."""


class _Lane:
    def __init__(self, factory: Factory, worker: Worker) -> None:
        self.harness = SupervisedHarness(factory, worker)
        self.turn = threading.Lock()
        self.session = ""
        self.requests = 0
        self.last_used: dict[str, float] = {}

    @property
    def is_taken(self) -> bool:
        return bool(self.requests or self.last_used)

    def handle(self, request: Message, timeout: float) -> Message:
        stores = [] if "hello" in request else request["stores"]
        try:
            response = self.harness.handle(request, timeout)
        except Breakdown:
            self.harness.reset()
            raise
        finally:
            self.last_used.update((store["name"], time.monotonic()) for store in stores)
        for store in stores:
            if store["calls"] and store["calls"][-1]["op"] == "destroy":
                self.last_used.pop(store["name"], None)
            else:
                self.last_used[store["name"]] = time.monotonic()
        return response

    def drop_unused_since(self, moment: float) -> None:
        for name in [name for name, used in self.last_used.items() if used < moment]:
            with suppress(Breakdown):
                self.handle(
                    {"id": 0, "stores": [{"name": name, "calls": [{"op": "destroy"}]}]}, _TIME_TO_DROP
                )


class Lanes:
    def __init__(self, factory: Factory, first_worker: Worker, idle_seconds: float) -> None:
        self._factory = factory
        self._lanes = [_Lane(factory, first_worker)]
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._drop_abandoned, args=[idle_seconds], daemon=True).start()

    def handle(self, session: str, request: Message, timeout: float) -> Message:
        """Answer a request that has already been checked."""
        with self._lock:
            lane = self._lane_for(session)
            lane.session = session
            lane.requests += 1
        try:
            with lane.turn:
                return lane.handle(request, timeout)
        finally:
            with self._lock:
                lane.requests -= 1

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            while self._lanes:
                lane = self._lanes.pop()
                lane.harness.close(in_use=lane.turn.locked())

    def _lane_for(self, session: str) -> _Lane:
        own = (lane for lane in self._lanes if lane.is_taken and lane.session == session)
        # The first free lane, so that a lone suite always meets the thread that imported the store.
        free = (lane for lane in self._lanes if not lane.is_taken)
        if lane := next(own, None) or next(free, None):
            return lane
        if len(self._lanes) == MAX_LANES:
            raise Busy(f"this server is already serving its limit of {MAX_LANES} suites")
        self._lanes.append(_Lane(self._factory, Worker()))
        return self._lanes[-1]

    def _drop_abandoned(self, idle_seconds: float) -> None:
        while not self._closed.wait(idle_seconds / 4):
            for lane in list(self._lanes):
                with lane.turn:
                    lane.drop_unused_since(time.monotonic() - idle_seconds)

"""Gives each client of a server its own harness, so that one client's hung store cannot hold up another's."""

import threading
import time
from dataclasses import dataclass, field

from dsh_adapters.base import Breakdown, Message
from dsh_adapters.provider import Factory
from dsh_adapters.python import hooks
from dsh_adapters.python.harness import HELLO_PREFIX
from dsh_adapters.python.supervised import SupervisedHarness
from dsh_adapters.python.worker import Worker


@dataclass
class _Client:
    harness: SupervisedHarness
    session: str = ""
    open_requests: int = 0
    last_answered: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_done(self) -> bool:
        return not self.open_requests and all(
            each.name.startswith(HELLO_PREFIX) for each in self.harness.stores()
        )


class Clients:
    def __init__(self, factory: Factory, first_worker: Worker, idle_seconds: float) -> None:
        self._factory = factory
        self._clients = [_Client(SupervisedHarness(factory, first_worker))]
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._drop_abandoned_stores, args=[idle_seconds], daemon=True).start()

    def handle(self, session: str, request: Message, timeout: float) -> Message:
        with self._lock:
            client = self._client_for(session)
            client.session = session
            client.open_requests += 1
        with client.lock:
            try:
                return client.harness.handle(request, timeout)
            except Breakdown:
                client.harness.reset()
                raise
            finally:
                with self._lock:
                    client.open_requests -= 1
                    client.last_answered = time.monotonic()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            while self._clients:
                client = self._clients.pop()
                client.harness.close(in_use=client.lock.locked())

    def _client_for(self, session: str) -> _Client:
        # What a module sets up is shared by the whole process, and may be bound to one thread or event loop.
        if hooks.hook(self._factory, hooks.SET_UP):
            return self._clients[0]
        own = (client for client in self._clients if client.session == session)
        # A harness is used again, so that a lone client always gets the thread that imported the store.
        done = (client for client in self._clients if client.is_done)
        if client := next(own, None) or next(done, None):
            return client
        self._clients.append(_Client(SupervisedHarness(self._factory, Worker())))
        return self._clients[-1]

    def _drop_abandoned_stores(self, idle_seconds: float) -> None:
        while not self._closed.wait(idle_seconds / 4):
            for client in list(self._clients):
                with client.lock:
                    if not client.is_done and time.monotonic() - client.last_answered > idle_seconds:
                        client.harness.drop_stores()

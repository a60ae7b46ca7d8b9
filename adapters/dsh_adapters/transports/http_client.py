"""The adapter for a server that speaks the wire format: one message per POST."""

import threading
import time
from collections import deque
from dataclasses import replace
from queue import Empty, SimpleQueue

from dsh_adapters.base import Adapter, Breakdown, Listener, Message, Settings
from dsh_adapters.transports import start_command
from dsh_adapters.transports.http_endpoint import GRACE_SECONDS, Endpoint, Unreachable
from dsh_adapters.wire import encode
from dsh_adapters.wire_responses import read_response

_NOT_JSON = "Is this the URL of the harness itself?"


class HttpAdapter(Adapter):
    """The server gets one request at a time, from a thread, while the suite judges earlier responses."""

    window = 3

    def __init__(self, url: str, settings: Settings) -> None:
        self.folder = start_command.folder_of(url)
        self._url = url
        self._settings = settings
        self._endpoint = Endpoint(url, settings)
        self._sender = _Sender(self._endpoint)
        self._waiting: deque[tuple[Message, float, float]] = deque()
        self._arrived = 0.0

    def another(self) -> Adapter:
        return _FurtherClient(self._url, self._settings)

    def listen(self, listener: Listener | None) -> None:
        start_command.listen_to(self._url, listener)

    def send(self, request: Message, timeout: float) -> None:
        self._sender.outbox.put((encode(request), timeout))
        self._waiting.append((request, timeout, time.monotonic()))

    def receive(self) -> Message:
        request, timeout, sent = self._waiting.popleft()
        try:
            return read_response(self._wait(sent, timeout), request, _NOT_JSON)
        except Breakdown as error:
            raise Breakdown(
                str(error),
                party="harness" if "hello" in request else error.party,
                timed_out=error.timed_out,
                stderr=error.stderr or start_command.output_of(self._url),
            ) from None

    def restart(self) -> None:
        self._waiting.clear()
        self._sender.stop()
        # A request that is still at the server would hold up the next, which would then take the blame.
        self._sender.join(max(self._sender.deadline - time.monotonic(), 0))
        self._endpoint.hang_up()
        if self._settings.start_command:
            start_command.ensure_running(self._url, self._settings)
        self._endpoint = Endpoint(self._url, self._settings, after=self._endpoint)
        self._sender = _Sender(self._endpoint)

    def close(self) -> None:
        self._sender.stop()
        self._endpoint.hang_up()

    def _wait(self, sent: float, timeout: float) -> bytes:
        deadline = max(sent, self._arrived) + timeout + GRACE_SECONDS
        try:
            outcome, self._arrived = self._sender.inbox.get(timeout=max(deadline - time.monotonic(), 0.05))
        except Empty:
            if self._endpoint.is_reading:
                message = f"the server began its response, but did not finish it within {timeout:g} s"
                raise Breakdown(message, party="harness", timed_out=True) from None
            message = f"the server did not answer within {timeout:g} s"
            raise Breakdown(message, party="store", timed_out=True) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class _FurtherClient(HttpAdapter):
    """A busy server may drop a connection, so here that is a crash only if its process is seen to end."""

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(url, replace(settings, start_command=None))
        self._has_ended = start_command.end_check(url)

    def _wait(self, sent: float, timeout: float) -> bytes:
        try:
            return super()._wait(sent, timeout)
        except Unreachable as error:
            error.party = "store" if self._has_ended() else "harness"
            raise


class _Sender(threading.Thread):
    """Posts requests in order, and stops at the first that fails."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(name="dsh-http", daemon=True)
        self.outbox: SimpleQueue[tuple[bytes, float] | None] = SimpleQueue()
        self.inbox: SimpleQueue[tuple[bytes | Exception, float]] = SimpleQueue()
        self.deadline = 0.0
        self._endpoint = endpoint
        self._is_wanted = True
        self.start()

    def run(self) -> None:
        while (job := self.outbox.get()) and self._is_wanted:
            body, timeout = job
            self.deadline = time.monotonic() + timeout + GRACE_SECONDS
            try:
                self.inbox.put((self._endpoint.post(body, timeout), time.monotonic()))
            except Exception as error:
                self.inbox.put((error, time.monotonic()))
                return

    def stop(self) -> None:
        self._is_wanted = False
        self.outbox.put(None)

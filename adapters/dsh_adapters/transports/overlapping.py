"""A further adapter for an async Python provider. Its requests are tasks on the store's one event loop."""

import asyncio
from concurrent.futures import CancelledError, Future

from dsh_adapters.base import Adapter, Breakdown, Message
from dsh_adapters.python.harness import Harness
from dsh_adapters.wire_responses import raise_fault


class OverlappingAdapter(Adapter):
    """The loop runs only while the first adapter is in `serve_others`."""

    def __init__(self, harness: Harness, loop: asyncio.AbstractEventLoop, first: Adapter) -> None:
        self._harness, self._loop, self._first = harness, loop, first
        self.folder = first.folder
        self._response: Future[Message] = Future()
        self._timeout = 0.0
        self._is_wanted = True

    def in_child_process(self) -> Adapter | None:
        return self._first.in_child_process()

    def send(self, request: Message, timeout: float) -> None:
        answer = self._harness.answer(request, lambda: self._is_wanted)
        self._response = asyncio.run_coroutine_threadsafe(answer, self._loop)
        self._timeout = timeout

    def receive(self) -> Message:
        try:
            response = self._response.result(self._timeout)
        except TimeoutError, CancelledError:
            message = f"the store did not answer within {self._timeout:g} s"
            raise Breakdown(message, party="store", timed_out=True) from None
        except BaseException as error:
            raise Breakdown(f"the store raised {error!r}", party="store") from None
        raise_fault(response)
        return response

    def restart(self) -> None:
        self._response.cancel()

    def retire(self) -> None:
        self._is_wanted = False

    def close(self) -> None:
        self._response.cancel()

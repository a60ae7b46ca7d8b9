"""The adapter for a program that speaks the wire format on stdin and stdout: `cmd:` and `node:`."""

import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue, SimpleQueue

from dsh_adapters.base import Adapter, Breakdown, Control, Listener, Message
from dsh_adapters.process.child import Child, drain
from dsh_adapters.process.folders import make_folder, remove_folder
from dsh_adapters.process.inspector import Inspector
from dsh_adapters.python import leftovers
from dsh_adapters.wire import MAX_MESSAGE_BYTES, TOO_LONG, encode, quote
from dsh_adapters.wire_responses import read_response

_POLL_SECONDS = 0.05
_TIME_TO_EXIT = 0.5
_TIME_TO_START = 1.0
_CHUNKS_HELD = 64
_STRAY_OUTPUT = "Only responses may go to stdout, one per line: send logs and prints to stderr"


class PipeAdapter(Adapter):
    window = 3
    can_kill = True
    folder: Path

    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self.folder = make_folder()
        self._waiting: deque[tuple[Message, float, float]] = deque()
        self._hello_seconds = 0.0
        self._listener: Listener | None = None
        try:
            self._process = _Process(arguments, self.folder, _TIME_TO_START, self._on_output)
        except BaseException:
            remove_folder(self.folder)
            raise

    def another(self) -> Adapter:
        return PipeAdapter(self._arguments)

    def control(self) -> Control | None:
        process = self._process
        if sys.platform == "linux" and process.control is None:
            from dsh_adapters.process.control import ProcessControl

            process.control = ProcessControl(process.child.process.pid, self.folder, process.has_line)
        return process.control

    def listen(self, listener: Listener | None) -> None:
        self._process.child.catch_up()
        self._listener = listener

    def _on_output(self, output: bytes) -> None:
        if listener := self._listener:
            listener(output)

    def send(self, request: Message, timeout: float) -> None:
        self._process.outbox.put(encode(request))
        self._waiting.append((request, timeout, time.monotonic()))

    def receive(self) -> Message:
        request, timeout, sent = self._waiting[0]
        try:
            line = self._process.read_line(sent, timeout, is_hello="hello" in request)
            response = read_response(line, request, _STRAY_OUTPUT)
        except Breakdown as error:
            error.stderr = self._process.child.stderr() + error.stderr
            raise
        self._waiting.popleft()
        if "hello" in request:
            self._hello_seconds = max(self._hello_seconds, time.monotonic() - sent)
        return response

    def restart(self) -> None:
        self._process.kill()
        self._waiting.clear()
        # A slow start, such as a JVM's, must not pass for a hang in the first call after it.
        self._process = _Process(
            self._arguments, self.folder, _TIME_TO_START + 2 * self._hello_seconds, self._on_output
        )

    def close(self) -> None:
        try:
            if leftovers.to_destroy(self.folder):
                # A bundled harness destroys them at the end of its input, which a busy one would not reach.
                if self._waiting or self._process.child.ending():
                    self.restart()
                self._process.let_exit(leftovers.SECONDS_TO_DESTROY)
            elif not self._waiting:
                self._process.let_exit(_TIME_TO_EXIT)
        finally:
            self._process.kill()
            remove_folder(self.folder)


class _Process:
    """The program from one start to its end. Threads only move bytes, and the caller parses them."""

    def __init__(self, arguments: list[str], folder: Path, time_to_start: float, listener: Listener) -> None:
        self._inspector = Inspector()

        def on_output(output: bytes) -> None:
            self._inspector.note_output(output)
            listener(output)

        self.child = Child(arguments, folder, speaks_wire=True, listener=on_output)
        self.control: Control | None = None
        self.outbox: SimpleQueue[bytes] = SimpleQueue()
        self._inbox: Queue[tuple[bytes, float]] = Queue(_CHUNKS_HELD)
        self._unread = b""
        # When the last bytes came. The first request's time runs only once the process should be up.
        self._arrived = time.monotonic() + time_to_start
        self._at_end = False
        self._killed = False
        drain(self.child.process.stdout, self._take)
        threading.Thread(target=self._write, daemon=True).start()

    def read_line(self, sent: float, timeout: float, *, is_hello: bool) -> bytes:
        # The reader needs a moment too, to hand over what came while the suite held the GIL.
        deadline = max(max(sent, self._arrived) + timeout, time.monotonic() + _POLL_SECONDS)
        parts: list[bytes] = []
        size = 0
        while True:
            data = self._unread if parts else self._unread.lstrip()
            size += len(self._unread) - len(data)
            part, newline, self._unread = data.partition(b"\n")
            size += len(part)
            if size > MAX_MESSAGE_BYTES:
                start = quote(b"".join(parts[:1]))
                raise Breakdown(f"the harness's response {TOO_LONG}. It starts {start}", party="harness")
            if part:
                parts.append(part)
            if newline:
                self._inspector.note_answer()
                return b"".join(parts)
            if not self._read_more(deadline):
                raise self._no_answer(b"".join(parts), timeout, is_hello)

    def has_line(self) -> bool:
        """Whether a whole line has come, or none ever will. It never waits."""
        while not self._inbox.empty() and len(self._unread) <= MAX_MESSAGE_BYTES:
            chunk, self._arrived = self._inbox.get()
            self._unread += chunk
            if not chunk:
                # The end of the output is left for `read_line` to find.
                self._inbox.put((chunk, self._arrived))
                return True
        is_over = len(self._unread) > MAX_MESSAGE_BYTES or self.child.ending() is not None
        return is_over or b"\n" in self._unread.lstrip()

    def let_exit(self, seconds: float) -> None:
        """End its input, so that a sound harness can tidy up, or write its coverage data."""
        self.outbox.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self.child.process.wait(seconds)

    def kill(self) -> None:
        self.child.kill()
        self._killed = True
        self.outbox.put(b"")
        with suppress(Empty):
            while True:
                self._inbox.get_nowait()

    def _read_more(self, deadline: float) -> bool:
        while not self._at_end:
            if self._inbox.empty() and time.monotonic() > deadline and not self._inspector.holds_the_store:
                return False
            # Its children may hold the pipe open after the process has gone.
            has_ended = self.child.ending()
            try:
                self._unread, self._arrived = self._inbox.get(timeout=_POLL_SECONDS * (4 if has_ended else 1))
            except Empty:
                self._at_end = bool(has_ended)
                continue
            if self._unread:
                return True
            self._at_end = True
            with suppress(subprocess.TimeoutExpired):
                self.child.process.wait(_TIME_TO_EXIT)
        return False

    def _no_answer(self, partial: bytes, timeout: float, is_hello: bool) -> Breakdown:
        ending = self.child.ending() or ("closed its stdout" if self._at_end else None)
        if partial:
            then = f"and then the process {ending}" if ending else f"and no line end within {timeout:g} s"
            advice = "End each response with a newline, and flush stdout"
            message = f"the harness sent part of a line {then}: {quote(partial)}. {advice}"
            return Breakdown(message, party="harness", timed_out=not ending)
        if ending:
            message = f"the process {ending} without answering"
        else:
            message = f"the process sent nothing within {timeout:g} s"
            message += ". Does the harness flush stdout after each response?" if is_hello else ""
        return Breakdown(message, party="harness" if is_hello else "store", timed_out=not ending)

    def _take(self, chunk: bytes) -> None:
        if not self._killed:
            self._inbox.put((chunk, time.monotonic()))

    def _write(self) -> None:
        stdin = self.child.process.stdin
        assert stdin is not None
        # A broken pipe means that the process has gone, which the reading side reports.
        with suppress(OSError), stdin:
            while data := memoryview(self.outbox.get()):
                while data:
                    data = data[stdin.write(data) :]

"""The interface that every adapter implements."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

Message = dict[str, Any]
Listener = Callable[[bytes], object]
SERVING_SECONDS = 0.1


@dataclass(frozen=True)
class Settings:
    """What a user can say about reaching a store, besides where it is."""

    timeout: float = 10.0
    headers: Mapping[str, str] = field(default_factory=dict)
    ca_file: Path | None = None
    start_command: str | None = None


class AdapterError(Exception):
    """The store cannot be reached at all. The message names the cause and what to do."""


class LoadError(AdapterError):
    """The store's own code cannot be loaded."""


class Breakdown(Exception):
    """A request got no usable response. The adapter needs `restart` before the next one."""

    def __init__(
        self,
        message: str,
        *,
        party: Literal["store", "harness"],
        timed_out: bool = False,
        stderr: str = "",
    ) -> None:
        super().__init__(message)
        self.party = party
        self.timed_out = timed_out
        self.stderr = stderr


class Control(Protocol):
    """What the storage tests do to a store's processes. A restart of the adapter ends its use."""

    def frozen(self) -> AbstractContextManager[bool]:
        """Stop every thread for the length of the block. The value says whether they all did stop."""

    def stop_at_changes(self, folders: Iterable[Path]) -> None:
        """Have the store stop whenever a file in just these folders changes. Call it while frozen."""

    def wait_for_stop(self, seconds: float) -> None:
        """Return once the store has stopped or answered, or after this long."""

    def has_answered(self) -> bool:
        """Whether `receive` would return or raise with no further work by the store."""

    def limit_file_size(self, size: int | None) -> None:
        """Make writes fail from this byte of any file on. None lifts the limit. May raise OSError."""


class Adapter(ABC):
    """Carries wire messages to a store and back, in order. It knows nothing of the protocol's rules."""

    window = 1
    """How many requests may wait for their responses at once."""

    can_kill = False
    """Whether `restart` ends the store's process without warning, as a crash would."""

    folder: Path | None = None
    """Where the stores are kept, if the adapter knows."""

    def control(self) -> Control | None:
        """A hold on the store's processes, if the adapter started them and the platform allows it."""
        return None

    def listen(self, listener: Listener | None) -> None:
        """Pass what the store prints from now on to this listener, on any thread, if the adapter can see it.

        What it has printed so far goes to the earlier listener first.
        """
        return

    def in_child_process(self) -> Adapter | None:
        """For a store in the suite's process, a new adapter that loads it where it can be killed.

        Raises AdapterError if this store cannot be loaded there.
        """
        return None

    def another(self) -> Adapter | None:
        """A new adapter for the same store, to be used on another thread while this one is idle.

        None if there is no such thing, or none that would help. May raise AdapterError.
        """
        return None

    def serve_others(self) -> None:
        """Spend a moment on what the adapters from `another` need of this one. May raise Breakdown."""
        time.sleep(SERVING_SECONDS)

    def retire(self) -> None:
        """Say that `close` is coming, so the request under way may be cut short. Any thread may call it."""
        return

    @abstractmethod
    def send(self, request: Message, timeout: float) -> None:
        """Queue a request without waiting for the store. Any failure is left for `receive` to raise."""

    @abstractmethod
    def receive(self) -> Message:
        """Return the well-formed response to the oldest unanswered request, or raise Breakdown."""

    @abstractmethod
    def restart(self) -> None:
        """Drop every unanswered request and get ready for new ones. Stored files stay."""

    @abstractmethod
    def close(self) -> None:
        """Leave no process or folder behind. Safe to call twice, and in any state."""

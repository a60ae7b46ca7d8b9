"""Types for people who write a store in Python. Nothing has to inherit from them.

def make_provider(options: Options) -> Provider: ...
"""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, NotRequired, Protocol, TypedDict

type MaybeAwaitable[T] = T | Awaitable[T]
"""Every method may be `def` or `async def`."""

type Document = dict[str, Any]

type Capability = Literal[
    "core",
    "interleaving",
    "concurrency",
    "persistence",
    "versioning",
    "envelope",
    "validator",
    "formats",
    "proposals",
]

type Gate = Callable[[Document, Any], Any]
"""`gate(payload, write)`. Await the answer where an event loop is running. Only "allowed-once" allows."""


class TrackBudgets(TypedDict):
    userGlobal: int
    workspace: int


class Budgets(TypedDict):
    user: TrackBudgets
    agent: TrackBudgets


class Options(TypedDict):
    name: str
    dbPath: str
    budgets: NotRequired[Budgets]
    gate: NotRequired[Gate]


class Provider(Protocol):
    """The core calls. Inputs are `Any` because the suite sends bad ones on purpose.

    `close()` is optional, and so is `destroy()`, which deletes what the store keeps outside its folder.

    To fail, raise any exception that has a `code`, with details in `details` or as attributes.

    An attribute `capabilities`, a list of `Capability`, says what to judge. Without it the suite infers that.
    """

    def add(self, input: Any, write: Any, /) -> MaybeAwaitable[Document]: ...
    def replace(self, input: Any, write: Any, /) -> MaybeAwaitable[Document]: ...
    def remove(self, input: Any, write: Any, /) -> MaybeAwaitable[Document]: ...
    def consolidate(self, input: Any, write: Any, /) -> MaybeAwaitable[Document]: ...
    def seed(self, inputs: Any, write: Any, /) -> MaybeAwaitable[Document]: ...
    def query(self, input: Any = ..., options: Any = ..., /) -> MaybeAwaitable[Document]: ...
    def budgets(self) -> MaybeAwaitable[list[Document]]: ...
    def list_entries(self) -> MaybeAwaitable[list[Document]]: ...
    def audit_list(self, limit: int, /) -> MaybeAwaitable[list[Document]]: ...


class Versioning(Protocol):
    def mark_newer(self) -> MaybeAwaitable[None]:
        """Mark the open store as written by a newer version. It is closed right after."""


class Envelope(Protocol):
    def export_envelope(self) -> MaybeAwaitable[Document]: ...
    def import_envelope(self, envelope: Any, write: Any, /) -> MaybeAwaitable[Document]: ...


class Validator(Protocol):
    def validate(self, kind: str, document: Any, /) -> object:
        """Return, or fail with INVALID_INPUT. Kinds: entry, entryInput, exportEnvelope, auditRow, error."""


class FormatRegistry(Protocol):
    def adapt(self, format_id: Any, payload: Any, /) -> MaybeAwaitable[Document]: ...
    def export(self, format_id: Any, entries: Any, /) -> object: ...
    def register(self, converter: Any, /) -> MaybeAwaitable[Callable[[], object]]: ...
    def list(self) -> MaybeAwaitable[list[Document]]: ...


class Formats(Protocol):
    @property
    def formats(self) -> FormatRegistry: ...


class Proposals(Protocol):
    def propose(self, input: Any, /) -> MaybeAwaitable[Document]: ...
    def decide(self, proposal_id: Any, decision: str, /) -> object: ...


type Factory = Callable[[Any], object]
"""Called with `Options`. It returns a provider, or an awaitable of one."""

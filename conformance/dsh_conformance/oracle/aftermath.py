"""What a store showed after a crash or a full disk had interrupted one of its calls."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dsh_conformance.vocabulary import Reply

Outcome = Literal["acknowledged", "failed", "unanswered"]


class Visit(NamedTuple):
    """The replies of a store that is opened, read, given one more entry, and opened and read again."""

    text: str
    """That of the added entry."""
    opened: Reply
    entries: Reply
    audit: Reply
    added: Reply
    reopened: Reply
    entries_again: Reply


@dataclass(eq=False)
class Aftermath:
    cause: Literal["crash", "full disk"]
    moment: str
    """When it happened, in words."""
    outcome: Outcome
    """What the caller knew of the call by then."""
    listing: Reply | None = None
    """What the same provider listed next."""
    further: dict[str, Outcome] = field(default_factory=dict)
    """The texts that were added between that listing and the visit."""
    visit: Visit | str | None = None
    """A text says how the store broke down in the visit. None means that there was no visit."""

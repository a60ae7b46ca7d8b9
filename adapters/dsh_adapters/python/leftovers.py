"""Stores that the suite has not destroyed: that of hello, and those that a restart or an interrupt left.

A provider's `destroy` deletes data that may be a user's own, if the factory is wired to it. The suite sends
its first `destroy` only after it has found the stores empty and apart, so leftovers wait for that. A file
records it, since the process may be killed and started again. The Node bridge keeps the same file.
"""

from contextlib import suppress
from pathlib import Path

SECONDS_TO_DESTROY = 10.0
_MARKER = ".destroy-leftovers"


def allow(root: Path) -> None:
    # If this fails the leftovers stay, which loses nothing.
    with suppress(OSError):
        (root / _MARKER).touch()


def forbid(root: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        (root / _MARKER).unlink()


def are_allowed(root: Path) -> bool:
    return (root / _MARKER).exists()


def stores_in(root: Path) -> list[Path]:
    """The folder of each store that has been opened and not destroyed."""
    return [path for path in root.glob("*") if path.is_dir()]


def to_destroy(root: Path) -> list[Path]:
    return stores_in(root) if are_allowed(root) else []

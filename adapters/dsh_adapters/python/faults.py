"""Failures that end a request, and that the suite does not hold against the store."""

from __future__ import annotations

from pathlib import Path


class Fault(Exception):
    """The text becomes the response's `fault`."""


class FolderError(Fault):
    def __init__(self, folder: Path, error: OSError) -> None:
        super().__init__(f"the temporary folder {folder} is full or unusable ({error.strerror})")

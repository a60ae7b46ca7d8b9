"""Failures that end a request. No clause is judged by them."""

from pathlib import Path


class Fault(Exception):
    """The text becomes the response's `fault`."""


class StartFailure(Fault):
    """The store's own code failed before there was a call to hold it against."""


class FolderError(Fault):
    def __init__(self, folder: Path, error: OSError) -> None:
        super().__init__(f"the temporary folder {folder} is full or unusable ({error.strerror})")

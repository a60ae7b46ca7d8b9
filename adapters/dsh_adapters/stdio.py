"""Serves a Python provider on standard input and output."""

import io
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from dsh_adapters.process.folders import FOLDER_VARIABLE, make_folder, remove_folder
from dsh_adapters.process.signals import cleanup_before_signals
from dsh_adapters.provider import Factory
from dsh_adapters.python import leftovers
from dsh_adapters.python.harness import Harness, fault
from dsh_adapters.python.loader import load_factory
from dsh_adapters.wire import MAX_MESSAGE_BYTES, WireError, decode, encode

_READ_SIZE = 2**20


@cleanup_before_signals()
def serve_stdio(factory: Factory | str) -> None:
    """Answer requests until standard input ends.

    `factory` may be what follows "python:". It is then imported once it can no longer print into the wire.
    """
    requests, responses = _take_standard_streams()
    loaded = load_factory(factory, ExitStack()) if isinstance(factory, str) else factory
    given = os.environ.get(FOLDER_VARIABLE)
    root = Path(given).absolute() if given else make_folder()
    harness = Harness(loaded, root)
    is_at_end = False
    try:
        while line := requests.readline(MAX_MESSAGE_BYTES + 1):
            if line.isspace():
                continue
            try:
                response = harness.handle(decode(line))
            except WireError as error:
                response = fault(None, f"the request {error}")
            responses.write(encode(response))
            responses.flush()
            while line and not line.endswith(b"\n"):
                line = requests.readline(_READ_SIZE)
        is_at_end = True
    finally:
        try:
            # After an interrupt the store may be stuck, so it is called only if there is data to delete.
            if is_at_end or leftovers.to_destroy(root):
                harness.destroy_leftovers()
                harness.close()
        finally:
            if not given:
                remove_folder(root)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the wire to private descriptors. What the store or its children print then goes to stderr."""
    requests = os.fdopen(os.dup(0), "rb", _READ_SIZE)
    responses = os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    # No prompt can be shown here.
    os.environ.setdefault("PYTHONBREAKPOINT", "0")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    return requests, responses

"""Lets a user stop in a Python store with a debugger."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, TracebackType
from typing import Any
lazy import bdb
lazy import pdb

from dsh_adapters.python import stacks

_stop_at: list[str] = []


def is_at_work(frame: FrameType | None) -> bool:
    """Whether pdb, or a debugger built on it, has taken over the thread of this frame."""
    if "bdb" in sys.modules:
        while frame and not _is_debugger(frame):
            frame = frame.f_back
        return frame is not None
    return False


def is_attached() -> bool:
    """Whether the whole process runs under a debugger, as in an editor. A coverage tool traces too."""
    tracer = sys.gettrace()
    maker = getattr(tracer, "__module__", None) or type(tracer).__module__
    return "pydevd" in sys.modules or (tracer is not None and not maker.startswith("coverage"))


def has_quit(error: BaseException) -> bool:
    """Whether this is how a debugger unwinds the store when the user quits."""
    return "bdb" in sys.modules and (
        isinstance(error, sys.modules["bdb"].BdbQuit)
        or any(_is_debugger(frame) for frame, _ in traceback.walk_tb(error.__traceback__))
    )


def _is_debugger(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in ("bdb", "pdb")


@contextmanager
def breakpoints_skipped() -> Iterator[list[None]]:
    """The list gets an item for each `breakpoint()` that is passed over."""
    skipped: list[None] = []
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: skipped.append(None)
    try:
        yield skipped
    finally:
        sys.breakpointhook = hook


@contextmanager
def post_mortem_at(stack: str) -> Iterator[None]:
    """Stop once, at the first exception that arises where this stack ends, or anywhere if it is empty."""
    _stop_at[:] = [where(stack)]
    try:
        yield
    finally:
        _stop_at.clear()


def where(stack: str) -> str:
    """The innermost file and line of a stack. The rest may change from run to run, as an id does."""
    return next((line for line in stack.split("\n")[::-1] if line.startswith('  File "')), "")


def on_exception(error: BaseException) -> None:
    """Call this on the store's thread, while the store is as the exception left it."""
    if _stop_at and (stack := stacks.stack_of(error)) and _stop_at[0] in ("", where(stack)):
        _stop_at.clear()
        _post_mortem(error)


def _post_mortem(error: BaseException) -> None:
    class InTheStore(pdb.Pdb):
        def get_stack(self, frame: FrameType | None, tb: TracebackType | None) -> tuple[list[Any], int]:
            frames = [each for each in traceback.walk_tb(tb) if not stacks.is_ours(_file(each[0]))]
            own = [at for at, (each, _) in enumerate(frames) if not stacks.is_library(_file(each))]
            return frames, own[-1] if own else len(frames) - 1

        def setup(self, frame: FrameType | None, tb: TracebackType | None) -> None:
            self.message(f"\n{stacks.stack_of(error)}")
            super().setup(frame, tb)

    session = InTheStore(nosigint=True)
    session.reset()
    session.interaction(None, error.__traceback__)
    if session.quitting:
        raise bdb.BdbQuit


def _file(frame: FrameType) -> str:
    return frame.f_code.co_filename

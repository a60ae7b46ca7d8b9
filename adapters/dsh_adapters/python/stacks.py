"""Says where in a store's own code something happened, with no frame of the harness."""

import os
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

_OURS = f"{Path(__file__).parent}{os.sep}"
_PATHS = sysconfig.get_paths()
_INSTALLED = (_PATHS["purelib"], _PATHS["platlib"])
_STANDARD = (_PATHS["stdlib"], "<frozen ")
_MOST_FRAMES = 30
_FRAMES_IN_A_MESSAGE = 3


def is_ours(filename: str) -> bool:
    return filename.startswith(_OURS)


def is_library(filename: str) -> bool:
    return filename.startswith((*_INSTALLED, *_STANDARD))


def _of_the_store(frames: Iterable[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """The harness reaches a store through threads, asyncio or importlib, so those frames go too."""
    kept: list[traceback.FrameSummary] = []
    is_in_store = False
    for frame in frames:
        is_standard = frame.filename.startswith(_STANDARD) and not frame.filename.startswith(_INSTALLED)
        is_in_store = not is_ours(frame.filename) and (is_in_store or not is_standard)
        if is_in_store and not frame.filename.startswith("<frozen "):
            kept.append(frame)
    return kept


def formatted(frames: Iterable[traceback.FrameSummary], most: int = _MOST_FRAMES) -> str:
    return "".join(traceback.format_list(_of_the_store(frames)[-most:]))


def stack_of(error: BaseException) -> str:
    """It is empty if the harness raised the error, as a gate does when its script says so."""
    frames = traceback.extract_tb(error.__traceback__)
    if not frames or is_ours(frames[-1].filename) or not (shown := formatted(frames)):
        return ""
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    earlier = f"{formatted(traceback.extract_tb(cause.__traceback__))}{_name(cause)}led to\n" if cause else ""
    return f"{earlier}{shown}{_name(error)}".rstrip()


def place_of(error: BaseException) -> str:
    """A few lines to put under a message, each after a line break. They name the user's file and line."""
    frames = _of_the_store(traceback.extract_tb(error.__traceback__))
    own = [frame for frame in frames if not is_library(frame.filename)] or frames
    lines = traceback.format_list(own[-_FRAMES_IN_A_MESSAGE:])
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    return f"\n{''.join(lines)}".rstrip()


def _name(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error))

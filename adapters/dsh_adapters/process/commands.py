"""Turns what a user typed into the arguments of a process. No shell ever reads it."""

from __future__ import annotations

import os
import shlex
import shutil
from pathlib import Path

from dsh_adapters.base import AdapterError


def split_command(command: str, windows: bool = os.name == "nt") -> list[str]:
    """Split as a shell would. On Windows a backslash is part of a path, and only double quotes group."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if windows:
        lexer.escape, lexer.quotes = "", '"'
    try:
        words = list(lexer)
    except ValueError as error:
        raise AdapterError(f"cannot split the command into words: {str(error).lower()}") from None
    if not words:
        raise AdapterError("the command is empty")
    return words


def command_arguments(command: str) -> list[str]:
    program, *rest = split_command(command)
    # `which` also finds Windows's npm.cmd and the like, which starting a process by name does not.
    found = shutil.which(os.path.expanduser(program))  # noqa: PTH111 (Path would drop a leading "./")
    if found:
        return [found, *rest]
    if Path(program).is_file():
        raise AdapterError(
            f"cannot run {program}: put its interpreter in front of it, "
            f"or make it executable and write a path such as ./{Path(program).name}"
        )
    raise AdapterError(f"cannot run {program}: there is no such program here or on PATH")

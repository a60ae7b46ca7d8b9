"""Turns what a user typed into the arguments of a process. No shell ever reads it."""

from __future__ import annotations

import os
import shlex
import shutil
from pathlib import Path

from dsh_adapters.base import AdapterError

_NODE_FILES = Path(__file__).parent / "node"
_MOVE_THE_WIRE = 'exec "$@" 3<&0 4>&1 0</dev/null 1>&2'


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


def node_arguments(module: str) -> list[str]:
    path = Path(module).expanduser().absolute()
    if not path.is_file():
        raise AdapterError(f"there is no file {path}. Write node:path/factory.mjs")
    node = shutil.which("node")
    if node is None:
        raise AdapterError("node: needs Node.js 20 or later, and there is no `node` on PATH")
    if os.name == "nt":
        return [node, str(_NODE_FILES / "bridge.mjs"), str(path)]
    # A shell can move the wire out of the store's reach, which saves starting Node twice after every kill.
    return ["/bin/sh", "-c", _MOVE_THE_WIRE, "sh", node, str(_NODE_FILES / "serve.mjs"), str(path)]

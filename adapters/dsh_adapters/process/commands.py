"""Turns what a user typed into the arguments of a process. No shell ever reads it."""

import os
import re
import shlex
import shutil
from pathlib import Path

from dsh_adapters.base import AdapterError

# A word that starts with a single quote, or else one in which only double quotes group.
_WINDOWS_WORD = re.compile(r"""'[^']*'(?:'[^']*'|"[^"]*")*(?!\S)|(?:"[^"]*"|\S)+""")


def split_command(command: str, windows: bool = os.name == "nt") -> list[str]:
    """Split as a shell would. On Windows, a backslash and an apostrophe inside a word are part of a path."""
    try:
        words = list(map(_unquote, _WINDOWS_WORD.findall(command))) if windows else shlex.split(command)
    except ValueError as error:
        raise AdapterError(f"cannot split the command into words: {str(error).lower()}") from None
    if not words:
        raise AdapterError("the command is empty")
    return words


def _unquote(word: str) -> str:
    lexer = shlex.shlex(word, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""
    lexer.quotes = "'\"" if word.startswith("'") else '"'
    return "".join(lexer)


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

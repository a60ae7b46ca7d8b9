"""Quotes a command line, so that the user can paste it into their own shell."""

import re
import shlex
import sys
from collections.abc import Sequence

# PowerShell splits a word such as -a.b at the dot, so a word with a single leading dash is never left bare.
_BARE = re.compile(r"(?!-[^-])[\w+=:./\\-]+|-\w+", re.ASCII)
# Inside double quotes, PowerShell acts on $, ` and curly quotes, and cmd.exe on %NAME%. The two also read a
# backslash before a quote differently.
_NO_COMMON_FORM = re.compile(r'[$`“”„]|%.*%|\\"')


def command_line(words: Sequence[str], windows: bool = sys.platform == "win32") -> str:
    """The line for a POSIX shell or, on Windows, one that cmd.exe and PowerShell read alike.

    Where those two have no form in common, the line is for PowerShell. It then starts with `&`, so cmd.exe
    refuses it and runs no part of it.
    """
    if not windows:
        return shlex.join(words)
    line = " ".join(word if _BARE.fullmatch(word) else '"' + word.replace('"', '""') + '"' for word in words)
    if line.startswith('"') or _NO_COMMON_FORM.search(line):
        return "& " + " ".join("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in words)
    return line

"""Tells the files that the suite wrote from the user's, so that only its own are replaced or removed."""

import json
import os
import re
from hashlib import sha256
from pathlib import Path

from dsh_reports.errors import ReportError
from dsh_reports.files import read_text
from dsh_reports.model import Report
from dsh_reports.render import badges, report_json

MATRIX = "matrix"
"""The kind of a matrix page. The kind of any other file is its name in a report folder."""

_MAX_MEGABYTES = 256
_SEAL = "<!-- Written by dsh-memory-conformance, which replaces this file unless it is edited. sha256:{} -->"

# Pages from before there were seals are known by how they start and end.
_HEAD = r'<!doctype html>\n(<[^\n]*\n){5}<meta name="generator" content="dsh-memory-conformance">\n[^\n]*\n'
_UNSEALED = {
    "report.md": r"<!-- Written by dsh-memory-conformance\. The next run replaces this file\. -->\n"
    r".*(</details>|See report\.html\.)",
    "report.html": _HEAD + r"<title>[^\n]*: (conformant|nonconformant|incomplete)</title>.*</html>",
    MATRIX: _HEAD + r"<title>dsh-memory-protocol v1: .*</html>",
}


def sealed(text: str, kind: str) -> str:
    """The text with a last line that holds its digest. JSON has no comments, so it is known by its form."""
    return text if kind.endswith(".json") else f"{text}\n{_seal(_normalized(text), kind)}\n"


def is_ours(path: Path, kind: str) -> bool:
    """Whether we wrote the file as this kind. A copy under another name, or an edited one, is the user's."""
    if path.is_symlink() or not path.is_file():
        return False
    try:
        text = _normalized(read_text(path, "file", _MAX_MEGABYTES))
    except ReportError:
        return False
    body, _, last_line = text.rpartition("\n")
    if last_line == _seal(body, kind):
        return True
    if kind == "report.json":
        return _is_report(text)
    if kind in _UNSEALED:
        return re.fullmatch(_UNSEALED[kind], text, re.DOTALL) is not None
    return badges.is_badge(text, kind)


def refuse_if_foreign(path: Path, kind: str) -> None:
    is_empty = path.is_file() and not path.is_symlink() and path.stat().st_size == 0
    if os.path.lexists(path) and not is_empty and not is_ours(path, kind):
        raise foreign(path)


def foreign(path: Path) -> ReportError:
    return ReportError(
        f"{path} was not written by this suite, or has been changed since, so it is left alone; "
        "move it, or write somewhere else"
    )


def _seal(body: str, kind: str) -> str:
    return _SEAL.format(sha256(f"{kind}\n{body}".encode(errors="replace")).hexdigest())


def _normalized(text: str) -> str:
    """Git and editors change line ends and blank lines, which makes no file the user's."""
    return "\n".join(filter(None, map(str.rstrip, text.split("\n"))))


def _is_report(text: str) -> bool:
    """Whether this is a report of ours, in our own layout and with no member added."""
    try:
        report = json.loads(text)
        return (
            report["suite"]["name"] == "dsh-memory-conformance"
            and Report.__required_keys__ <= report.keys() <= Report.__annotations__.keys()
            and _normalized(report_json.render(report)) == text
        )
    except ValueError, LookupError, TypeError, RecursionError:
        return False

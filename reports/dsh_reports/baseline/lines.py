"""Reads and writes the lines of a baseline file."""

import json
import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from dsh_reports.errors import ReportError
from dsh_reports.text import clipped

FORMAT = 1
MARKER = f"dsh-conformance baseline {FORMAT}"
OWN_CASE = "own case"
BY_CHANCE = "by chance"

_INTRODUCTION = """\
# Known failures. --impl-update-baseline keeps this file current, and keeps your comments.
#   CLAUSE        the clause is known to fail; (...) names the run whose generated cases showed it
#   CLAUSE CASE   so is this written case under it; * in CASE stands for any text
# Give a reason after " # " on any line."""
_PLAIN_CASE = r'[^\s"#(]\S*'
_ENTRY = re.compile(
    r"\s*(?P<clause>[\w.-]+)"
    rf'(?:\s+(?P<case>"(?:[^"\\]|\\.)*"|{_PLAIN_CASE}))?'
    r"(?:\s+\((?P<note>[^()#]*)\))?"
    r"(?:\s+(?P<comment>#.*))?"
)


@dataclass(frozen=True)
class Line:
    """A clause line has `clause`, and a case line has `case` too. Any other line is only kept as text."""

    text: str
    number: int = 0
    clause: str = ""
    case: str = ""
    note: str = ""
    comment: str = ""

    @classmethod
    def of(cls, clause: str, case: str = "", note: str = "") -> Line:
        return cls("", clause=clause, case=case).with_note(note)

    @property
    def meaning(self) -> tuple[str, str, str]:
        """What the line says, wherever it stands and whatever its comment."""
        return self.clause, self.case, self.note

    def matches(self, case_id: str) -> bool:
        """Only `*` is special in a pattern."""
        return fnmatchcase(case_id, self.case.replace("[", "[[]").replace("?", "[?]"))

    def with_note(self, note: str) -> Line:
        is_plain = self.case.isprintable() and re.fullmatch(_PLAIN_CASE, self.case)
        case = self.case if is_plain or not self.case else json.dumps(self.case)
        words = (self.clause, case, note and f"({note})", self.comment)
        return replace(self, note=note, text="  ".join(filter(None, words)))


def parse(text: str, path: Path) -> list[Line]:
    lines = []
    has_marker = False
    for number, line in enumerate(text.rstrip().split("\n") if text.strip() else [], 1):
        if not line.strip() or line.lstrip().startswith("#"):
            lines.append(Line(line))
        elif has_marker:
            lines.append(_entry(line.rstrip(), number, path))
        else:
            _check_marker(line, number, path)
            has_marker = True
            lines.append(Line(line))
    return lines if has_marker else [Line(MARKER), *map(Line, _INTRODUCTION.split("\n")), *lines]


def render(lines: list[Line], added: list[Line]) -> str:
    """Clause lines stay together at the top, where people read; each clause's cases follow in a block."""
    last_of_group = {_group(line): index for index, line in enumerate(lines) if line.clause}
    new_by_group: dict[str, list[str]] = {}
    for line in sorted(added, key=lambda line: (_group(line), line.clause, line.case)):
        new_by_group.setdefault(_group(line), []).append(line.text)
    texts = []
    for index, line in enumerate(lines):
        texts.append(line.text)
        if line.clause and last_of_group[_group(line)] == index:
            texts += new_by_group.pop(_group(line), [])
    for block in new_by_group.values():
        texts += ["", *block]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(texts)).rstrip() + "\n"


def _group(line: Line) -> str:
    return line.clause if line.case else ""


def _check_marker(line: str, number: int, path: Path) -> None:
    marker = re.fullmatch(r"dsh-conformance baseline ([1-9][0-9]{0,8})", " ".join(line.split("#")[0].split()))
    if not marker:
        raise ReportError(
            f'{path} is not a baseline: line {number} should be "{MARKER}", but is: {clipped(line, 80)}'
        )
    if int(marker[1]) > FORMAT:
        raise ReportError(
            f"{path} has baseline format {marker[1]}, which is newer than format {FORMAT} that this version "
            "reads; upgrade dsh-memory-conformance"
        )


def _entry(line: str, number: int, path: Path) -> Line:
    malformed = ReportError(
        f'{path}, line {number}: expected CLAUSE or CLAUSE CASE, with any reason after " # ", '
        f"but found: {clipped(line, 120)}"
    )
    entry = _ENTRY.fullmatch(line)
    if not entry:
        raise malformed
    parts = entry.groupdict(default="")
    if parts["case"].startswith('"'):
        try:
            parts["case"] = json.loads(parts["case"])
        except ValueError:
            raise malformed from None
    return Line(line, number, **parts)

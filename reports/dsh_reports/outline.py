"""Arranges a report's findings as every format shows them: by cause, and within a cause by case."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from dsh_reports.model import ClauseRow, Finding, Report, finding_names


class ShownFinding(NamedTuple):
    name: str
    """The name of its link and of its saved case."""
    finding: Finding
    row: ClauseRow
    is_known: bool = False
    """Whether the baseline excuses its clause."""


class ShownCase(NamedTuple):
    """Findings that have the same steps."""

    findings: list[ShownFinding]

    @property
    def steps(self) -> list[str]:
        return self.findings[0].finding["steps"]

    @property
    def failing_steps(self) -> set[int]:
        return {int(step) for each in self.findings if (step := each.finding["step"]) is not None}

    @property
    def to_replay(self) -> list[ShownFinding]:
        """One finding for each saved case that differs. Steps leave details out, so there may be several."""
        return [same[0] for same in _grouped(self.findings, lambda each: _calls_of(each.finding["case"]))]

    @property
    def outputs(self) -> list[str]:
        return _distinct(each.finding.get("output", "") for each in self.findings)

    @property
    def stacks(self) -> list[str]:
        return _distinct(each.finding.get("stack", "") for each in self.findings)


class ShownCause(NamedTuple):
    title: str
    severity: str
    """Empty for a finding that the report puts in no cause. Its title is then its clause's rule."""
    findings: list[ShownFinding]

    @property
    def is_known(self) -> bool:
        return all(each.is_known for each in self.findings)

    @property
    def is_must(self) -> bool:
        return any(each.row["level"] == "MUST" for each in self.findings)

    @property
    def by_clause(self) -> list[ShownFinding]:
        """The first finding of each of its clauses."""
        return [same[0] for same in _grouped(self.findings, lambda each: each.row["id"])]

    @property
    def cases(self) -> list[ShownCase]:
        groups = _grouped(self.findings, lambda each: json.dumps(each.finding["steps"]))
        return list(map(ShownCase, groups))


def findings(report: Report) -> list[ShownFinding]:
    rows = {row["id"]: row for row in report["clauses"]}
    known = set(report["baseline"]["known"]) if "baseline" in report else set()
    return [
        ShownFinding(name, finding, rows[finding["clause"]], finding["clause"] in known)
        for name, finding in zip(finding_names(report), report["findings"], strict=True)
    ]


def causes(report: Report) -> list[ShownCause]:
    """Worst first, but those that the baseline excuses come last. Each finding is in exactly one."""
    unplaced = dict(enumerate(findings(report)))
    shown = []
    for cause in report.get("causes", ()):
        if members := [unplaced.pop(index) for index in cause["findings"] if index in unplaced]:
            shown.append(ShownCause(cause["title"], cause["severity"], members))
    alone = [ShownCause(each.row["rule"], "", [each]) for each in unplaced.values()]
    shown += sorted(alone, key=lambda cause: not cause.is_must)
    return sorted(shown, key=lambda cause: cause.is_known)


def _calls_of(case: dict[str, object]) -> str:
    """What a case does, whatever it is called and whichever clauses it was saved for."""
    return json.dumps({**case, "id": None, "clauses": None}, sort_keys=True)


def _grouped(members: list[ShownFinding], key: Callable[[ShownFinding], str]) -> list[list[ShownFinding]]:
    groups: dict[str, list[ShownFinding]] = {}
    for each in members:
        groups.setdefault(key(each), []).append(each)
    return list(groups.values())


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text.strip()]

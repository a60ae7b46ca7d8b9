"""What the terminal, Markdown and HTML reports all say, put into words once."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import NamedTuple

from dsh_reports.model import (
    BaselineReview,
    ClauseRow,
    ErrorCodeRow,
    Finding,
    Problem,
    Report,
    failed,
    search_of,
)
from dsh_reports.text import clipped, counted, first_few

_FIRST_STEPS = 3
_STDERR_LINES = 8


class Step(NamedTuple):
    number: int | None
    """None for a line that stands for calls left out."""
    lines: list[str]
    failing: bool


def findings(report: Report) -> list[tuple[Finding, ClauseRow]]:
    """Findings with their clauses: MUSTs first, and within a level the known ones last."""
    rows = {row["id"]: row for row in report["clauses"]}
    pairs = [(finding, rows[finding["clause"]]) for finding in report["findings"]]
    return sorted(pairs, key=lambda pair: (pair[1]["level"] != "MUST", is_known(report, pair[1])))


def is_known(report: Report, row: ClauseRow) -> bool:
    return "baseline" in report and row["id"] in report["baseline"]["known"]


def status(row: ClauseRow) -> str:
    return "warning" if row["status"] == "failed" and row["level"] != "MUST" else row["status"]


def steps(finding: Finding, most: int, width: int) -> list[Step]:
    """At most `most` calls: the first few, which set the scene, and those up to the failing one."""
    calls, failing = finding["steps"], finding["step"]
    end = len(calls) if failing is None else min(len(calls), max(int(failing) + 1, most))
    resume = max(_FIRST_STEPS, end - most + _FIRST_STEPS)

    def shown(start: int, stop: int) -> list[Step]:
        return [
            Step(n, first_few([clipped(line, width) for line in call.split("\n")], most), n - 1 == failing)
            for n, call in enumerate(calls[start:stop], start + 1)
        ]

    def left_out(number: int) -> list[Step]:
        return [Step(None, [f"... {counted(number, 'more call')}"], False)] if number > 0 else []

    return [
        *shown(0, _FIRST_STEPS),
        *left_out(resume - _FIRST_STEPS),
        *shown(resume, end),
        *left_out(len(calls) - end),
    ]


def case_lines(finding: Finding) -> list[str]:
    return first_few(json.dumps(finding["case"], indent=2, ensure_ascii=False).split("\n"), 300)


def prose_parts(text: str) -> list[tuple[str, bool]]:
    """Split one of the ledger's sentences, whose only markup is `code`, and say which parts are code."""
    return [(part, index % 2 == 1) for index, part in enumerate(re.split(r"`([^`]+)`(?!`)", text))]


def subject(report: Report) -> str:
    implementation = report["implementation"]
    name = implementation["name"] or implementation["impl"]
    return f"{clipped(name, 80)} {clipped(implementation['version'], 40)}".strip()


def tally(report: Report) -> str:
    """For example "2 MUST clauses failed, 1 warning, 80 passed, 12 not claimed"."""
    counts = Counter(status(row) for row in report["clauses"])
    parts = {
        "failed": f"{counted(len(failed(report, 'MUST')), 'MUST clause')} failed",
        "passed": f"{counted(counts['passed'], 'clause')} passed",
        "warning": counted(counts["warning"], "warning"),
        "not-run": f"{counts['not-run']} not run",
        "not-claimed": f"{counts['not-claimed']} not claimed",
    }
    return ", ".join(words for key, words in parts.items() if counts[key]) or "no clause was judged"


def extent(report: Report) -> str:
    run, totals = report["run"], report["totals"]
    size = f"{counted(totals['cases'], 'case')}, {counted(totals['calls'], 'call')} in {run['seconds']:.1f} s"
    return f"{size}; profile {clipped(search_of(run), 120)}" + ("; strict" if run["strict"] else "")


def not_claimed(report: Report) -> list[tuple[str, str]]:
    """What was not claimed, and how to claim it: whole capabilities, then single clauses by reason."""
    absent = {row["id"]: row for row in report["capabilities"] if row["status"] == "not-claimed"}
    by_reason: dict[str, list[str]] = {}
    for clause in report["clauses"]:
        if clause["status"] == "not-claimed" and clause["capability"] not in absent:
            by_reason.setdefault(clause["reason"], []).append(clause["id"])
    return [
        *(
            (name + (" (required)" if row["required"] else ""), row["howToClaim"])
            for name, row in absent.items()
        ),
        *((", ".join(clauses), reason) for reason, clauses in by_reason.items()),
    ]


def instead(row: ErrorCodeRow) -> list[str]:
    """What came in place of an error code, commonest first."""
    ranked = Counter(row["instead"]).most_common()
    return first_few([f"{clipped(what, 40)} ({times:,})" for what, times in ranked], 6)


def baseline_tally(review: BaselineReview) -> str:
    return f"{len(review['known'])} known, {len(review['new'])} new, {len(review['stale'])} stale"


def message(problem: Problem) -> list[str]:
    return first_few([clipped(line, 800) for line in problem["message"].split("\n")], 12)


def stderr_end(problem: Problem) -> list[str]:
    lines = problem["stderr"].rstrip().splitlines()[-_STDERR_LINES:]
    # The end of a line that a store never finished says more than its start.
    return [clipped(line if len(line) <= 300 else "..." + line[-297:], 300) for line in lines]

"""What the terminal, Markdown and HTML reports all say, put into words once."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import NamedTuple

from dsh_reports.model import (
    BaselineReview,
    CapabilityRow,
    ClauseRow,
    ErrorCodeRow,
    Finding,
    Problem,
    Report,
    failed,
    fails_the_run,
    is_thorough,
    judged_persistence,
    settings_of,
    unjudged_musts,
)
from dsh_reports.text import clipped, counted, first_few

_FIRST_STEPS = 3
_STDERR_LINES = 8
# None of these characters can end a link in Markdown or in HTML.
_HTTPS_URL = re.compile(r"https://[\w.~:/?#@&+,;=%-]{1,2000}", re.ASCII)

NOT_AGAIN = "It did not happen again when its case was run alone, so a replay may pass."
CORE_ONLY = "Persistence was not judged, so this run does not show that the store keeps its entries."


class Step(NamedTuple):
    number: int | None
    """None for a line that stands for calls left out."""
    lines: list[str]
    failing: bool


class Source(NamedTuple):
    label: str
    url: str
    """Empty unless it is an https address that is safe to link to."""


def verdict(report: Report) -> str:
    return "conformant (core)" if is_core_only(report) else report["verdict"]


def is_core_only(report: Report) -> bool:
    return report["verdict"] == "conformant" and not judged_persistence(report)


def notes(report: Report) -> list[str]:
    return first_few([*report.get("notes", []), *([CORE_ONLY] if is_core_only(report) else [])], 30)


def run_failures(report: Report) -> list[str]:
    """The reasons why the run fails that its verdict does not give."""
    reasons = [
        f"{row['id']} is required, but not claimed"
        for row in report["capabilities"]
        if row["required"] and row["status"] == "not-claimed"
    ]
    if review := report.get("baseline"):
        if review["new"]:
            reasons.append(f"the baseline does not list {counted(len(review['new']), 'new failure')}")
        if review["stale"]:
            reasons.append(f"the baseline has {counted(len(review['stale']), 'stale line')}")
    elif warnings := [row for row in failed(report, "SHOULD") if fails_the_run(row, report["run"])]:
        reasons.append(f"{counted(len(warnings), 'SHOULD clause')} failed in a strict run")
    return reasons


def sources(row: ClauseRow) -> list[Source]:
    return [
        Source(link["label"], link["url"] if _HTTPS_URL.fullmatch(link["url"]) else "")
        for link in row.get("links", [])[:20]
    ]


def why_incomplete(report: Report, capability: CapabilityRow) -> str:
    """The MUSTs that keep a capability from passing. In a partial run, the gaps say why instead."""
    is_explained_here = capability["status"] == "incomplete" and is_thorough(report["run"])
    unjudged = unjudged_musts(report, capability["id"]) if is_explained_here else []
    return f"{_names(unjudged)} could not be judged" if unjudged else ""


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
    return f"{size}; profile {clipped(settings_of(run), 120)}" + ("; strict" if run["strict"] else "")


def not_claimed(report: Report) -> list[tuple[str, str]]:
    """What was not claimed, and how to claim it: whole capabilities, then single clauses by reason."""
    absent = {row["id"]: row for row in report["capabilities"] if row["status"] == "not-claimed"}
    clauses = [c for c in report["clauses"] if c["status"] == "not-claimed" and c["capability"] not in absent]
    return [
        *(
            (name + (" (required)" if row["required"] else ""), row["howToClaim"])
            for name, row in absent.items()
        ),
        *_by_reason(clauses),
    ]


def not_run(report: Report) -> list[tuple[str, str]]:
    """The clauses that no case tested, and why."""
    return _by_reason([row for row in report["clauses"] if row["status"] == "not-run" and row["reason"]])


def _by_reason(clauses: list[ClauseRow]) -> list[tuple[str, str]]:
    ids: dict[str, list[str]] = {}
    for row in clauses:
        ids.setdefault(row["reason"], []).append(row["id"])
    return [(_names(names), reason) for reason, names in ids.items()]


def _names(clauses: list[str]) -> str:
    return ", ".join(first_few(clauses, 6))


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

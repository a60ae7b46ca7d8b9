"""What the terminal, Markdown and HTML reports all say, put into words once."""

import json
import re
from collections import Counter
from typing import NamedTuple

from dsh_reports import outline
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
    is_judged,
    is_thorough,
    judged_persistence,
    settings_of,
    unjudged_musts,
)
from dsh_reports.outline import ShownCase, ShownCause, ShownFinding
from dsh_reports.text import clipped, counted, first_few

_FIRST_STEPS = 3
_MOST_LINES_OF_A_STEP = 40
_STDERR_LINES = 8
# None of these characters can end a link in Markdown or in HTML.
_HTTPS_URL = re.compile(r"https://[\w.~:/?#@&+,;=%-]{1,2000}", re.ASCII)

NOT_AGAIN = "It did not happen again when its case was run alone, so a replay may pass."
PARTIAL_RUN = "no case of this partial run put it to the test"
TO_DO = "To do, so that the rest can be judged"
FULL_VERDICT = "A full verdict needs a whole run with no gaps:"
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
    return f"{names(unjudged)} could not be judged" if unjudged else ""


def causes_heading(causes: list[ShownCause]) -> str:
    return counted(len(causes), "cause") + (", worst first" if len(causes) > 1 else "")


def severity(cause: ShownCause) -> str:
    return cause.severity.replace("-", " ")


def labels(cause: ShownCause) -> str:
    """For example "wrong result, known"."""
    words = [severity(cause), "" if cause.is_must else "warning", "known" if cause.is_known else ""]
    return ", ".join(filter(None, words))


def status(row: ClauseRow) -> str:
    return "warning" if row["status"] == "failed" and row["level"] != "MUST" else row["status"]


def steps(case: ShownCase, most: int, width: int) -> list[Step]:
    """At most `most` calls: the first few, which set the scene, and those up to the last failing one."""
    calls, failing = case.steps, case.failing_steps
    end = min(len(calls), max(max(failing) + 1, most)) if failing else len(calls)
    resume = max(_FIRST_STEPS, end - most + _FIRST_STEPS)

    def lines(call: str) -> list[str]:
        return first_few([clipped(line, width) for line in call.split("\n")], _MOST_LINES_OF_A_STEP)

    def shown(start: int, stop: int) -> list[Step]:
        return [Step(n, lines(call), n - 1 in failing) for n, call in enumerate(calls[start:stop], start + 1)]

    def left_out(number: int) -> list[Step]:
        return [Step(None, [f"... {counted(number, 'more call')}"], False)] if number > 0 else []

    return [
        *shown(0, _FIRST_STEPS),
        *left_out(resume - _FIRST_STEPS),
        *shown(resume, end),
        *left_out(len(calls) - end),
    ]


def got(finding: Finding, case: ShownCase) -> str:
    """What came. Where the findings of a case are about different calls, each says which."""
    step = finding["step"]
    at = f"at call {int(step) + 1}: " if step is not None and len(case.failing_steps) > 1 else ""
    return at + finding["actual"]


def excerpt(text: str, most: int) -> list[str]:
    """The start and the end of a stack or of output. Node names the place first, and Python last."""
    lines = re.split(r"\r?\n", text.rstrip())
    if len(lines) > most:
        half = most // 2
        lines[half:-half] = [f"... {counted(len(lines) - 2 * half, 'more line')} in report.json"]
    return [clipped(line.replace("\t", "    "), 400) for line in lines]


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
    numbers = ", ".join(words for key, words in parts.items() if counts[key]) or "no clause was judged"
    return numbers + ("; concurrency was not judged" if _left_out(report, "concurrency") else "")


def _left_out(report: Report, capability: str) -> bool:
    """Whether the suite knew the capability and judged none of it. A filtered run leaves out far more."""
    return (
        not report["run"]["filtered"]
        and report["totals"]["cases"] > 0
        and any(row["id"] == capability for row in report["capabilities"])
        and not any(row["capability"] == capability and is_judged(row) for row in report["clauses"])
    )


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
        *((names(ids), reason) for reason, ids in by_reason(clauses).items()),
    ]


def to_do(report: Report) -> list[tuple[str, list[str]]]:
    """Each reason why clauses were not run, with those clauses. The reason that blocks most comes first."""
    groups = by_reason([row for row in report["clauses"] if row["status"] == "not-run"])
    groups.pop(PARTIAL_RUN, None)
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    return [(reason or "the report gives no reason", clauses) for reason, clauses in ranked]


def by_reason(clauses: list[ClauseRow]) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for row in clauses:
        ids.setdefault(row["reason"], []).append(row["id"])
    return ids


def names(clauses: list[str]) -> str:
    return ", ".join(first_few(clauses, 6))


def error_codes(report: Report) -> list[ErrorCodeRow]:
    """Those that did not always come when they were due are first."""
    return sorted(report["errorCodes"], key=lambda row: not is_mismatched(row))


def is_mismatched(row: ErrorCodeRow) -> bool:
    return row["matched"] < row["expected"]


def findings_of_code(report: Report, row: ErrorCodeRow) -> list[ShownFinding]:
    """The findings in which the code was due and did not come."""
    if not is_mismatched(row):
        return []
    return [each for each in outline.findings(report) if each.finding["expected"].startswith(row["code"])]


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

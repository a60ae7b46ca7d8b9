"""The summary at the end of a run, as plain lines that are safe to print."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from dsh_reports import wording
from dsh_reports.model import BaselineReview, ClauseRow, Finding, Problem, Report, fails_the_run
from dsh_reports.saved_cases import replay_commands
from dsh_reports.text import clipped, counted, first_few, printable

_MOST_STEPS = 12
_MOST_PROBLEMS = 5
_MOST_ITEMS = 15
_WIDTH = 400


def summary(report: Report, folder: Path | None, more_failures: Iterable[str] = ()) -> list[str]:
    """`more_failures` are reasons why the run fails that the report does not hold."""
    replays = replay_commands(report, folder) if folder else {}
    blocks = [
        *_finding_blocks(report, replays),
        *problem_blocks(report["problems"]),
        _reasons("not claimed, so not judged:", wording.not_claimed(report)),
        _reasons("not run:", wording.not_run(report)),
        [f"note: {clipped(note, 2 * _WIDTH)}" for note in wording.notes(report)],
        baseline_lines(report["baseline"]) if "baseline" in report else [],
        [*_verdict(report, folder), *_failure([*wording.run_failures(report), *more_failures])],
    ]
    return [line for block in blocks if block for line in ("", *block)][1:]


def finding_lines(finding: Finding, clause_row: ClauseRow, replay: str | None) -> list[str]:
    lines = [_heading(clause_row), *evidence_lines(finding)]
    if ground := clause_row.get("ground"):
        lines.append(f"  level     {clipped(ground, _WIDTH)}")
    for label, url in wording.sources(clause_row):
        lines.append(f"  source    {clipped(label, 120)}  {url}".rstrip())
    if replay:
        lines.append(f"  replay    {printable(replay)}")
    return lines


def evidence_lines(finding: Finding) -> list[str]:
    """The calls, what was expected of them, and what came."""
    lines = []
    steps = wording.steps(finding, _MOST_STEPS, _WIDTH)
    digits = len(str(len(finding["steps"])))
    for step in steps:
        label = f"{step.number:>{digits}}." if step.number else " " * (digits + 1)
        mark = "   <- here" if step.failing and step is not steps[-1] else ""
        lines.append(f"  {label} {step.lines[0]}{mark}")
        lines += [" " * (digits + 4) + line for line in step.lines[1:]]
    lines.append(f"  expected  {clipped(finding['expected'], _WIDTH)}")
    lines.append(f"  got       {clipped(finding['actual'], _WIDTH)}")
    if not finding.get("recurs", True):
        lines.append(f"  note      {wording.NOT_AGAIN}")
    return lines


def problem_blocks(problems: list[Problem]) -> list[list[str]]:
    blocks = []
    for problem in problems[:_MOST_PROBLEMS]:
        case = f", case {clipped(problem['caseId'], 120)}" if problem["caseId"] else ""
        message = wording.message(problem)
        lines = [f"problem in the {problem['party']}{case}: {message[0]}"]
        # The bar keeps a CI system from taking a line of the store's for a command of its own.
        lines += [f"  | {line}" for line in message[1:]]
        if stderr := wording.stderr_end(problem):
            lines += ["  end of stderr:", *(f"  | {line}" for line in stderr)]
        blocks.append(lines)
    if len(problems) > _MOST_PROBLEMS:
        blocks.append([f"... and {counted(len(problems) - _MOST_PROBLEMS, 'more problem')} in report.json"])
    return blocks


def baseline_lines(review: BaselineReview) -> list[str]:
    lines = [f"baseline {clipped(review['file'], _WIDTH)}: {wording.baseline_tally(review)}"]
    for label, items in (("new", review["new"]), ("stale", review["stale"])):
        lines += [f"  {label:<6} {clipped(item, _WIDTH)}" for item in first_few(items, _MOST_ITEMS)]
    if review["new"] or review["stale"]:
        lines.append("  To accept these changes, run again with --impl-update-baseline.")
    if unconfirmed := review.get("unconfirmed"):
        lines += [f"  kept   {clipped(item, _WIDTH)}" for item in first_few(unconfirmed, _MOST_ITEMS)]
        lines.append("  Delete a kept line yourself if you have fixed its fault.")
    return lines


def _heading(row: ClauseRow) -> str:
    return clipped(f"{row['id']} ({row['level']}, {row['source']}): {row['rule']}", 2 * _WIDTH)


def _finding_blocks(report: Report, replays: dict[str, str]) -> list[list[str]]:
    """Known failures take one line each, so that a new one stands out."""
    blocks, known = [], []
    for finding, row in wording.findings(report):
        if wording.is_known(report, row):
            known.append(f"known: {row['id']} ({row['level']}) fails in {counted(row['failures'], 'case')}")
            continue
        heading, *rest = finding_lines(finding, row, replays.get(row["id"]))
        blocks.append([heading if fails_the_run(row, report["run"]) else f"warning: {heading}", *rest])
    return [*blocks, known]


def _reasons(title: str, reasons: list[tuple[str, str]]) -> list[str]:
    lines = [f"  {clipped(f'{what}: {why}', 2 * _WIDTH)}" for what, why in reasons]
    return [title, *lines] if lines else []


def _failure(reasons: list[str]) -> list[str]:
    return [printable(f"The run fails: {'; '.join(dict.fromkeys(reasons))}")] if reasons else []


def _headline(report: Report) -> str:
    return wording.verdict(report).replace(report["verdict"], report["verdict"].upper())


def _verdict(report: Report, folder: Path | None) -> list[str]:
    lines = [f"gap: {clipped(gap, _WIDTH)}" for gap in first_few(report["gaps"], _MOST_ITEMS)]
    lines += [
        f"incomplete: {row['id']}, because {why}"
        for row in report["capabilities"]
        if (why := wording.why_incomplete(report, row))
    ]
    if folder:
        lines.append(f"report: {printable(str(folder / 'report.html'))}")
    lines.append(f"{_headline(report)}: {wording.subject(report)}: {wording.tally(report)}")
    return [*lines, wording.extent(report)]

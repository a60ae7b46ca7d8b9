"""The summary at the end of a run, as plain lines that are safe to print."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from dsh_reports import commands, outline, wording
from dsh_reports.model import BaselineReview, ClauseRow, Finding, Problem, Report, fails_the_run
from dsh_reports.outline import ShownCase, ShownCause, ShownFinding
from dsh_reports.saved_cases import replay_commands
from dsh_reports.text import clipped, counted, first_few, printable

_MOST_STEPS = 12
_MOST_PROBLEMS = 5
_MOST_OUTPUT_LINES = 16
_MOST_TO_DO = 10
_MOST_ITEMS = 15
_WIDTH = 400


def summary(report: Report, folder: Path | None, more_failures: Iterable[str] = ()) -> list[str]:
    """`more_failures` are reasons why the run fails that the report does not hold."""
    replays = replay_commands(report, folder) if folder else {}
    causes = outline.causes(report)
    blocks = [
        _cause_list(causes),
        *_cause_blocks(report, causes, replays),
        _known_failures(causes),
        *problem_blocks(report["problems"]),
        _to_do(report),
        _not_claimed(report),
        [f"note: {clipped(note, 2 * _WIDTH)}" for note in wording.notes(report)],
        baseline_lines(report["baseline"]) if "baseline" in report else [],
        [*_verdict(report, folder), *_failure([*wording.run_failures(report), *more_failures])],
    ]
    return [line for block in blocks if block for line in ("", *block)][1:]


def finding_lines(finding: Finding, clause_row: ClauseRow, replay: str | None) -> list[str]:
    case = ShownCase([ShownFinding(finding["clause"], finding, clause_row)])
    return _case_block(case, [_heading(clause_row)], {finding["clause"]: replay} if replay else {})


def step_lines(case: ShownCase) -> list[str]:
    lines = []
    steps = wording.steps(case, _MOST_STEPS, _WIDTH)
    digits = len(str(len(case.steps)))
    for step in steps:
        label = f"{step.number:>{digits}}." if step.number else " " * (digits + 1)
        mark = "   <- here" if step.failing and step is not steps[-1] else ""
        lines.append(f"{label} {step.lines[0]}{mark}")
        lines += [" " * (digits + 2) + line for line in step.lines[1:]]
    return lines


def outcome_lines(finding: Finding, case: ShownCase) -> list[str]:
    return [
        f"expected  {clipped(finding['expected'], _WIDTH)}",
        f"got       {clipped(wording.got(finding, case), _WIDTH)}",
        *([] if finding.get("recurs", True) else [f"note      {wording.NOT_AGAIN}"]),
    ]


def debugging_lines(case: ShownCase, replays: Mapping[str, str]) -> list[str]:
    """The store's stack and output, and the command that runs the case again."""
    lines = quoted_lines(case.stacks, case.outputs)
    return lines + [f"replay    {replays[each.name]}" for each in case.to_replay if each.name in replays]


def quoted_lines(stacks: Iterable[str], outputs: Iterable[str]) -> list[str]:
    return [
        f"{'' if number else label:<10}| {line}".rstrip()
        for label, texts in (("stack", stacks), ("output", outputs))
        for text in filter(None, texts)
        for number, line in enumerate(wording.excerpt(text, _MOST_OUTPUT_LINES))
    ]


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


def _cause_list(causes: list[ShownCause]) -> list[str]:
    lines = []
    digits = len(str(len(causes)))
    for number, cause in enumerate(causes, 1):
        clauses = ", ".join(first_few([each.row["id"] for each in cause.by_clause], 8))
        title = f"{clipped(cause.title, _WIDTH)} [{clauses}]" if cause.severity else clauses
        labels = wording.labels(cause)
        lines.append(f"  {number:>{digits}}. {labels and f'{labels}: '}{title}")
    return [f"{wording.causes_heading(causes)}:", *lines] if lines else []


def _cause_blocks(report: Report, causes: list[ShownCause], replays: Mapping[str, str]) -> list[list[str]]:
    def heading(row: ClauseRow) -> str:
        return _heading(row) if fails_the_run(row, report["run"]) else f"warning: {_heading(row)}"

    blocks = []
    for number, cause in enumerate(causes, 1):
        cases = cause._replace(findings=[each for each in cause.findings if not each.is_known]).cases
        if cases and cause.severity:
            blocks.append([f"--- cause {number}: {clipped(cause.title, _WIDTH)}"])
        blocks += [
            _case_block(case, [heading(each.row) for each in case.findings], replays) for case in cases
        ]
    return blocks


def _case_block(case: ShownCase, headings: list[str], replays: Mapping[str, str]) -> list[str]:
    outcomes = [outcome_lines(each.finding, case) for each in case.findings]
    # The sources of every clause would bury the outcomes. The pages have them all.
    outcomes[0] += _basis(case.findings[0].row)
    if len(outcomes) == 1:
        title, body = headings[0], outcomes[0]
    else:
        title, body = f"These calls break {len(outcomes)} clauses:", []
        for heading, outcome in zip(headings, outcomes, strict=True):
            body += [heading, *_indented(outcome)]
    return [title, *_indented([*step_lines(case), *body, *debugging_lines(case, replays)])]


def _basis(row: ClauseRow) -> list[str]:
    lines = [f"level     {clipped(row['ground'], _WIDTH)}"] if row.get("ground") else []
    return lines + [f"source    {clipped(label, 120)}  {url}".rstrip() for label, url in wording.sources(row)]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _known_failures(causes: list[ShownCause]) -> list[str]:
    """They take one line each, so that a new one stands out."""
    rows = {each.row["id"]: each.row for cause in causes for each in cause.findings if each.is_known}
    return [
        f"known: {name} ({row['level']}) fails in {counted(row['failures'], 'case')}"
        for name, row in rows.items()
    ]


def _to_do(report: Report) -> list[str]:
    if report["run"]["filtered"] or not report["totals"]["cases"]:
        # The filter or the problem above is then what blocks most clauses.
        return []
    items = [f"- {clipped(why, _WIDTH)} [{wording.names(clauses)}]" for why, clauses in wording.to_do(report)]
    return [f"{wording.TO_DO}:", *_indented(first_few(items, _MOST_TO_DO))] if items else []


def _not_claimed(report: Report) -> list[str]:
    names = ", ".join(what for what, _ in wording.not_claimed(report))
    if not names or report["run"]["filtered"]:
        return []
    return [f"not claimed, so not judged: {clipped(names, _WIDTH)} (the report says how to claim each)"]


def _failure(reasons: list[str]) -> list[str]:
    return [printable(f"The run fails: {'; '.join(dict.fromkeys(reasons))}")] if reasons else []


def _headline(report: Report) -> str:
    return wording.verdict(report).replace(report["verdict"], report["verdict"].upper())


def _verdict(report: Report, folder: Path | None) -> list[str]:
    lines = [f"gap: {clipped(gap, _WIDTH)}" for gap in first_few(report["gaps"], _MOST_ITEMS)]
    if report["verdict"] == "incomplete" and report["run"]["finished"]:
        lines.append(f"{wording.FULL_VERDICT} {commands.whole_run_command(report)}")
    for row in report["capabilities"]:
        if why := wording.why_incomplete(report, row):
            lines.append(f"incomplete: {row['id']}, because {why}")
            # The to-do list has the reasons of clauses that were not run.
            of_row = [clause for clause in report["clauses"] if clause["capability"] == row["id"]]
            reasons = wording.by_reason([clause for clause in of_row if clause["status"] == "not-claimed"])
            lines += [f"  - {clipped(reason, 2 * _WIDTH)}" for reason in reasons]
    if folder:
        lines.append(f"report: {printable(str(folder / 'report.html'))}")
    lines.append(f"{_headline(report)}: {wording.subject(report)}: {wording.tally(report)}")
    return [*lines, wording.extent(report)]

"""report.md, for a GitHub job summary. Text from a store appears only as code, where nothing is markup."""

import re
from collections.abc import Iterable, Iterator, Mapping

from dsh_reports import commands, outline, terminal, wording
from dsh_reports.model import CapabilityRow, ClauseRow, ErrorCodeRow, Report
from dsh_reports.outline import ShownCase, ShownCause, ShownFinding
from dsh_reports.text import clipped, counted, first_few

# GitHub drops a step's summary above 1 MiB.
MAX_BYTES = 1_000_000

_CUT = "The rest does not fit in a job summary. See report.html."
_MOVED = "For a downloaded report, `dsh-conformance report FOLDER` prints replay lines with its new paths."
# What GitHub acts on inside a line, with bare addresses, mentions, emoji names and formulas.
_MARKUP = r"[\\`*_\[\]<>&~$@#]|:(?=\S)|(?<=www)\."
_ICONS = {
    "conformant": "✅",
    "passed": "✅",
    "nonconformant": "❌",
    "failed": "❌",
    "warning": "⚠️",
    "incomplete": "⚪",
    "not-run": "⚪",
    "not-claimed": "➖",
}


def render(report: Report, replays: Mapping[str, str]) -> str:
    kept, room = [], MAX_BYTES - len(_CUT) - 1
    for block in _blocks(report, replays):
        room -= len(block.encode()) + 2
        if room < 0:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _blocks(report: Report, replays: Mapping[str, str]) -> Iterator[str]:
    verdict, suite = report["verdict"], report["suite"]
    yield f"## {_ICONS[verdict]} {_code(wording.subject(report))}: {wording.verdict(report)}"
    yield f"dsh-memory-protocol v1: **{wording.tally(report)}.**"
    yield f"{_prose(wording.extent(report))}. Judged by {_code(suite['name'] + ' ' + suite['version'])}."
    if reasons := wording.run_failures(report):
        yield f"{_ICONS['failed']} **The run fails:** {_prose('; '.join(reasons))}."
    if causes := outline.causes(report):
        yield f"### {wording.causes_heading(causes)}"
        yield "\n".join(
            f"{number}. {_title(cause)}: {_clause_names(cause.by_clause)}"
            for number, cause in enumerate(causes, 1)
        )
    if to_do := wording.to_do(report):
        yield f"### {wording.TO_DO}"
        yield "\n".join(f"- {_code(wording.names(clauses))}: {_prose(why)}" for why, clauses in to_do)
    if report["gaps"]:
        yield "### The run is not complete"
        yield "\n".join(f"- {_code(gap)}" for gap in first_few(report["gaps"], 20))
        yield wording.FULL_VERDICT
        yield _fenced([clipped(commands.whole_run_command(report), 2000)])
    # A note may quote a store.
    yield from (f"Note: {_code(note)}" for note in wording.notes(report))
    if "baseline" in report:
        yield "### Baseline"
        yield _fenced(terminal.baseline_lines(report["baseline"]))
    if report["problems"]:
        yield "### Problems"
        yield from map(_fenced, terminal.problem_blocks(report["problems"]))
    yield "### Capabilities"
    yield _table(
        ["Capability", "Result", "Covers"],
        (
            [_code(row["id"]), _capability_result(report, row), _prose(row["summary"])]
            for row in report["capabilities"]
        ),
    )
    if absent := wording.not_claimed(report):
        yield "Not claimed, so not judged:"
        yield "\n".join(f"- {_code(what)}: {_prose(how)}" for what, how in absent)
    if causes:
        yield "### Findings"
        yield _MOVED
    for number, cause in enumerate(causes, 1):
        yield f"#### {number}. {_title(cause)}"
        yield from (_case(case, replays) for case in cause.cases)
    yield "### Error codes"
    yield _error_codes(report)
    yield _clauses(report)


def _title(cause: ShownCause) -> str:
    icon, labels = _ICONS["failed" if cause.is_must else "warning"], wording.labels(cause)
    return f"{icon} {_prose(cause.title)}{labels and f' ({labels})'}"


def _clause_names(findings: list[ShownFinding]) -> str:
    return ", ".join(_code(each.row["id"]) for each in findings)


def _case(case: ShownCase, replays: Mapping[str, str]) -> str:
    lines = terminal.step_lines(case)
    for each in case.findings:
        outcome = terminal.outcome_lines(each.finding, case)
        lines += outcome if len(case.findings) == 1 else [each.row["id"], *(f"  {line}" for line in outcome)]
    lines += (clipped(line, 2000) for line in terminal.debugging_lines(case, replays))
    return "\n\n".join([*map(_rule, case.findings), _fenced(lines)])


def _rule(shown: ShownFinding) -> str:
    row = shown.row
    extent = f"fails in {counted(row['failures'], 'case')}" + (", known to the baseline" * shown.is_known)
    basis = _basis(row) and f" Level and source: {_basis(row)}"
    name = f"**{_code(row['id'])}** ({row['level']}, {_prose(row['source'])})"
    return f"{name} {extent}. Rule: {_prose(row['rule'])}{basis}"


def _basis(row: ClauseRow) -> str:
    links = (f"[{_prose(label)}]({url})" if url else _prose(label) for label, url in wording.sources(row))
    return f"{_prose(row.get('ground', ''))} {', '.join(links)}".strip()


def _capability_result(report: Report, row: CapabilityRow) -> str:
    why = wording.why_incomplete(report, row)
    return _status(row["status"]) + (why and f": {_prose(why)}")


def _error_codes(report: Report) -> str:
    def cells(row: ErrorCodeRow) -> list[str]:
        return [
            (f"{_ICONS['failed']} " if wording.is_mismatched(row) else "") + _code(row["code"]),
            f"{row['expected']:,}",
            f"{row['matched']:,}",
            ", ".join(map(_code, wording.instead(row))),
            _clause_names(wording.findings_of_code(report, row)),
        ]

    header = ["Code", "Expected", "Matched", "Came instead", "Findings"]
    return _table(header, map(cells, wording.error_codes(report)))


def _clauses(report: Report) -> str:
    rows = (
        [
            _code(row["id"]),
            row["level"],
            _status(wording.status(row)),
            f"{row['cases']:,}",
            f"{row['failures']:,}",
            _prose(row["reason"]),
            _basis(row),
        ]
        for row in report["clauses"]
    )
    table = _table(["Clause", "Level", "Result", "Cases", "Failures", "Why not judged", "Rests on"], rows)
    return f"<details>\n<summary>Every clause</summary>\n\n{table}\n\n</details>"


def _status(status: str) -> str:
    return f"{_ICONS[status]} {status.replace('-', ' ')}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    # A bar ends a cell even inside code.
    lines = [header, ["---"] * len(header), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _prose(text: str) -> str:
    parts = wording.prose_parts(clipped(text, 1000))
    return "".join(_code(part) if code else re.sub(_MARKUP, r"\\\g<0>", part) for part, code in parts)


def _code(text: str) -> str:
    text = clipped(text, 1000) or " "
    ticks = _more_backticks_than_in(text)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _fenced(lines: list[str]) -> str:
    text = "\n".join(lines)
    fence = _more_backticks_than_in(text).ljust(3, "`")
    return f"{fence}text\n{text}\n{fence}"


def _more_backticks_than_in(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)

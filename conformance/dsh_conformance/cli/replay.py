"""`dsh-conformance replay`: runs saved cases, and shows each clause that they break."""

from __future__ import annotations

import argparse
from contextlib import closing
from pathlib import Path

from dsh_conformance.cli import CANNOT_RUN
from dsh_conformance.cli.store_arguments import add_store_arguments, settings_from
from dsh_conformance.options import Options
from dsh_conformance.runner.needs import needs
from dsh_conformance.session import Session
from dsh_reports import terminal
from dsh_reports.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_arguments(parser)
    parser.add_argument("--impl-strict", action="store_true", help="any SHOULD clause fails too")
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="FILE", help="a case file, or a folder of them"
    )


def run(args: argparse.Namespace) -> int:
    options = Options(
        "quick", strict=args.impl_strict, case_paths=tuple(args.paths), settings=settings_from(args)
    )
    with closing(Session(args.impl, options)) as session:
        session.start()
        parts = [part for part in session.parts if part.origin == "user"]
        session.selected = {part.id for part in parts}
        mismatches = []
        for part in parts:
            results, complete = session.run(part)
            session.record(part, results, complete)
            mismatches += [f"{result.id}: {result.mismatch}" for result in results if result.mismatch]
        report = session.report()
    clauses = {row["id"]: row for row in report["clauses"]}
    for finding in report["findings"]:
        print(*terminal.finding_lines(finding, clauses[finding["clause"]], None), "", sep="\n")
    for block in terminal.problem_blocks(report["problems"]):
        print(*block, sep="\n")
    claimed = set(session.claims.capabilities) if session.claims else None
    left_out = [
        f"{case['id']} was not run: it needs {', '.join(sorted(needs(case) - claimed))}"
        for case in session.own_cases
        if claimed is not None and case["id"] not in session.selected
    ]
    for line in mismatches + left_out:
        print(printable(line))
    print(f"cases judged: {report['totals']['cases']}; clauses broken: {len(report['findings'])}")
    if left_out or not report["run"]["finished"]:
        return CANNOT_RUN
    # A case that was saved for a SHOULD clause is replayed to learn whether that clause still breaks.
    aimed_at = {clause for case in session.own_cases for clause in case.get("clauses", ())}
    return int(
        bool(mismatches)
        or any(session.fails(clause) or clause in aimed_at for clause in session.tally.failures)
    )

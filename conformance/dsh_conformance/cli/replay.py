"""`dsh-conformance replay`: runs saved cases, and shows each clause that they break."""

import argparse
from contextlib import closing
from pathlib import Path

from dsh_conformance.cli import CANNOT_RUN
from dsh_conformance.cli.store_arguments import add_store_arguments, settings_from
from dsh_conformance.debugging import Console
from dsh_conformance.findings.provenance import has_broken_its_clause
from dsh_conformance.options import Options
from dsh_conformance.runner.needs import is_interrupted, needs
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.session import Session
from dsh_conformance.suite import Part
from dsh_fixtures.cases import Case, walk
from dsh_fixtures.ledger import CLAUSES
from dsh_reports import terminal
from dsh_reports.text import printable

_TRIES = 50


def _count(given: str) -> int:
    if not given.isdecimal() or int(given) < 1:
        raise argparse.ArgumentTypeError(f"{given!r} is not a whole number above 0")
    return int(given)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_arguments(parser)
    parser.add_argument("--impl-strict", action="store_true", help="any SHOULD clause fails too")
    parser.add_argument("--pdb", action="store_true", help="stop in a Python store where it throws")
    parser.add_argument(
        "--tries",
        type=_count,
        default=_TRIES,
        metavar="N",
        help=f"how often to run a case that depends on timing (default: {_TRIES})",
    )
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="FILE", help="a case file, or a folder of them"
    )


def run(args: argparse.Namespace) -> int:
    options = Options(
        "quick", strict=args.impl_strict, case_paths=tuple(args.paths), settings=settings_from(args)
    )
    console = Console(live_output=True, post_mortem=args.pdb)
    with closing(Session(args.impl, options, own_cases_only=True, console=console)) as session:
        session.start()
        parts = [part for part in session.parts if part.origin == "user"]
        session.selected = {part.id for part in parts}
        results: dict[str, CaseResult] = {}
        for part in parts:
            of_part, complete = _run_until_it_fails(session, part, args.tries)
            session.record(part, of_part, complete)
            for result in of_part:
                session.debugging.examine(result)
            results |= {result.id: result for result in of_part}
        report = session.report()
    clauses = {row["id"]: row for row in report["clauses"]}
    for finding in report["findings"]:
        print(*terminal.finding_lines(finding, clauses[finding["clause"]], None), "", sep="\n")
    for block in terminal.problem_blocks(report["problems"]):
        print(*block, sep="\n")
    mismatches = [f"{result.id}: {result.mismatch}" for result in results.values() if result.mismatch]
    unproven = [
        why for case in session.own_cases if (why := _why_unproven(session, case, results.get(case["id"])))
    ]
    for line in [*mismatches, *unproven, *filter(None, map(_what_is_mended, results.values()))]:
        print(printable(line))
    broken = session.tally.failures
    warnings = sum(CLAUSES[clause].level == "SHOULD" for clause in broken)
    share = f", {warnings} of them SHOULD" if warnings else ""
    print(f"cases judged: {report['totals']['cases']}; clauses broken: {len(broken)}{share}")
    if any(map(session.fails, broken)) or any(_fails(session, each) for each in results.values()):
        return 1
    if unproven or not report["run"]["finished"] or any(result.is_cut_short for result in results.values()):
        return CANNOT_RUN
    return int(bool(mismatches))


def _run_until_it_fails(session: Session, part: Part, most: int) -> tuple[list[CaseResult], bool]:
    for tries in range(1, most + 1):
        results, complete = session.run(part)
        # A case that moves a crash or a full disk through its calls has made its own search.
        if not any(result.by_chance for result in results) or any(map(is_interrupted, part.cases())):
            return results, complete
        if any(_fails(session, result) or result.problem for result in results):
            print(printable(f"{part.id} depends on timing, and failed at try {tries} of {most}"))
            return results, complete
    print(printable(f"{part.id} depends on timing, and did not fail in {most} tries"))
    return results, complete


def _fails(session: Session, result: CaseResult) -> bool:
    # A case that was saved for a SHOULD clause is replayed to learn whether that clause still breaks.
    aimed_at = result.case.get("clauses", ()) if result.case else ()
    return any(session.fails(clause) or clause in aimed_at for clause in result.violations)


def _what_is_mended(result: CaseResult) -> str:
    """A case still fails once its own fault is mended, if it meets another on the way."""
    aimed_at = set(result.case.get("clauses", ())) if result.case else set()
    if not (aimed_at and aimed_at <= set(result.tested) - result.violations.keys()):
        return ""
    return f"{result.id} passes {', '.join(sorted(aimed_at))}, but breaks {', '.join(result.violations)}"


def _why_unproven(session: Session, case: Case, result: CaseResult | None) -> str:
    """Why the case says nothing of what it was saved for, if that is so."""
    if result is None:
        lacking = needs(case) - set(session.claims.capabilities) if session.claims else ()
        return f"{case['id']} was not run: it needs {', '.join(sorted(lacking))}" if lacking else ""
    aimed_at = case.get("clauses", [])
    # A case about an open choice may have nothing that it could put to the test.
    is_open = any(isinstance(call.get("expect"), list) for call in walk(case["calls"]))
    if not aimed_at or is_open or not result.judged or set(aimed_at).intersection(result.tested):
        return ""
    why = "".join(f": {result.obstacles[clause]}" for clause in aimed_at if clause in result.obstacles)
    # A mended store may go past the clause, as when it now refuses a call that it may refuse.
    claimed = session.claims.capabilities if session.claims else ()
    is_claimed = all(need in claimed for clause in aimed_at for need in CLAUSES[clause].needs)
    if has_broken_its_clause(case) and is_claimed and not (why or result.violations):
        return ""
    if result.violations and not why:
        why = f". Mend {', '.join(result.violations)}, and replay it again"
    return f"{case['id']} never put {' or '.join(aimed_at)} to the test{why}"

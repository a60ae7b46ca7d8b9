"""`dsh-conformance explain`: a clause's rule, its source, what it leaves open, and an example."""

import argparse
import difflib
import textwrap

from dsh_conformance.errors import CannotRun
from dsh_conformance.generate.storage.interruptions import crash_case, full_disk_cases
from dsh_conformance.runner.narration import narrate
from dsh_conformance.suite import written_cases
from dsh_fixtures.cases import Case
from dsh_fixtures.ledger import CLAUSES, Clause
from dsh_reports.text import printable

_WIDTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "clause", nargs="?", metavar="CLAUSE", help="a clause id; without one, all are listed"
    )


def run(args: argparse.Namespace) -> int:
    if args.clause is None:
        for clause in CLAUSES.values():
            print(f"{clause.id:28}{clause.level:8}{clause.capability}")
        return 0
    if args.clause not in CLAUSES:
        near = difflib.get_close_matches(args.clause, CLAUSES) or [
            name for name in CLAUSES if args.clause in name
        ]
        advice = f"did you mean {' or '.join(near[:5])}?" if near else "`dsh-conformance explain` lists them"
        raise CannotRun(f"there is no clause {args.clause!r}; {advice}")
    clause = CLAUSES[args.clause]
    heading = f"{clause.id} ({clause.level}, {clause.capability})"
    print(heading, _wrapped(clause.rule), _wrapped(clause.ground), f"Source: {clause.source}", sep="\n\n")
    for lines in clause.lines:
        print(f"  {lines.url}")
    print("\nLeft open:" if clause.open else "\nLeft open: nothing.")
    for choice in clause.open:
        print(_wrapped(choice, "  - "))
    example = _example(clause)
    print(f"\nExample ({example['id']}):")
    for number, (step, call) in enumerate(zip(narrate(example), example["calls"], strict=True), 1):
        first, *nested = map(printable, step.split("\n"))
        expected = call.get("expect", [])
        outcome = " or ".join(expected) if isinstance(expected, list) else expected
        print(
            f"  {number}. {first}{' -> ' if outcome else ''}{outcome}",
            *(f"       {line}" for line in nested),
            sep="\n",
        )
    return 0


def _wrapped(text: str, lead: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))


def _example(clause: Clause) -> Case:
    if "restart" in clause.needs:
        return crash_case(1, 0, ())
    if "file-limit" in clause.needs:
        return next(full_disk_cases(1, 0, ()))
    aimed = [case for case in written_cases() if clause.id in case.get("clauses", ())]
    return min(aimed, key=lambda case: (case["clauses"][0] != clause.id, len(case["calls"]) > 4))

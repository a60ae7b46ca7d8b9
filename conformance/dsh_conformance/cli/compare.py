"""`dsh-conformance compare`: exit status 1 if anything got worse between two reports."""

import argparse
from pathlib import Path

from dsh_reports import comparison, model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, help="the earlier report.json, or its folder")
    parser.add_argument("new", type=Path, help="the later one")
    parser.add_argument("--strict", action="store_true", help="count SHOULD clauses as regressions too")


def run(args: argparse.Namespace) -> int:
    old, new = model.read(args.old), model.read(args.new)
    changes = comparison.compare(old, new, args.strict)
    print("\n".join(comparison.lines(old, new, changes)))
    return 1 if changes.regressions else 0

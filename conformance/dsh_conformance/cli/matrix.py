"""`dsh-conformance matrix`: set many reports side by side on one page."""

import argparse
from pathlib import Path

from dsh_reports import model, ownership
from dsh_reports.files import write_text
from dsh_reports.render import matrix
from dsh_reports.text import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", metavar="REPORT", help="a report.json or its folder")
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        default=Path("matrix.html"),
        metavar="FILE",
        help="the page to write (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    reports = {source: model.read(source) for source in args.reports}
    ownership.refuse_if_foreign(args.out, ownership.MATRIX)
    write_text(args.out, ownership.sealed(matrix.render(reports), ownership.MATRIX))
    versions = matrix.suite_versions(reports)
    if len(versions) > 1:
        print(printable(f"note: the suite versions differ: {', '.join(versions)}"))
    print(printable(f"wrote {args.out} from {counted(len(reports), 'report')}"))
    return 0

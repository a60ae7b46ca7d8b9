"""`dsh-conformance report`: redraw every report from a report.json."""

import argparse
from pathlib import Path

from dsh_reports import folder, model, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "report",
        type=Path,
        nargs="?",
        default=Path("conformance-report"),
        help="a report.json or its folder (default: %(default)s)",
    )
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        metavar="DIR",
        help="where to write (default: beside a report.json, and in NAME-report/ for another NAME.json)",
    )


def run(args: argparse.Namespace) -> int:
    report = model.read(args.report)
    out = args.out or _default_folder(args.report)
    folder.write(report, out)
    print("\n".join(terminal.summary(report, out)))
    return 0


def _default_folder(source: Path) -> Path:
    if source.is_dir():
        return source
    # Writing beside a renamed copy would replace the report.json of some other run.
    return source.parent if source.name == "report.json" else source.with_name(f"{source.stem}-report")

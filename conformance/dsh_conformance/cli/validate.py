"""`dsh-conformance validate`: holds a user's documents to the protocol's schema and prose."""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter

from dsh_conformance.cli import CANNOT_RUN
from dsh_conformance.document_files import Located, kinds_of, read_documents
from dsh_conformance.oracle.rules.documents import Fault, faults
from dsh_fixtures.jsontext import MAX_BYTES, MAX_DEPTH
from dsh_fixtures.schema import KINDS
from dsh_reports.text import printable

MAX_SHOWN = 50
_MAX_RULE = 160
_MAX_VALUE = 80


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="JSON or JSON Lines in UTF-8; - reads stdin")
    parser.add_argument(
        "--kind", choices=KINDS, help="what the documents are (default: told by their fields)"
    )
    parser.epilog = (
        f"A file may have up to {MAX_BYTES // 2**20} MiB and {MAX_DEPTH} levels of nesting. Its first "
        f"{MAX_SHOWN} faults are shown. Exit status: 0 no fault, 1 faults, 2 a file could not be read."
    )


def run(args: argparse.Namespace) -> int:
    return max(_check_file(name, args.kind) for name in args.files)


def _check_file(name: str, kind: str | None) -> int:
    label = "<stdin>" if name == "-" else name
    try:
        found = read_documents(name)
        kinds = [kind] * len(found) if kind else kinds_of([item.document for item in found])
    except ValueError as error:
        print(printable(f"dsh-conformance: {label}: {error}"), file=sys.stderr)
        return CANNOT_RUN
    total = 0
    for item, item_kind in zip(found, kinds, strict=True):
        for fault in faults(item_kind, item.document):
            if fault.ground != "open":
                total += 1
                if total <= MAX_SHOWN:
                    print(printable(_fault_line(label, item, fault)))
    print(printable(f"{label}: {_summary(total, kinds)}"))
    return 1 if total else 0


def _fault_line(label: str, item: Located, fault: Fault) -> str:
    place = label if item.line is None else f"{label}:{item.line}"
    pointer = item.pointer + fault.pointer or "(document)"
    value = _cut(json.dumps(fault.value, ensure_ascii=False), _MAX_VALUE)
    return f"{place}: {pointer}: [{fault.ground}] {_cut(fault.rule, _MAX_RULE)}; value: {value}"


def _summary(total: int, kinds: list[str]) -> str:
    checked = ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items()) or "an empty list"
    if not total:
        return f"valid ({checked})"
    hidden = f", the first {MAX_SHOWN} shown" if total > MAX_SHOWN else ""
    return f"{total} {'fault' if total == 1 else 'faults'}{hidden} ({checked})"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."

"""`dsh-conformance validate`: holds a user's documents to the protocol's schema and prose."""

import argparse
import json
import re
import sys
from bisect import insort
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from dsh_conformance.cli import CANNOT_RUN
from dsh_conformance.document_files import Located, read_documents, with_kinds
from dsh_conformance.oracle.rules.documents import Fault, faults
from dsh_fixtures.jsontext import MAX_DEPTH, MAX_MIB
from dsh_fixtures.schema import KINDS
from dsh_reports.text import printable

_PLACES_SHOWN = 3
_MAX_RULE = 160
_MAX_VALUE = 80


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="JSON or JSON Lines in UTF-8; - reads stdin")
    parser.add_argument(
        "--kind", choices=KINDS, help="what the documents are (default: told by their fields)"
    )
    parser.epilog = (
        f"Each line or top-level value may have up to {MAX_MIB} MiB and {MAX_DEPTH} levels of nesting. "
        "Exit status: 0 no fault, 1 faults, 2 a file could not be read."
    )


def run(args: argparse.Namespace) -> int:
    return max(_check_file(name, args.kind) for name in args.files)


@dataclass
class _Group:
    """The faults that break one rule in one field."""

    count: int = 0
    first: list[tuple[Located, Fault]] = field(default_factory=list)

    def add(self, item: Located, fault: Fault) -> None:
        self.count += 1
        if len(self.first) < _PLACES_SHOWN or item.number < self.first[-1][0].number:
            insort(self.first, (item._replace(document=None), fault), key=lambda found: found[0].number)
            del self.first[_PLACES_SHOWN:]


def _check_file(name: str, given_kind: str | None) -> int:
    label = "<stdin>" if name == "-" else name
    items = read_documents(name)
    kinds: Counter[str] = Counter()
    groups: defaultdict[tuple[str, str, str], _Group] = defaultdict(_Group)
    try:
        for kind, item in ((given_kind, item) for item in items) if given_kind else with_kinds(items):
            kinds[kind] += 1
            for fault in faults(kind, item.document):
                if fault.ground != "open":
                    groups[kind, _any_index(fault.pointer), _any_value(fault.rule)].add(item, fault)
    except (ValueError, OSError) as error:
        print(printable(f"dsh-conformance: {label}: {error}"), file=sys.stderr)
        return CANNOT_RUN
    for group in sorted(groups.values(), key=lambda group: group.first[0][0].number):
        print(printable(_group_line(label, group)))
    print(printable(f"{label}: {_summary(sum(group.count for group in groups.values()), kinds)}"))
    return 1 if groups else 0


@lru_cache(maxsize=256)
def _any_index(pointer: str) -> str:
    return re.sub(r"/\d+", "/*", pointer)


def _any_value(rule: str) -> str:
    """The rule without what it quotes from the document, so that a file can have only so many groups."""
    return rule if rule.startswith("required:") else rule.partition(":")[0].partition(" (")[0]


def _group_line(label: str, group: _Group) -> str:
    (item, fault), *others = group.first
    place = label if item.line is None else f"{label}:{item.line}"
    pointer = item.pointer + fault.pointer or "(document)"
    value = _cut(json.dumps(fault.value, ensure_ascii=False), _MAX_VALUE)
    line = f"{place}: {pointer}: [{fault.ground}] {_cut(fault.rule, _MAX_RULE)}; value: {value}"
    if not others:
        return line
    more = ", ..." if group.count > _PLACES_SHOWN else ""
    return f"{line}; {group.count} times, also at {', '.join(_place(*other) for other in others)}{more}"


def _place(item: Located, fault: Fault) -> str:
    pointer = item.pointer + fault.pointer
    return pointer if item.line is None else f"line {item.line} {pointer}".rstrip()


def _summary(total: int, kinds: Counter[str]) -> str:
    checked = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "an empty list"
    return f"{total} {'fault' if total == 1 else 'faults'} ({checked})" if total else f"valid ({checked})"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."

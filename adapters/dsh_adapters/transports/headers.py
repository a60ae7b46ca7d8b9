"""Reads the HTTP headers that a user gives."""

import os
import re

from dsh_adapters.base import AdapterError

HEADERS_VARIABLE = "DSH_CONFORMANCE_HEADERS"
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([\t -~]*)", re.ASCII)


def read_headers(lines: list[str]) -> dict[str, str]:
    """Parse "Name: value" lines: those in the environment, then these, which win."""
    headers: dict[str, tuple[str, str]] = {}
    sources = {HEADERS_VARIABLE: os.environ.get(HEADERS_VARIABLE, "").split("\n"), "the headers given": lines}
    for source, source_lines in sources.items():
        for number, line in enumerate(source_lines, 1):
            if not (line := line.removeprefix("\ufeff").strip()):
                continue
            if not (match := _HEADER.fullmatch(line)):
                # The line itself is not quoted: it is likely to be a secret.
                raise AdapterError(f'line {number} of {source} is not "Name: value" in printable ASCII')
            headers[match[1].lower()] = (match[1], match[2])
    return dict(headers.values())

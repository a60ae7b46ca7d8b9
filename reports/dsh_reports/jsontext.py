"""report.json as text."""

from __future__ import annotations

import json
import re
from typing import TypeVar

from dsh_reports.model import Report

SIGNATURE = '"errorCodes":'

T = TypeVar("T")


def without_surrogates(value: T) -> T:
    """Spell out lone surrogates, which strict JSON readers and validators refuse even when escaped."""
    text = json.dumps(value, ensure_ascii=False)
    spelled = re.sub("[\ud800-\udfff]", lambda found: f"\\\\u{ord(found[0]):x}", text)
    return value if spelled == text else json.loads(spelled)


def render(report: Report) -> str:
    """One row per line: it greps and diffs well, and is much quicker to write than indented JSON."""
    members = []
    for name, value in without_surrogates(report).items():
        if isinstance(value, list) and value:
            text = "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        else:
            text = json.dumps(value)
        members.append(f"  {json.dumps(name)}: {text}")
    return "{\n" + ",\n".join(members) + "\n}\n"

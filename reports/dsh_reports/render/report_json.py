"""report.json as text."""

import json

from dsh_reports.model import Report
from dsh_reports.text import without_surrogates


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

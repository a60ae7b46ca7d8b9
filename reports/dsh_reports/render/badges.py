"""Badges, as SVG files and as shields.io endpoints."""

import json
import re
from typing import NamedTuple

import anybadge  # type: ignore[import-untyped]

from dsh_reports import wording
from dsh_reports.model import CapabilityRow, ClauseRow, Report, failed, is_thorough
from dsh_reports.text import counted

# Dark enough for white text.
_FILLS = {"brightgreen": "#2e7d32", "red": "#c62828", "lightgrey": "#6e7781"}
_MESSAGES = r"(conformant( \(core\))?|passed|incomplete|[\d,]+ clauses? failed)"


class Badge(NamedTuple):
    message: str
    color: str


class _Drawing(anybadge.Badge):  # type: ignore[misc]
    def get_text_width(self, text: str) -> int:
        # The library's measure tries to import `emoji` for every character, 30 ms a badge. Ours are ASCII.
        return round(6.5 * len(text))


INCOMPLETE = Badge("incomplete", "lightgrey")


def overall(report: Report) -> Badge:
    if broken := failed(report, "MUST"):
        return _failing(broken)
    if report["verdict"] == "conformant" and is_thorough(report["run"]):
        return Badge(wording.verdict(report), "brightgreen")
    return INCOMPLETE


def for_capability(report: Report, capability: CapabilityRow) -> Badge:
    if broken := [row for row in failed(report, "MUST") if row["capability"] == capability["id"]]:
        return _failing(broken)
    # A program that only validates documents always has one gap, the core, and can still pass its own part.
    lacks_core = any(row["id"] == "core" and row["status"] == "not-claimed" for row in report["capabilities"])
    whole = is_thorough(report["run"]) and len(report["gaps"]) <= (1 if lacks_core else 0)
    return Badge("passed", "brightgreen") if whole and capability["status"] == "passed" else INCOMPLETE


def names(capability: str = "") -> tuple[str, str]:
    stem = f"badge-{capability}" if capability else "badge"
    return f"{stem}.svg", f"{stem}.json"


def files(badge: Badge, capability: str = "") -> dict[str, str]:
    """The text of a badge's two files, by name."""
    image_name, endpoint_name = names(capability)
    label = _label(capability)
    drawing = _Drawing(label, badge.message, default_color=_FILLS[badge.color], num_padding_chars=0.7)
    endpoint = {"schemaVersion": 1, "label": label, "message": badge.message, "color": badge.color}
    return {image_name: drawing.badge_svg_text, endpoint_name: json.dumps(endpoint) + "\n"}


def is_badge(text: str, name: str) -> bool:
    """Whether the text has the exact form that `files` gives to the file of this name."""
    stem, _, suffix = name.rpartition(".")
    label = re.escape(_label(stem.partition("-")[2]))
    forms = {
        "json": rf'{{"schemaVersion": 1, "label": "{label}", "message": "{_MESSAGES}", "color": "[a-z]+"}}',
        "svg": rf'(?=.*id="anybadge_)(?=.*fill="({"|".join(_FILLS.values())})")(?=.*>{label}</text>)'
        rf"<\?xml.*>{_MESSAGES}</text>\s*</g>\s*</svg>",
    }
    return suffix in forms and re.fullmatch(forms[suffix], text, re.DOTALL) is not None


def _label(capability: str) -> str:
    return f"dsh-memory {capability}" if capability else "dsh-memory-protocol v1"


def _failing(clauses: list[ClauseRow]) -> Badge:
    return Badge(f"{counted(len(clauses), 'clause')} failed", "red")

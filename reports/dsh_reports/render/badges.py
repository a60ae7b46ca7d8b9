"""Badges, as SVG files and as shields.io endpoints."""

from __future__ import annotations

import json
from typing import NamedTuple

import anybadge  # type: ignore[import-untyped]

from dsh_reports.model import CapabilityRow, ClauseRow, Report, failed, is_thorough
from dsh_reports.text import counted

# Dark enough for white text.
_FILLS = {"brightgreen": "#2e7d32", "red": "#c62828", "lightgrey": "#6e7781"}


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
        return Badge("conformant", "brightgreen")
    return INCOMPLETE


def for_capability(report: Report, capability: CapabilityRow) -> Badge:
    if broken := [row for row in failed(report, "MUST") if row["capability"] == capability["id"]]:
        return _failing(broken)
    # A program that only validates documents always has one gap, the core, and can still pass its own part.
    lacks_core = any(row["id"] == "core" and row["status"] == "not-claimed" for row in report["capabilities"])
    whole = is_thorough(report["run"]) and len(report["gaps"]) <= (1 if lacks_core else 0)
    return Badge("passed", "brightgreen") if whole and capability["status"] == "passed" else INCOMPLETE


def files(badge: Badge, capability: str = "") -> dict[str, str]:
    """The text of a badge's two files, by name."""
    stem = f"badge-{capability}" if capability else "badge"
    label = _label(capability)
    drawing = _Drawing(label, badge.message, default_color=_FILLS[badge.color], num_padding_chars=0.7)
    endpoint = {"schemaVersion": 1, "label": label, "message": badge.message, "color": badge.color}
    return {f"{stem}.svg": drawing.badge_svg_text, f"{stem}.json": json.dumps(endpoint) + "\n"}


def signature(name: str) -> str:
    """Text that only our own badge of this file name holds, so a user's copy under another name is theirs."""
    stem, _, suffix = name.rpartition(".")
    label = _label(stem.partition("-")[2])
    return f">{label}</text>" if suffix == "svg" else json.dumps(label)


def _label(capability: str) -> str:
    return f"dsh-memory {capability}" if capability else "dsh-memory-protocol v1"


def _failing(clauses: list[ClauseRow]) -> Badge:
    return Badge(f"{counted(len(clauses), 'clause')} failed", "red")

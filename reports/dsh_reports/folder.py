"""Writes the report folder. It may be any folder of the user's, so only our own files are ever replaced."""

from __future__ import annotations

from pathlib import Path

from dsh_reports.errors import ReportError
from dsh_reports.files import holds, refuse_if_foreign, write_text
from dsh_reports.model import Report
from dsh_reports.render import badges, html, markdown, report_json
from dsh_reports.saved_cases import SavedCases, replay_commands

_REPORTS = {
    "report.json": report_json.SIGNATURE,
    "report.md": markdown.SIGNATURE,
    "report.html": html.SIGNATURE,
}


def begin(folder: Path) -> None:
    """Take down the last run's results, so that a run that dies leaves nothing green.

    Saved cases stay until `write`, because they may be this run's input.
    """
    _remove_ours(folder, keep={})
    _write_files(folder, badges.files(badges.INCOMPLETE))
    # Say now, not after the run, that the reports cannot be written.
    for name in _REPORTS:
        refuse_if_foreign(folder / name, _signature(name))


def write(report: Report, folder: Path) -> None:
    replays = replay_commands(report, folder)
    files = {
        "report.json": report_json.render(report),
        "report.md": markdown.render(report, replays),
        "report.html": html.render(report, replays),
    }
    for capability in report["capabilities"]:
        if capability["status"] != "not-claimed":
            files |= badges.files(badges.for_capability(report, capability), capability["id"])
    files |= badges.files(badges.overall(report))
    _write_files(folder, files)
    _remove_ours(folder, keep=files)
    SavedCases(folder).save(report)


def _write_files(folder: Path, files: dict[str, str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise ReportError(f"the report folder {folder} is a file; name a folder")
    for name in files:
        refuse_if_foreign(folder / name, _signature(name))
    for name, text in files.items():
        write_text(folder / name, text)


def _remove_ours(folder: Path, keep: dict[str, str]) -> None:
    badge_names = [path.name for suffix in ("svg", "json") for path in folder.glob(f"badge-?*.{suffix}")]
    for name in ["badge.svg", "badge.json", *badge_names, *_REPORTS]:
        if name not in keep and name.isprintable() and holds(folder / name, _signature(name)):
            (folder / name).unlink()


def _signature(name: str) -> str:
    return _REPORTS.get(name) or badges.signature(name)

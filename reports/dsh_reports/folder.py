"""Writes the report folder. It may be any folder of the user's, so only our own files are ever replaced."""

from collections.abc import Collection
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from dsh_fixtures.ledger import CAPABILITIES
from dsh_reports import model
from dsh_reports.errors import ReportError
from dsh_reports.files import write_text
from dsh_reports.model import Report
from dsh_reports.ownership import is_ours, refuse_if_foreign, sealed
from dsh_reports.render import badges, html, markdown, report_json
from dsh_reports.saved_cases import SavedCases, replay_commands

LOCK = ".dsh-conformance.lock"

_REPORTS = ("report.json", "report.md", "report.html")
# The folders that this process holds. The system frees them when it ends, however that happens.
_locks: dict[Path, BaseFileLock] = {}


def begin(folder: Path) -> None:
    """Take the folder for this run, and take down the last results so that a dead run leaves nothing green.

    Saved cases stay until `write`, because they may be this run's input. A second call is harmless.
    """
    _lock(folder)
    try:
        _remove_ours(folder, keep=())
        _write_files(folder, badges.files(badges.INCOMPLETE))
        # Say now, not after the run, that the reports cannot be written.
        for name in [*_REPORTS, *(name for capability in CAPABILITIES for name in badges.names(capability))]:
            refuse_if_foreign(folder / name, name)
        SavedCases(folder).refuse_if_foreign()
    except BaseException:
        release(folder)
        raise


def write(report: Report, folder: Path) -> None:
    """Write every file, and free the folder for the next run."""
    _lock(folder)
    try:
        saved_cases, files = SavedCases(folder), _render(report, folder)
        saved_cases.refuse_if_foreign()
        names = list(files)
        if _holds(folder / "report.json", report):
            del files["report.json"]
        _write_files(folder, files)
        _remove_ours(folder, keep=names)
        saved_cases.save(report)
    finally:
        release(folder)


def release(folder: Path) -> None:
    """Free the folder after a run that ends without `write`. It is harmless if the folder is not held."""
    if lock := _locks.pop(folder.resolve(), None):
        lock.release()


def our_files(folder: Path) -> list[Path]:
    """The reports, badges and saved cases in the folder, without any file of the user's."""
    return [*_our_reports_and_badges(folder), *SavedCases(folder).files()]


def _lock(folder: Path) -> None:
    place = folder.resolve()
    if place in _locks:
        return
    if folder.exists() and not folder.is_dir():
        raise ReportError(f"the report folder {folder} is a file; name a folder")
    place.mkdir(parents=True, exist_ok=True)
    lock = FileLock(place / LOCK, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise ReportError(
            f"another run is using the report folder {folder}; "
            "wait for it to end, or give each run its own folder with --impl-report=DIR"
        ) from None
    _locks[place] = lock


def _render(report: Report, folder: Path) -> dict[str, str]:
    cases = {
        name: path.relative_to(folder).as_posix() for name, path in SavedCases(folder).paths(report).items()
    }
    files = {
        "report.json": report_json.render(report),
        "report.md": markdown.render(report, replay_commands(report, folder)),
        "report.html": html.render(report, cases),
    }
    for capability in report["capabilities"]:
        if capability["status"] != "not-claimed":
            files |= badges.files(badges.for_capability(report, capability), capability["id"])
    return files | badges.files(badges.overall(report))


def _holds(path: Path, report: Report) -> bool:
    """Whether the file is the one that the report was read from, which its owner may have reformatted."""
    try:
        return path.is_file() and model.read(path) == report
    except ReportError:
        return False


def _write_files(folder: Path, files: dict[str, str]) -> None:
    for name in files:
        refuse_if_foreign(folder / name, name)
    for name, text in files.items():
        write_text(folder / name, sealed(text, name))


def _our_reports_and_badges(folder: Path, leave_out: Collection[str] = ()) -> list[Path]:
    names = [*badges.names(), *(path.name for path in sorted(folder.glob("badge-?*"))), *_REPORTS]
    return [folder / name for name in names if name not in leave_out and is_ours(folder / name, name)]


def _remove_ours(folder: Path, keep: Collection[str]) -> None:
    for path in _our_reports_and_badges(folder, leave_out=keep):
        path.unlink()

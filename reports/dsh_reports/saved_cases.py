"""The cases/ folder of a report, which a user may add to, edit, or pass back as --impl-cases."""

from __future__ import annotations

import json
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import cast

from dsh_fixtures.cases import Case
from dsh_fixtures.corpus import case_file
from dsh_reports.files import as_typed, write_text
from dsh_reports.model import Finding, Report
from dsh_reports.shell import command_line
from dsh_reports.text import printable

# The digests of the files that we wrote. A file that is not listed, or was edited since, is the user's.
MANIFEST = ".written"


class SavedCases:
    def __init__(self, report_folder: Path) -> None:
        self._folder = report_folder / "cases"
        self._ours = self._unchanged_files()

    def path(self, finding: Finding) -> Path:
        """cases/<clause>.json, or <clause>.2.json and so on where that name is the user's."""
        text = _case_file(finding).encode()
        names = (finding["clause"] + (f".{n}.json" if n > 1 else ".json") for n in count(1))
        return next(
            path
            for path in map(self._folder.joinpath, names)
            if path in self._ours or not path.exists() or (path.is_file() and path.read_bytes() == text)
        )

    def replay_command(self, impl: str, finding: Finding) -> str:
        path = as_typed(self.path(finding))
        argument = f"./{path.as_posix()}" if str(path).startswith("-") else path.as_posix()
        return printable(command_line(["dsh-conformance", "replay", f"--impl={impl}", argument]))

    def save(self, report: Report) -> None:
        current = set()
        for finding in report["findings"]:
            path = self.path(finding)
            if path in self._ours and _holds_the_same_calls(path, finding):
                current.add(path)
            elif path in self._ours or not path.exists():
                write_text(path, _case_file(finding))
                current.add(path)
        # Earlier cases may be this run's input, or that of the next whole run.
        has_user_cases = any(case["origin"] == "user" for case in report["cases"])
        if has_user_cases or report["run"]["filtered"] or not report["run"]["finished"]:
            current |= self._ours
        for path in self._ours - current:
            path.unlink()
        self._ours = current
        if current:
            write_text(
                self._folder / MANIFEST, "".join(f"{_manifest_line(path)}\n" for path in sorted(current))
            )
        else:
            (self._folder / MANIFEST).unlink(missing_ok=True)

    def _unchanged_files(self) -> set[Path]:
        manifest = self._folder / MANIFEST
        if not manifest.is_file():
            return set()
        lines = set(manifest.read_text(encoding="utf-8", errors="replace").splitlines())
        return {
            path for path in self._folder.glob("*.json") if path.is_file() and _manifest_line(path) in lines
        }


def replay_commands(report: Report, folder: Path) -> dict[str, str]:
    """The command that replays each finding, by clause."""
    saved, impl = SavedCases(folder), report["implementation"]["impl"]
    return {finding["clause"]: saved.replay_command(impl, finding) for finding in report["findings"]}


def _holds_the_same_calls(path: Path, finding: Finding) -> bool:
    """A case that is passed back gets a longer id. Saving that would rename it again on every run."""
    (saved,) = json.loads(path.read_bytes())["cases"]
    return {**saved, "id": None} == {**finding["case"], "id": None}


def _manifest_line(path: Path) -> str:
    return f"{sha256(path.read_bytes()).hexdigest()}  {path.name}"


def _case_file(finding: Finding) -> str:
    return case_file([cast(Case, finding["case"])])

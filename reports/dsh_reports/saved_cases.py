"""The cases/ folder of a report, which a user may add to, edit, or pass back as --impl-cases."""

import json
import os
import re
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import cast

from dsh_fixtures import jsontext
from dsh_fixtures.cases import Case
from dsh_fixtures.corpus import case_file
from dsh_reports.commands import replay_command
from dsh_reports.files import as_typed, write_text
from dsh_reports.model import Finding, Report, finding_names
from dsh_reports.ownership import foreign

# The digests of the files that we wrote. A file that is not listed, or was edited since, is the user's.
MANIFEST = ".written"


class SavedCases:
    def __init__(self, report_folder: Path) -> None:
        self._folder = report_folder / "cases"
        self._manifest = self._folder / MANIFEST
        self._ours = self._unchanged_files()

    def refuse_if_foreign(self) -> None:
        if os.path.lexists(self._folder) and not self._folder.is_dir():
            raise foreign(self._folder)
        if os.path.lexists(self._manifest) and not self._manifest_lines():
            raise foreign(self._manifest)

    def files(self) -> list[Path]:
        return [*sorted(self._ours), self._manifest] if self._ours else []

    def paths(self, report: Report) -> dict[str, Path]:
        """The file of each finding, by its name."""
        named = zip(finding_names(report), report["findings"], strict=True)
        return {name: self._path(name, finding) for name, finding in named}

    def _path(self, name: str, finding: Finding) -> Path:
        """cases/<name>.json, or <name>.2.json and so on where that file is the user's."""
        names = (name + (f".{n}.json" if n > 1 else ".json") for n in count(1))
        return next(
            path
            for path in map(self._folder.joinpath, names)
            if path in self._ours or not os.path.lexists(path) or _holds_the_same_calls(path, finding)
        )

    def save(self, report: Report) -> None:
        current = set()
        for finding, path in zip(report["findings"], self.paths(report).values(), strict=True):
            if path in self._ours and _holds_the_same_calls(path, finding):
                current.add(path)
            elif path in self._ours or not path.exists():
                write_text(path, file_text(finding))
                current.add(path)
        # Earlier cases may be this run's input, or that of the next whole run.
        has_user_cases = any(case["origin"] == "user" for case in report["cases"])
        if has_user_cases or report["run"]["filtered"] or not report["run"]["finished"]:
            current |= self._ours
        for path in self._ours - current:
            path.unlink()
        self._ours = current
        if current:
            write_text(self._manifest, "".join(f"{_manifest_line(path)}\n" for path in sorted(current)))
        else:
            self._manifest.unlink(missing_ok=True)

    def _manifest_lines(self) -> set[str]:
        """No lines if the manifest is missing, or is some other file."""
        if self._manifest.is_symlink() or not self._manifest.is_file():
            return set()
        lines = set(self._manifest.read_text(encoding="utf-8-sig", errors="replace").splitlines()) - {""}
        return lines if all(re.fullmatch(r"[0-9a-f]{64}  \S+\.json", line) for line in lines) else set()

    def _unchanged_files(self) -> set[Path]:
        lines = self._manifest_lines()
        listed = {line.split()[1] for line in lines}
        files = (path for path in self._folder.glob("*.json") if path.name in listed and path.is_file())
        return {path for path in files if not path.is_symlink() and _manifest_line(path) in lines}


def replay_commands(report: Report, folder: Path) -> dict[str, str]:
    """The command that replays each finding, by its name."""
    paths = SavedCases(folder).paths(report)
    return {name: replay_command(report, _as_argument(as_typed(path))) for name, path in paths.items()}


def _as_argument(path: Path) -> str:
    return f"./{path.as_posix()}" if str(path).startswith("-") else path.as_posix()


def _holds_the_same_calls(path: Path, finding: Finding) -> bool:
    """A case that is passed back gets a longer id. Saving that would rename it again on every run."""
    try:
        (saved,) = jsontext.read(path)["cases"]
        # As text, because Python takes 1 and true for the same value.
        old, new = (json.dumps({**case, "id": None}, sort_keys=True) for case in (saved, finding["case"]))
        return old == new
    except ValueError, LookupError, TypeError:
        return False


def _manifest_line(path: Path) -> str:
    return f"{sha256(path.read_bytes()).hexdigest()}  {path.name}"


def file_text(finding: Finding) -> str:
    return case_file([cast(Case, finding["case"])])

"""Cases made by fuzzing the protocol's schema.

They are made in a child interpreter. Hypothesis keeps global settings, loads plugins and writes to the
current folder, and none of that may reach, or come from, the project that runs the suite.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from dsh_conformance.errors import CannotRun
from dsh_fixtures.cases import Case

CHILD_MODULE = f"{__package__}.child"
FAMILIES = {
    "add": "core",
    "seed": "core",
    "replace": "core",
    "remove": "core",
    "consolidate": "core",
    "query": "core",
    "importEnvelope": "envelope",
    "validate": "validator",
}
"""The capability that each family of cases needs."""


class Fuzzer:
    """Starts on the families at once, in the order given. `scale` multiplies the number of cases."""

    def __init__(self, seed: int, families: list[str], scale: int = 1) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="dsh-fuzz-")
        self._unfinished = set(families)
        # Cases and errors go to files: the child would stall on a pipe that nobody reads yet.
        with self._file("stderr").open("wb") as stderr:
            self._child = subprocess.Popen(
                [sys.executable, "-m", CHILD_MODULE, str(seed), str(scale), *families],
                cwd=self._folder.name,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )

    def cases(self, family: str) -> list[Case]:
        """Wait for one of the families, and return its cases."""
        assert self._child.stdout is not None
        while family in self._unfinished:
            finished = self._child.stdout.readline()
            if not finished:
                raise CannotRun(self._failure())
            self._unfinished.discard(finished.decode(errors="replace").strip())
        cases: list[Case] = json.loads(self._file(f"{family}.json").read_bytes())
        return cases

    def close(self) -> None:
        with self._child:
            self._child.kill()
        self._folder.cleanup()

    def _failure(self) -> str:
        status = self._child.wait()
        cause = self._file("stderr").read_text(encoding="utf-8", errors="replace")[-2000:].strip()
        packages = f"{_installed('hypothesis')} and {_installed('hypothesis-jsonschema')}"
        return f"the schema fuzzer, on {packages}, ended early, with status {status}: {cause or 'no message'}"

    def _file(self, name: str) -> Path:
        return Path(self._folder.name, name)


def _installed(package: str) -> str:
    return f"{package} {next((found.version for found in distributions(name=package)), '(not installed)')}"


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HYPOTHESIS_")}
    if search_path := environment.get("PYTHONPATH"):
        # The child starts in another folder, and the suite itself may be installed on this path.
        folders = (str(Path(folder).absolute()) for folder in search_path.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(folders)
    return environment | {"HYPOTHESIS_NO_PLUGINS": "1", "PYTHONHASHSEED": "0", "PYTHONWARNINGS": "ignore"}

"""Runs the commands that the suite prints, exactly as printed, in each of this system's usual shells."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dsh_reports import model

ROOT = Path(__file__).resolve().parents[1]
SHELLS = ["cmd", "pwsh"] if sys.platform == "win32" else ["sh"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"}


def run(line: str, shell: str, project: str, status: int = 0) -> list[str]:
    """Run a command line, require its exit status, and return the lines that it printed."""
    print(f"{shell}> {line}", flush=True)
    is_default = shell != "pwsh"
    command = line if is_default else [shutil.which(shell) or shell, "-NoProfile", "-Command", line]
    ended = subprocess.run(
        command, shell=is_default, cwd=project, env=ENVIRONMENT, capture_output=True, encoding="utf-8"
    )
    if ended.returncode != status:
        sys.exit(f"{ended.stdout}{ended.stderr}\nThe exit status was {ended.returncode}, not {status}.")
    return [printed.strip() for printed in ended.stdout.splitlines()]


def try_adapter(kind: str, project: str) -> None:
    *_, check, suite = run(f'dsh-conformance init {kind} "my store"', SHELLS[0], project)
    for shell in SHELLS:
        run(check, shell, project)
    run(suite, SHELLS[0], project)
    if (verdict := model.read(Path(project, "conformance-report"))["verdict"]) != "conformant":
        sys.exit(f"The example {kind} store is {verdict}.")


def try_replay(project: str) -> None:
    options = '--impl=python:tests.reports.stores:KeepsTags --impl-profile=quick "--impl-report=my reports"'
    printed = run(f"pytest {options} -k clears-tags", SHELLS[0], project, status=1)
    replay = next(line for line in printed if line.startswith("replay ")).split(maxsplit=1)[1]
    for shell in SHELLS:
        # PowerShell turns every failure into status 1, so the output must show that the case was replayed.
        if not any(line.startswith("expected ") for line in run(replay, shell, project, status=1)):
            sys.exit("The replay showed no finding.")


if __name__ == "__main__":
    for kind in ("python", "node", "stdio", "http"):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as project:
            try_adapter(kind, project)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as project:
        try_replay(project)

"""The action's step after a run: gathers the suite's own files, writes the summary, fails a partial run."""

import os
import shutil
import sys
from pathlib import Path

from dsh_reports import folder, model

JUNIT = "conformance-junit.xml"


def main(report_folder: Path, stamp: Path) -> int:
    # The report folder may be the whole checkout, so only copies of our own files are published.
    copies = stamp.with_name("files")
    files, junit = folder.our_files(report_folder), report_folder / JUNIT
    if junit.is_file() and junit.stat().st_mtime > stamp.stat().st_mtime:
        files.append(junit)
    for file in files:
        copy = copies / file.relative_to(report_folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    append("GITHUB_OUTPUT", f"report={report_folder.resolve()}\nfiles={copies}\n")

    if not (copies / "report.json").exists():
        return 1
    report = model.read(copies)
    append("GITHUB_STEP_SUMMARY", (copies / "report.md").read_text(encoding="utf-8"))
    append("GITHUB_OUTPUT", f"verdict={report['verdict']}\n")
    run = report["run"]
    # With a baseline, a partial run can be nonconformant and still exit with 0.
    if run["profile"] != "quick" and (report["verdict"] == "incomplete" or not model.is_thorough(run)):
        print("::error::The run is incomplete. Only the quick profile may be. The job summary has the cause.")
        return 1
    return 0


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", newline="\n") as file:
        file.write(text)


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))

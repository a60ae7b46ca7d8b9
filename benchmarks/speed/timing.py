"""Times whole processes. Commands take turns, so that a slow spell of the machine falls on all of them."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PYTEST = (sys.executable, "-m", "pytest", "-q")
CLI = (sys.executable, "-m", "dsh_conformance")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    report: dict | None

    @property
    def calls(self):
        return self.report["totals"]["calls"]

    @property
    def rate(self):
        return self.calls / self.seconds


def once(command, files=None):
    """Run in a new folder, so that no cache of an earlier run helps."""
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as output:
        for file, text in (files or {}).items():
            Path(name, file).write_text(text)
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=name, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().decode(errors="replace")
        if process.returncode not in (0, 1):
            raise SystemExit(f"{command} ended with status {process.returncode}:\n{text[-2000:]}")
        report = Path(name, "conformance-report", "report.json")
        return Timing(
            seconds,
            usage.ru_maxrss / 1024,
            text,
            json.loads(report.read_bytes()) if report.exists() else None,
        )


def side_by_side(commands, rounds, files=None):
    """The median timing of each command."""
    timings = zip(*[[once(command, files) for command in commands] for _ in range(rounds)], strict=True)
    return [runs[0]._replace(seconds=statistics.median(run.seconds for run in runs)) for runs in timings]


def show(measure, figure, detail=""):
    print(f"{measure:58}{figure:>12}  {detail}", flush=True)

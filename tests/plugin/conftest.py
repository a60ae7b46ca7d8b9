import io
import json
import os
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from xml.etree import ElementTree

import pytest


class Project:
    """A user's folder, in which pytest runs."""

    def __init__(self, root):
        self.path, self.temp = root / "project", root / "temp"
        self.path.mkdir()
        self.temp.mkdir()

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def start(self, *args, ignored_signals=(), **env):
        def set_signals():
            # A background job or nohup would otherwise pass on the signals that it ignores.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN if number in ignored_signals else signal.SIG_DFL)

        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        env = {**inherited, "TMPDIR": str(self.temp), "PYTHONDONTWRITEBYTECODE": "1", **env}
        command = [sys.executable, "-m", "pytest", *args]
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=set_signals if os.name == "posix" else None,
        )

    def pytest(self, *args, **env):
        with self.start(*args, **env) as process:
            self.output = process.communicate(timeout=200)[0]
        return process.returncode

    def pytest_here(self, *args, plugins=()):
        """Run pytest in this process, which is quicker. Modules that it imports stay imported."""
        output = io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(output), redirect_stderr(output):
            patch.chdir(self.path)
            patch.setattr(sys, "path", list(sys.path))
            for name in [name for name in os.environ if name.startswith("PYTEST_")]:
                patch.delenv(name)
            status = pytest.main([*args, "--assert=plain", "--capture=sys"], list(plugins))
        self.output = output.getvalue()
        return status

    def junit_failures(self):
        return [failure.text for failure in ElementTree.parse(self.path / "junit.xml").iter("failure")]

    def shows_the_failure(self, cause):
        """Whether junit.xml and the terminal both name the cause, and pytest's last line counts a failure."""
        totals = [line for line in self.output.splitlines() if line.startswith("==")][-1]
        in_junit = any(cause in text for text in self.junit_failures())
        return in_junit and cause in self.output and "1 failed" in totals

    def read(self, name="report.json", folder="conformance-report"):
        return json.loads((self.path / folder / name).read_text(encoding="utf-8"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)

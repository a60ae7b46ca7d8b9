import json
import os
import subprocess
import sys

import pytest


class Project:
    """A user's folder, in which pytest runs as its own process."""

    def __init__(self, root):
        self.path, self.temp = root / "project", root / "temp"
        self.path.mkdir()
        self.temp.mkdir()

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def start(self, *args, **env):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        env = {**inherited, "TMPDIR": str(self.temp), "PYTHONDONTWRITEBYTECODE": "1", **env}
        command = [sys.executable, "-m", "pytest", *args]
        return subprocess.Popen(
            command, cwd=self.path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def pytest(self, *args, **env):
        with self.start(*args, **env) as process:
            self.output = process.communicate(timeout=200)[0]
        return process.returncode

    def read(self, name="report.json", folder="conformance-report"):
        return json.loads((self.path / folder / name).read_text(encoding="utf-8"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)

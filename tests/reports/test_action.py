import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from dsh_reports import folder
from tests.reports.action_runner import ACTION, ROOT, SHELL_STEPS, run_action
from tests.reports.build import make_report

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in interpreter is a shell script")


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def python(tmp_path):
    """Makes an interpreter that records its arguments, and only pretends to run the given modules."""

    def python(**statuses):
        path = tmp_path / "my python"
        pretend = "".join(f"{module}) exit {status};; " for module, status in statuses.items())
        path.write_text(
            f'#!/bin/sh\nif [ "$1" = -m ]; then printf "%s\\0" "$@" > "$RUNNER_TEMP/$2"; fi\n'
            f'case "$2" in {pretend}esac\nexec {shlex.quote(sys.executable)} "$@"\n'
        )
        path.chmod(0o755)
        return str(path)

    return python


def arguments(path):
    return path.read_text().split("\0")[2:-1]


def test_inputs_reach_the_shell_as_data(tmp_path, workspace, python):
    assert not any("${{" in step["run"] for step in SHELL_STEPS)
    text = """a b'; touch made; "$(touch made)" `touch made` *"""
    inputs = dict.fromkeys(["impl", "report", "profile", "seed", "baseline", "require", "start"], text)
    run_action(
        workspace, tmp_path, python=python(pip=0, pytest=0), strict="true", args=f"-k\r\n\n{text}\n", **inputs
    )
    given = arguments(tmp_path / "pytest")
    assert given[:3] == [
        f"--impl={text}",
        f"--impl-report={text}",
        f"--junitxml={text}/conformance-junit.xml",
    ]
    assert given[3:] == [*(f"--impl-{name}={text}" for name in list(inputs)[2:]), "--impl-strict", "-k", text]
    assert arguments(tmp_path / "pip")[-1] == str(ROOT)
    assert list(workspace.iterdir()) == []


def test_a_failing_run_still_gives_a_summary_and_files_to_upload(tmp_path, workspace, python, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    impl = "python:tests.reports.stores:KeepsTags"
    inputs = {"impl": impl, "profile": "quick", "args": "-k\nclears-tags", "report": "."}
    (workspace / "private.json").write_text("{}")
    status, outputs, summary = run_action(workspace, tmp_path, python=python(pip=0), **inputs)
    assert (status, outputs) == (1, {"verdict": "nonconformant", "report": str(workspace)})
    assert "`replace.clears-tags`" in summary
    patterns = re.findall(r"\}\}/(\S+)", ACTION["runs"]["steps"][-1]["with"]["path"])
    uploaded = {path.name for pattern in patterns for path in workspace.glob(pattern)}
    assert {"report.html", "badge.svg", "conformance-junit.xml", "replace.clears-tags.json"} <= uploaded
    assert "private.json" not in uploaded


@pytest.mark.parametrize("inputs", [{}, {"impl": "reference", "strict": "yes"}])
def test_a_bad_input_stops_before_pytest(tmp_path, workspace, python, inputs):
    status, _, _ = run_action(workspace, tmp_path, python=python(pip=0, pytest=0), **inputs)
    assert status == 2
    assert not (tmp_path / "pytest").exists()


@pytest.mark.parametrize("statuses", [{"pip": 1}, {"pip": 0, "pytest": 4}])
def test_an_earlier_runs_report_is_not_published(tmp_path, workspace, python, statuses):
    folder.write(make_report(), workspace / "conformance-report")
    status, outputs, summary = run_action(workspace, tmp_path, python=python(**statuses), impl="reference")
    assert status
    assert outputs == {"verdict": "incomplete", "report": ""}
    assert "ended without a report" in summary


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflows_the_action_and_the_recipe(tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    workflows = tmp_path / ".github/workflows"
    guide = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
    for number, recipe in enumerate(re.findall(r"```yaml\n(on:.*?)```", guide, re.DOTALL)):
        (workflows / f"recipe-{number}.yml").write_text(re.sub(r"OWNER/\S+", "./", recipe))
    # actionlint reads steps only in a workflow.
    triggers = {"workflow_dispatch": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.safe_dump({"on": triggers, "jobs": {"steps": job}}))
    linted = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")
    assert len(list(workflows.iterdir())) == 4

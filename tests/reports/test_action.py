import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from dsh_reports import folder
from tests.reports.action_runner import ACTION, ROOT, SHELL_STEPS, run_action
from tests.reports.build import WRITTEN, make_report

CONSTRAINTS = ROOT / ".github/action/constraints.txt"
GUIDE = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
RECIPES = re.findall(r"```yaml\n(on:.*?)```", GUIDE, re.DOTALL)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in interpreter is a shell script")


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def python(tmp_path):
    """Makes an interpreter that records its arguments, and only pretends to run the given modules.

    With `report`, its pytest writes that report.
    """

    def python(report=None, **statuses):
        path = tmp_path / "my python"
        pretend = "".join(f"{module}) exit {status};; " for module, status in statuses.items())
        if report:
            (tmp_path / "given.json").write_text(json.dumps(report))
            draw = [sys.executable, "-m", "dsh_conformance", "report", str(tmp_path / "given.json")]
            pretend += f'pytest) exec {shlex.join(draw)} --out "$DSH_REPORT";; '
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
    assert arguments(tmp_path / "pip")[-3:] == ["--constraint", str(CONSTRAINTS), str(ROOT)]
    assert [path.name for path in workspace.iterdir()] == [text]


def uploaded(outputs):
    assert ACTION["runs"]["steps"][-1]["with"]["path"] == ACTION["outputs"]["files"]["value"]
    files = Path(outputs["files"])
    return {path.relative_to(files).as_posix() for path in files.rglob("*") if path.is_file()}


def test_a_failing_run_still_gives_a_summary_and_only_our_files_to_upload(
    tmp_path, workspace, python, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    impl = "python:tests.reports.stores:KeepsTags"
    inputs = {"impl": impl, "profile": "quick", "args": "-k\nclears-tags", "report": "."}
    theirs = {"private.json", "badge-private.json", "cases/private.json"}
    (workspace / "cases").mkdir()
    for name in theirs:
        (workspace / name).write_text("{}")
    status, outputs, summary = run_action(workspace, tmp_path, python=python(pip=0), **inputs)
    assert (status, outputs["verdict"], outputs["report"]) == (1, "nonconformant", str(workspace))
    assert "`replace.clears-tags`" in summary
    ours = {"report.html", "badge.svg", "conformance-junit.xml", "cases/replace.clears-tags.json"}
    assert uploaded(outputs) & (ours | theirs) == ours


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (make_report(), 0),
        (make_report(filtered=True), 1),
        (make_report(not_run=["budget.hard"]), 1),
        (make_report({"budget.hard": WRITTEN}, filtered=True), 1),
        (make_report({"budget.hard": WRITTEN}), 0),
        (make_report(not_run=["budget.hard"], profile="quick"), 0),
    ],
)
def test_when_pytest_passes_an_incomplete_run_fails_unless_it_is_quick(
    tmp_path, workspace, python, report, status
):
    stand_in = python(report, pip=0)
    result, outputs, _ = run_action(workspace, tmp_path, python=stand_in, impl="reference", report=".hidden")
    assert (result, outputs["verdict"]) == (status, report["verdict"])
    assert "report.html" in uploaded(outputs)
    assert ACTION["runs"]["steps"][-1]["with"]["include-hidden-files"] is True


@pytest.mark.parametrize("inputs", [{}, {"impl": "reference", "strict": "yes"}])
def test_a_bad_input_stops_before_pytest(tmp_path, workspace, python, inputs):
    status, _, _ = run_action(workspace, tmp_path, python=python(pip=0, pytest=0), **inputs)
    assert status == 2
    assert not (tmp_path / "pytest").exists()


def publish(workspace, outputs):
    """Runs the last step of the guide's publishing recipe, and returns the branch's files and its badge."""

    def shell(script, **variables):
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull} | variables
        return subprocess.check_output(["bash", "-ec", script], cwd=workspace, env=environment, text=True)

    step = yaml.safe_load(RECIPES[-1])["jobs"]["conformance"]["steps"][-1]
    assert (step["if"], step["env"]) == ("always()", {"FILES": "${{ steps.suite.outputs.files }}"})
    shell(
        "git init -q --bare ../origin; git init -q; git remote add origin ../origin; touch code; git add code"
    )
    shell("git -c user.name=CI -c user.email=ci@example.invalid commit -qm start")
    shell(step["run"], FILES=outputs["files"])
    names = shell("git -C ../origin ls-tree -r --name-only conformance").split()
    message = json.loads(shell("git -C ../origin show conformance:badge.json"))["message"]
    assert f">{message}</text>" in shell("git -C ../origin show conformance:badge.svg")
    return set(names), message


needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")


@needs_git
def test_the_recipe_publishes_the_reports(tmp_path, workspace, python):
    _, outputs, _ = run_action(workspace, tmp_path, python=python(make_report(), pip=0), impl="reference")
    assert publish(workspace, outputs) == (uploaded(outputs), "conformant")


@needs_git
@pytest.mark.parametrize("statuses", [{"pip": 1}, {"pip": 0, "pytest": 4}, {"pip": 0, "pytest": 0}])
def test_a_run_without_a_report_fails_and_publishes_an_incomplete_badge(
    tmp_path, workspace, python, statuses
):
    folder.write(make_report(), workspace / "conformance-report")
    status, outputs, summary = run_action(workspace, tmp_path, python=python(**statuses), impl="reference")
    assert status
    assert outputs["verdict"] == "incomplete"
    assert "ended without a report" in summary
    assert publish(workspace, outputs) == ({"badge.json", "badge.svg"}, "incomplete")
    if statuses["pip"] == 0:
        assert "incomplete" in (workspace / "conformance-report/badge.json").read_text()


def test_every_dependency_is_pinned_within_its_range():
    def requirements(lines):
        every = map(Requirement, lines)
        return [each for each in every if not each.marker or each.marker.evaluate()]

    lines = [line for line in CONSTRAINTS.read_text().splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+( ; [^/@]+)?", line) for line in lines)
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in requirements(lines)}
    needs = requirements(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert needs
    assert [
        str(need) for need in needs if need.name not in pins or pins[need.name] not in need.specifier
    ] == []


def test_every_action_that_we_use_runs_on_node_24():
    first_on_node_24 = {"checkout": 5, "setup-node": 5, "setup-python": 6, "upload-artifact": 6}
    files = [ROOT / "action.yml", *ROOT.glob(".github/workflows/*")]
    used = re.findall(r"actions/([\w-]+)@v(\d+)", GUIDE + "".join(file.read_text() for file in files))
    assert {name for name, _ in used} == set(first_on_node_24)
    assert [name for name, major in used if int(major) < first_on_node_24[name]] == []


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflows_the_action_and_the_recipe(tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    workflows = tmp_path / ".github/workflows"
    for number, recipe in enumerate(RECIPES):
        (workflows / f"recipe-{number}.yml").write_text(re.sub(r"OWNER/\S+", "./", recipe))
    # actionlint reads steps only in a workflow.
    triggers = {"workflow_dispatch": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.safe_dump({"on": triggers, "jobs": {"steps": job}}))
    linted = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")
    assert len(list(workflows.iterdir())) == 4

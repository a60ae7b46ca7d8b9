"""Runs the shell steps of action.yml as GitHub's runner does."""

import os
import re
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
SHELL_STEPS = [step for step in ACTION["runs"]["steps"] if "run" in step]


def run_action(workspace, runner_temp, **inputs):
    """Returns the first non-zero exit status (or 0), the action's outputs and the job summary."""
    context = {
        f"inputs.{name}": inputs.get(name, spec.get("default", "")) for name, spec in ACTION["inputs"].items()
    }

    def fill(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), text)

    summary, output, status = runner_temp / "summary", runner_temp / "output", 0
    runner = {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": str(output),
        "GITHUB_STEP_SUMMARY": str(summary),
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(runner_temp),
    }
    summary.write_text("")
    for step in SHELL_STEPS:
        if status and step.get("if") != "always()":
            continue
        output.write_text("")
        finished = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", fill(step["run"])],
            cwd=workspace / fill(step["working-directory"]),
            env=os.environ | runner | {name: fill(value) for name, value in step["env"].items()},
        )
        status = status or finished.returncode
        for line in output.read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value
    outputs = {name: fill(spec["value"]) for name, spec in ACTION["outputs"].items()}
    return status, outputs, summary.read_text(encoding="utf-8")

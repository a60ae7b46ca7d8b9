"""`-k` selects by clause, and `dsh-conformance run` is the pytest run."""

import os
import subprocess
import sys

import pytest

from dsh_conformance.cli import main
from dsh_conformance.options import Options
from dsh_conformance.plugin.keywords import clause_keywords
from dsh_conformance.suite import Suite, written_cases
from dsh_fixtures.ledger import CAPABILITIES, CLAUSES, FACILITIES


@pytest.fixture(scope="module")
def parts():
    return Suite(Options(), [], [*CAPABILITIES, *FACILITIES, "together"]).parts


def named_by(expression, parts):
    return {part.id for part in parts if clause_keywords(expression, part)}


def test_every_clause_has_cases_to_select(parts):
    aimed_at = {clause for part in parts for clause in part.clauses}
    assert [clause for clause in CLAUSES if clause not in aimed_at] == []
    assert any(name.startswith("kill/") for name in named_by("store.crash-audit", parts))


def test_a_prefix_names_every_clause_that_has_it(parts):
    each = " or ".join(clause for clause in CLAUSES if clause.startswith("budget."))
    assert named_by("(BUDGET.)", parts) == named_by(each, parts) > named_by("budget.hard", parts)


def test_a_word_without_a_dot_selects_by_name_alone(parts):
    assert named_by("budget and not seed", parts) == set()


def test_run_takes_pytests_options_and_needs_no_project(tmp_path):
    command = [
        sys.executable,
        "-m",
        "dsh_conformance",
        "run",
        "--impl",
        "reference",
        "-vk",
        "budget.net",
        "-Werror",
    ]
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    passed = {line.split()[0].partition("::")[2] for line in run.stdout.splitlines() if " PASSED" in line}
    assert passed == {case["id"] for case in written_cases() if "budget.net" in case.get("clauses", ())}
    assert "INCOMPLETE" in run.stdout
    assert "warning" not in run.stdout.lower()


def test_run_without_a_store_runs_no_tests(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "-q"])
    assert "required: --impl" in capsys.readouterr().err


def test_other_commands_still_refuse_unknown_options(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["compare", "a", "b", "--stict"])
    assert "--stict" in capsys.readouterr().err

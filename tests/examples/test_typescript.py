"""`init node store.ts` writes TypeScript that Node runs and that tsc accepts."""

import shutil
import subprocess

import pytest

from dsh_conformance import api
from dsh_conformance.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_types_move_from_the_comments_into_the_code(tmp_path):
    assert main(["init", "node", "store.ts"]) == 0
    source = (tmp_path / "store.ts").read_text()
    assert "function usage({ track, scope }: Layer): BudgetRow {" in source
    assert [line for line in source.splitlines() if "/** @" in line or "store.mjs" in line] == []


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")
def test_node_runs_it():
    if subprocess.run(["node", "-e", "process.exit(process.features.typescript ? 0 : 1)"]).returncode:
        pytest.skip("this version of Node does not run TypeScript")
    assert main(["init", "node", "store.ts"]) == 0
    report = api.run("node:store.ts", profile="quick", select=lambda case: "/replace/" in case["id"])
    assert (report["findings"], report["problems"]) == ([], [])
    assert report["totals"]["cases"] > 5


@pytest.mark.skipif(not shutil.which("tsc"), reason="tsc is not on PATH")
def test_tsc_accepts_it():
    assert main(["init", "node", "store.ts"]) == 0
    options = ["--strict", "--noEmit", "--target", "es2022", "--module", "nodenext"]
    checked = subprocess.run([shutil.which("tsc"), *options, "store.ts"], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


def test_a_name_that_could_not_work_is_refused(tmp_path, capsys):
    assert main(["init", "node", "provider.ts"]) == main(["init", "python", "store.ts"]) == 2
    (tmp_path / "package.json").write_text('{"type": "commonjs"}')
    assert main(["init", "node", "src/store.ts"]) == 2
    assert ".mts" in capsys.readouterr().err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["package.json"]
    assert main(["init", "node", "src/store.mts"]) == 0

"""Two runs in one folder, or on one baseline, lose nothing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dsh_reports import baseline, folder, model
from dsh_reports.baseline import Baseline
from dsh_reports.errors import ReportError
from tests.reports.build import GENERATED, WRITTEN, make_report

ONE, TWO, _ = WRITTEN
BEGIN = "import pathlib, sys; from dsh_reports import folder; folder.begin(pathlib.Path(sys.argv[1]))"


def another_run_can_begin(path):
    return subprocess.run([sys.executable, "-c", BEGIN, path], capture_output=True).returncode == 0


def test_a_folder_is_refused_while_another_run_lives_and_free_once_it_is_killed(tmp_path):
    command = [sys.executable, "-c", BEGIN + "; print(flush=True); input()", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline()
        for step in (folder.begin, lambda path: folder.write(make_report(), path)):
            with pytest.raises(ReportError, match="another run is using the report folder"):
                step(tmp_path)
        assert not (tmp_path / "report.json").exists()
        other.kill()
    folder.write(make_report(), tmp_path)
    assert model.read(tmp_path) == make_report()


@pytest.mark.parametrize("end", ["write", "release"])
def test_a_run_may_begin_twice_and_holds_the_folder_until_it_ends(tmp_path, end):
    folder.begin(tmp_path)
    folder.begin(tmp_path / ".." / tmp_path.name)
    assert not another_run_can_begin(tmp_path)
    if end == "write":
        folder.write(make_report(), tmp_path)
    else:
        folder.release(tmp_path)
    assert another_run_can_begin(tmp_path)


def test_updates_at_the_same_time_all_reach_the_baseline(tmp_path):
    path = tmp_path / "baseline.txt"
    clauses = ["budget.hard", "budget.net", "entry.id", "match.case", "match.none", "tags.limits"]
    runs = [(Baseline.read(path, missing_ok=True), make_report({name: [ONE, GENERATED]})) for name in clauses]
    with ThreadPoolExecutor(len(runs)) as threads:
        list(threads.map(lambda run: run[0].update(run[1]), runs))
    assert [name for name in clauses if not Baseline.read(path).excuses(name, ONE, "written")] == []
    assert list(tmp_path.iterdir()) == [path]


def test_a_line_added_during_a_run_is_kept_and_reported_if_that_run_disagrees(tmp_path):
    path = tmp_path / "baseline.txt"
    path.write_text(f"dsh-conformance baseline 1\nbudget.hard\nbudget.hard {ONE}\n")
    slow_run = Baseline.read(path)
    path.write_text(f"{path.read_text()}budget.hard {TWO}\nbudget.hrad\n# my comment\n")
    slow_run.update(make_report())
    assert path.read_text().splitlines()[1:] == [
        "budget.hard",
        f"budget.hard {TWO}",
        "budget.hrad",
        "# my comment",
    ]
    assert len(slow_run.review(make_report())["stale"]) == 3


def test_an_update_that_cannot_get_the_lock_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(baseline, "LOCK_SECONDS", 0)
    path = tmp_path / "baseline.txt"
    other_run = baseline.SoftFileLock(tmp_path / ".baseline.txt.dsh-conformance.lock")
    with other_run, pytest.raises(ReportError, match="another run is updating it"):
        Baseline.read(path, missing_ok=True).update(make_report())
    assert not path.exists()

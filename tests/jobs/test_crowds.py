"""The number of jobs changes no result. Here a crowd has its full size from the first message on."""

import socket
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from dsh_adapters.base import Settings
from dsh_adapters.transports import in_process
from dsh_conformance import api
from dsh_conformance.jobs import round as rounds
from dsh_conformance.jobs.growth import Growth
from dsh_conformance.runner import pipeline, probe
from dsh_conformance.runner.needs import needs
from tests.jobs import stores

SERVE = f"{sys.executable} -m dsh_conformance serve --impl=python:tests.jobs.stores:{{}}".format


@pytest.fixture(autouse=True)
def crowd(monkeypatch, tmp_path):
    monkeypatch.setattr(Growth, "wanted", lambda growth, *_: growth.most)
    monkeypatch.setenv("CROWD_FOLDER", str(tmp_path))
    monkeypatch.chdir(Path(__file__).parents[2])


def run(impl, jobs, shrink=False, **options):
    def is_wanted(case):
        return case["id"].startswith(("valid/add/", "valid/remove/", "invalid/budgets/seed")) and needs(
            case
        ) == {"core"}

    stores.reset()
    impl = stores.factory(impl) if isinstance(impl, type) else impl
    return api.run(impl, profile="quick", jobs=jobs, select=is_wanted, shrink=shrink, **options)


def results(report):
    findings = [(each["clause"], each["case"], each["expected"]) for each in report["findings"]]
    return report["cases"], findings, report["clauses"], report["problems"], report["run"]["finished"]


def fell_back(report):
    return any("went back to one job" in note for note in report["notes"])


@pytest.mark.parametrize("jobs", [2, 16])
def test_an_async_store_overlaps_up_to_the_cap_with_the_same_findings(jobs):
    alone = run(stores.SkipsBudget, 1, shrink=True)
    assert alone["findings"]
    report = run(stores.SkipsBudget, jobs, shrink=True)
    assert (results(report), fell_back(report)) == (results(alone), False)
    assert min(jobs, 3) <= stores.seen.most_open <= jobs


def test_a_crowd_stops_soon_after_the_first_failure_if_asked_to(monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_CALLS", 1)
    opened = [
        (run(stores.SkipsBudget, 2, stop_at_first=stop), stores.seen.opened)[1] for stop in (True, False)
    ]
    assert opened[0] < opened[1] - 5


def test_many_rounds_give_the_same_results(monkeypatch):
    monkeypatch.setattr(rounds, "_SECONDS", 0.02)
    assert results(run(stores.SkipsBudget, 3)) == results(run(stores.SkipsBudget, 1))


@pytest.mark.parametrize(
    "store", [stores.HasTwoConnections, stores.HasTwoConnectionsAndSkipsBudget, stores.SharesItsGate]
)
def test_what_fails_only_in_a_crowd_does_not_count(store):
    report = run(store, 8)
    assert fell_back(report)
    assert results(report) == results(run(store, 1))


def test_a_call_that_times_out_in_a_crowd_is_tried_again_alone():
    report = run(stores.StallsInACrowd, 8, timeout=0.5)
    assert fell_back(report)
    assert results(report) == results(run(stores.Waits, 1))


def test_a_fault_that_comes_and_goes_is_still_found():
    report = run(stores.LosesAnAddNowAndThen, 8)
    assert report["verdict"] == "nonconformant"


@pytest.mark.parametrize("impl", [stores.ExitsOnce, f"cmd:{SERVE('crashes_once')}"])
def test_a_crash_in_a_crowd_counts_though_it_does_not_recur(impl):
    report = run(impl, 2)
    assert fell_back(report)
    assert [each["clause"] for each in report["findings"]] == ["contract.answers"]


def test_a_command_runs_in_several_processes_and_leaves_none(tmp_path):
    report = run(f"cmd:{SERVE('notes_its_process')}", 2)
    pids = [int(file.name.removeprefix("process-")) for file in tmp_path.iterdir()]
    assert (len(pids), any(map(psutil.pid_exists, pids))) == (3, False)
    assert (report["findings"], report["run"]["finished"], fell_back(report)) == ([], True, False)


@pytest.mark.parametrize("name", ["exits_if_it_runs_twice", "waits_if_it_runs_twice"])
def test_a_harness_that_cannot_run_twice_is_legal(name, monkeypatch):
    monkeypatch.setattr(probe, "_BRIEF_SECONDS", 0.1)
    report = run(f"cmd:{SERVE(name)}", 2)
    assert fell_back(report)
    assert (report["findings"], report["problems"], report["run"]["finished"]) == ([], [], True)


@pytest.mark.parametrize(
    ("name", "found"), [("notes_its_process", []), ("crashes_once", ["contract.answers"])]
)
def test_an_http_store_gets_several_clients(name, found, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"{SERVE(name)} --http {port}"
    monkeypatch.setattr(api, "Settings", lambda timeout: Settings(timeout, start_command=command))
    report = run(f"http://127.0.0.1:{port}", 4)
    assert [each["clause"] for each in report["findings"]] == found
    assert fell_back(report) == bool(found)


@pytest.mark.parametrize(("slowdown", "processes"), [(1, 1), (10, 3)])
def test_a_sync_provider_gets_further_processes_only_if_it_waits(slowdown, processes, tmp_path, monkeypatch):
    clock = SimpleNamespace(process_time=time.process_time, monotonic=lambda: slowdown * time.process_time())
    monkeypatch.setattr(in_process, "time", clock)
    report = run("python:tests.jobs.stores:notes_its_process", 2)
    assert (len(list(tmp_path.iterdir())), report["findings"], fell_back(report)) == (processes, [], False)

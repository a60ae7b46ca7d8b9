"""Whole runs on stores and harnesses that misbehave on one case out of three."""

import shutil
from contextlib import contextmanager

import pytest

from dsh_conformance import api
from tests.adapters import kit
from tests.adapters.bad_server import bad_server

BEFORE = "valid/add/leaves-other-entries-alone"
SPOILED = "valid/approval/consolidate-shows-every-target"
AFTER = "valid/approval/seed-shows-every-text-uncut"
STORES = f"python:{kit.HERE / 'bad_stores.py'}"
NEVER_ANSWER = {"spins", "half-a-line"}


@contextmanager
def misbehaving(kind, how):
    if kind == "server":
        with bad_server(how) as (url, _):
            yield url
    elif kind == "harness":
        yield f"cmd:{kit.python_command(kit.HERE / 'bad_harness.py', how)}"
    elif kind == "node":
        if not shutil.which("node"):
            pytest.skip("needs node")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MISBEHAVIOUR", how)
            yield f"node:{kit.HERE / 'bad_store.mjs'}"
    else:
        with kit.spec_through(kind, f"{STORES}:{how}") as spec:
            yield spec


def judge(kind, how):
    with misbehaving(kind, how) as spec:
        return api.run(
            spec,
            profile="quick",
            timeout=0.5 if how in NEVER_ANSWER else kit.PATIENT,
            select=lambda case: case["id"] in (BEFORE, SPOILED, AFTER),
            shrink=False,
        )


def problem_of(report):
    """The search for a lock makes consolidates too, and its breakdowns are reported like any other."""
    [problem] = [each for each in report["problems"] if not each["caseId"].startswith("probe/")]
    return problem


def violations(report):
    return {case["id"]: case["violations"] for case in report["cases"] if case["origin"] == "written"}


@pytest.mark.parametrize(
    ("kind", "how", "stderr"),
    [
        ("python", "spins", "in spins"),
        ("python", "exits_at_once", "os._exit(0)"),
        ("cmd", "exits", "last words"),
        ("http", "exits", "in exits"),
        ("node", "exits", "last words"),
        ("server", "drops", ""),
    ],
)
def test_a_store_that_breaks_down_is_nonconformant_and_the_rest_is_judged(kind, how, stderr):
    report = judge(kind, how)
    problem = problem_of(report)
    assert report["verdict"] == "nonconformant"
    assert (problem["party"], problem["caseId"]) == ("store", SPOILED)
    assert "consolidate" in problem["message"]
    assert stderr in problem["stderr"]
    assert violations(report) == {BEFORE: [], SPOILED: ["contract.answers"], AFTER: []}


@pytest.mark.parametrize(
    ("kind", "how"),
    [("harness", "stray-line"), ("harness", "half-a-line"), ("server", "500"), ("server", "nan")],
)
def test_a_harness_that_breaks_down_leaves_a_gap_and_no_finding(kind, how):
    report = judge(kind, how)
    problem = problem_of(report)
    assert (report["verdict"], report["findings"]) == ("incomplete", [])
    assert (problem["party"], problem["caseId"]) == ("harness", SPOILED)
    assert "consolidate" in problem["message"]
    assert any("no usable reply" in gap for gap in report["gaps"])
    assert violations(report) == {BEFORE: [], AFTER: []}


@pytest.mark.parametrize("kind", ["python", "cmd"])
def test_a_store_that_only_logs_passes(kind):
    report = judge(kind, "prints")
    assert report["problems"] == []
    assert violations(report) == {BEFORE: [], SPOILED: [], AFTER: []}

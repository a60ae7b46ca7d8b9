import os
from types import SimpleNamespace

import pytest

from dsh_conformance.jobs import growth


@pytest.fixture
def settle(monkeypatch):
    """The jobs that a simulated store ends up with. Its costs are in milliseconds a call."""

    def run(*, suite=0.2, store=0.0, wait=0.0, cores=2, hog=0, serial=False, megabytes=0, most=32):
        world = SimpleNamespace(counters=growth._Counters(0, 0, 0, 0, 0), jobs=1)
        monkeypatch.setattr(growth, "_read_counters", lambda _: world.counters)
        monkeypatch.setattr(growth, "_memory_of_children", lambda: world.jobs * megabytes * 2**20)
        monkeypatch.setattr(growth, "time", SimpleNamespace(monotonic=lambda: world.counters.seconds))
        monkeypatch.setattr(os, "process_cpu_count", lambda: cores)
        monkeypatch.setattr(os, "cpu_count", lambda: cores)
        policy = growth.Growth(most)
        for _ in range(20):
            overlap = 1 if serial else world.jobs
            share = cores * world.jobs / (world.jobs + hog)
            calls = 1000 * min(overlap / (suite + store + wait), 1 / suite, share / (suite + store))
            ours = calls * suite / 1000, calls * store / 1000
            step = 1, *ours, cores if hog else sum(ours), calls
            world.counters = growth._Counters(*map(sum, zip(world.counters, step, strict=True)))
            world.jobs = policy.wanted(world.jobs, world.counters.calls)
        return world.jobs

    return run


@pytest.mark.parametrize("hog", [0, 2])
def test_a_store_that_waits_gets_many_jobs_even_on_a_busy_machine(settle, hog):
    assert settle(wait=5, hog=hog) > 20


def test_the_cap_holds(settle):
    assert [settle(wait=5, most=most) for most in (1, 5)] == [1, 5]


@pytest.mark.parametrize("cores", [1, 2, 8])
def test_a_store_that_computes_gets_a_process_for_each_core(settle, cores):
    assert settle(store=3, cores=cores) == cores


def test_a_store_that_computes_gets_no_more_on_a_busy_machine(settle):
    assert settle(store=3, hog=2) == 1


def test_no_job_is_added_when_the_suite_is_the_limit(settle):
    assert settle(suite=0.4, cores=8) == 1


def test_a_server_that_takes_one_request_at_a_time_is_not_swamped(settle):
    assert settle(wait=5, serial=True) <= 4


def test_large_processes_are_kept_few(settle):
    assert settle(wait=5, megabytes=300) == 3

"""Measures whether more jobs would shorten the run."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

lazy import psutil

from dsh_conformance.generate.fuzz import CHILD_MODULE

_SECONDS_TO_MEASURE = 0.25
_BACK_OFF = 1.3
_FULLY_BUSY = 0.85
_MOSTLY_WAITING = 0.25
"""If one job uses less of a core than this, more help even on a machine that others keep busy."""
_LEAST_EFFICIENCY = 0.4
"""Below this share of its speed alone, a job is queuing behind the others."""
_LARGEST_STEP = 4
_MOST_FOR_A_CORE = 2
"""For a store that computes. Without this, each lull in a run would add jobs."""
_MOST_MEMORY = 2**30


class _Counters(NamedTuple):
    seconds: float
    suite: float
    """Processor time, like the next two."""
    children: float
    machine: float
    calls: float


class Growth:
    def __init__(self, most: int) -> None:
        self.most = most
        self._rate_alone = 0.0
        self._start: _Counters | None = None
        self._seconds_to_measure = _SECONDS_TO_MEASURE

    def restart(self) -> None:
        """Forget what has been measured so far."""
        self._start, self._seconds_to_measure = None, _SECONDS_TO_MEASURE

    def wanted(self, jobs: int, calls: int) -> int:
        """How many jobs there should be, which is never fewer. `calls` is how many have been answered."""
        if jobs >= self.most:
            return jobs
        start = self._start = self._start or _read_counters(calls)
        if calls <= start.calls or time.monotonic() < start.seconds + self._seconds_to_measure:
            return jobs
        self._start = _read_counters(calls)
        # Looking at many processes takes time, so it is done less often while nothing changes.
        self._seconds_to_measure *= _BACK_OFF
        seconds = self._start.seconds - start.seconds
        rates = _Counters(
            *(max(0, now - then) / seconds for now, then in zip(self._start, start, strict=True))
        )
        if jobs == 1:
            self._rate_alone = rates.calls
        # This is worked out anew each time, because a process spends more on its first calls.
        store_waits = (rates.suite + rates.children) / rates.calls * self._rate_alone < _MOSTLY_WAITING
        cores = os.process_cpu_count() or 1
        # The suite's own threads share one core.
        busy = max(rates.suite, (rates.suite + rates.children) / cores, 0.01)
        busy = busy if store_waits else max(busy, rates.machine / (os.cpu_count() or 1))
        if busy > _FULLY_BUSY or rates.calls < _LEAST_EFFICIENCY * jobs * self._rate_alone:
            return jobs
        most = self.most if store_waits else min(self.most, _MOST_FOR_A_CORE * cores)
        fit = jobs * _MOST_MEMORY // max(1, _memory_of_children())
        return max(jobs, min(math.ceil(jobs / busy), jobs * _LARGEST_STEP, fit, most))


def _read_counters(calls: int) -> _Counters:
    children = _sum_over_children(lambda child: sum(child.cpu_times()[:4]))
    machine = psutil.cpu_times()
    return _Counters(time.monotonic(), time.process_time(), children, sum(machine) - machine.idle, calls)


def _memory_of_children() -> int:
    return int(_sum_over_children(lambda child: child.memory_full_info().uss))


def _sum_over_children(measure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            # The fuzzer ends after a second or two, and says nothing of the store.
            total += 0 if CHILD_MODULE in child.cmdline() else measure(child)
    return total

"""Measures whether more jobs would shorten the run."""

import math
import time
from contextlib import suppress

lazy import psutil

_SECONDS_TO_MEASURE = 0.35
_FULLY_BUSY = 0.85
_MOSTLY_WAITING = 0.2
"""A suite that is less busy than this gains from more jobs even on a machine that others keep busy."""
_LEAST_EFFICIENCY = 0.4
"""Below this share of its speed alone, a job is queuing behind the others."""
_LARGEST_STEP = 4
_MOST_MEMORY = 2**30


class Growth:
    def __init__(self, most: int) -> None:
        self.most = most
        self._rate_alone = 0.0
        self.restart(0)

    def restart(self, load: int) -> None:
        """Measure from now. `load` is how many calls have been answered so far."""
        self._load, self._started, self._cpu = load, time.monotonic(), time.process_time()
        self._machine = _busy_and_all_seconds()

    def wanted(self, jobs: int, load: int) -> int:
        """How many jobs there should be. It is never fewer."""
        seconds = time.monotonic() - self._started
        if jobs >= self.most or seconds < _SECONDS_TO_MEASURE or load == self._load:
            return jobs
        rate, own = (load - self._load) / seconds, (time.process_time() - self._cpu) / seconds
        worked, passed = (
            now - then for now, then in zip(_busy_and_all_seconds(), self._machine, strict=True)
        )
        self.restart(load)
        if jobs == 1:
            self._rate_alone = rate
        # The suite's threads share one core.
        busy = max(own, 0.01) if own < _MOSTLY_WAITING or not passed else max(own, worked / passed)
        if busy > _FULLY_BUSY or rate < _LEAST_EFFICIENCY * jobs * self._rate_alone:
            return jobs
        fit = jobs * _MOST_MEMORY // max(1, _memory_of_children())
        return max(jobs, min(math.ceil(jobs / busy), jobs * _LARGEST_STEP, fit, self.most))


def _busy_and_all_seconds() -> tuple[float, float]:
    times = psutil.cpu_times()
    return sum(times) - times.idle, sum(times)


def _memory_of_children() -> int:
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().uss
    return total

"""Some seconds of a crowd's work. Its results count only once the scheduler has accepted them all."""

import threading
import time
from collections.abc import Callable

from dsh_conformance.runner.backlog import Drawn
from dsh_conformance.runner.results import CaseResult

_SECONDS = 30.0


class Round:
    def __init__(
        self, draw: Callable[[], Drawn | None], on_result: Callable[[Drawn, CaseResult], None]
    ) -> None:
        self.drawn: list[Drawn] = []
        self.results: list[tuple[Drawn, CaseResult]] = []
        self.trouble = ""
        """Why the round has to be done again with one job."""
        self.crash: CaseResult | None = None
        self.error: BaseException | None = None
        """A fault of the suite."""
        self.is_over = False
        """Whether the jobs are to take no further case."""
        self._draw, self._on_result = draw, on_result
        self._drawing = threading.Lock()
        self._deadline = time.monotonic() + _SECONDS

    def draw(self) -> Drawn | None:
        with self._drawing:
            drawn = None if self.is_over or time.monotonic() > self._deadline else self._draw()
            if drawn:
                self.drawn.append(drawn)
            else:
                self.is_over = True
            return drawn

    def take_back(self) -> list[Drawn]:
        """End the round, and return all its cases, with any that a job is just drawing."""
        with self._drawing:
            self.is_over = True
            return self.drawn

    def finish(self, drawn: Drawn, result: CaseResult) -> None:
        if result.problem:
            self.give_up(result)
        else:
            self.results.append((drawn, result))
            self._on_result(drawn, result)

    def give_up(self, cause: CaseResult | str) -> None:
        """Only the first cause is kept, since the jobs that are then stopped break down too."""
        if self.trouble:
            return
        self.is_over = True
        if isinstance(cause, str):
            self.trouble = cause
            return
        assert cause.problem
        self.trouble = cause.problem["message"]
        self.crash = cause if cause.is_crash else None

    def fail(self, error: BaseException) -> None:
        if not self.trouble:
            self.error = error
            self.give_up(repr(error))

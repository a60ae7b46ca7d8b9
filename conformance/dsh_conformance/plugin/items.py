"""The suite's parts as pytest items."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from dsh_conformance.plugin.keywords import clause_keywords
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.session import Session
from dsh_conformance.suite import Part
from dsh_reports.text import printable

ROOT = "dsh-conformance"
_MOST_LINES = 8


class ItemFailed(Exception):
    """A failure whose message says everything, so it is shown without a traceback."""


class PartItem(pytest.Item):
    def __init__(self, *, part: Part, run: Session, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.part, self._run = part, run
        self.outcome: tuple[list[CaseResult], bool] | None = None
        self.extra_keyword_matches |= clause_keywords(self.config.getoption("keyword"), part)

    def runtest(self) -> None:
        self.outcome = results, complete = self._run.run(self.part)
        lines, known = [], set()
        for result in results:
            for clause, violation in result.violations.items():
                if self._run.fails(clause) and self._run.is_known(clause, result.id, self.part.origin):
                    known.add(clause)
                elif self._run.fails(clause):
                    self._run.debugging.examine(result)
                    lines.append(
                        f"{clause} in {result.id}: expected {violation.expected}; got {violation.actual}"
                    )
            if result.problem and not result.judged:
                lines.append(f"{result.id} was not judged: {result.problem['message']}")
            if result.mismatch and self.part.origin == "user":
                lines.append(f"{result.id}: {result.mismatch}")
        if not complete:
            self.session.shouldstop = self._run.stopped
            lines.append(self._run.stopped)
        if lines:
            more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
            raise ItemFailed("\n".join(map(printable, lines[:_MOST_LINES] + more)))
        if known:
            pytest.xfail(f"known failure of {', '.join(sorted(known))}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, ItemFailed | pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        # Pytest needs a line number to report a skip.
        return self.path, 0, self.name


class SuiteCollector(pytest.Collector):
    def __init__(self, *, run: Session, **keywords: Any) -> None:
        super().__init__(**keywords)
        self._run = run
        if self.config.pluginmanager.hasplugin("warnings"):
            self.add_marker(pytest.mark.filterwarnings("default"))
        if self.config.pluginmanager.hasplugin("timeout"):
            # The suite has its own time limits, and one item may do the waiting for many.
            self.add_marker(pytest.mark.timeout(0))

    def collect(self) -> Iterator[PartItem]:
        for part in self._run.parts:
            yield PartItem.from_parent(self, name=printable(part.id), part=part, run=self._run)

"""One run against one implementation, from connecting to the report. pytest and `api.run` both drive it."""

import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal

from dsh_adapters.base import AdapterError, LoadError
from dsh_conformance.debugging import Console, Debugging, Excerpt
from dsh_conformance.findings.minimize import minimized
from dsh_conformance.jobs.scheduler import Scheduler
from dsh_conformance.options import Options
from dsh_conformance.progress import Progress
from dsh_conformance.runner.backlog import Drawn, Ticket
from dsh_conformance.runner.claims import ClaimCheck
from dsh_conformance.runner.disk_space import shortage
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import needs
from dsh_conformance.runner.probe import Claims, Probe, Stopped
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.runner.storage.facilities import start_child_early, with_storage
from dsh_conformance.suite import Part, Suite, user_cases
from dsh_conformance.tally import Tally
from dsh_conformance.target import Target, describe, open_link
from dsh_conformance.verdict import build_report
from dsh_fixtures.cases import Case
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES
from dsh_reports.model import Report, Run

IsKnown = Callable[[str, str, str], bool]
"""Takes a clause, a case id and the case's origin, and says whether the baseline lists that failure."""
_GENERATORS = ("hypothesis", "hypothesis-jsonschema")


class Session:
    def __init__(
        self,
        target: Target,
        options: Options,
        *,
        own_cases_only: bool = False,
        console: Console | None = None,
    ) -> None:
        self.options = options
        self.tally = Tally()
        self.parts: list[Part] = []
        self.selected: set[str] | None = None
        """The ids of the parts to run, once that is known."""
        self.narrowed = False
        """Whether cases were left out of the selected parts."""
        self.stopped = ""
        """Why the run cannot go on."""
        self.claims: Claims | None = None
        self.stops_at_failure = False
        """Whether the caller may end the run at a failure, and so wants to learn of one soon."""
        self.is_known: IsKnown = lambda *_: False
        self._target, self._console = target, console or Console()
        self.own_cases = user_cases(options.case_paths)
        own_needs = {name for case in self.own_cases for name in needs(case)}
        self._wanted = own_needs if own_cases_only else None
        self._wanted_storage = (
            self._wanted if own_cases_only else {"folder", *own_needs} if options.profile == "quick" else None
        )
        self._started, self._started_at = time.monotonic(), datetime.now(UTC)
        self._resources = ExitStack()
        self._tickets: dict[str, Ticket] = {}
        self._completed: set[str] = set()
        self._written_ids: list[str] = []

    def start(self, claims: Claims | None = None, workers: int = 1) -> None:
        """Reach the store and find out what it claims. An xdist worker is told the claims."""
        try:
            self._link: Link = self._resources.enter_context(open_link(self._target, self.options.settings))
            self.debugging = Debugging(self._link, self._console)
            with self.debugging.probing():
                self.claims = self._probe(claims)
        except Stopped as stop:
            if not self._is_out_of_space([stop.result]):
                self.tally.add(stop.result, "generated")
            self.stopped = "the first calls showed that the run cannot go on"
        except AdapterError as error:
            self.stop(str(error), "store" if isinstance(error, LoadError) else "harness")
        self.claims = claims or self.claims
        if self.claims is None:
            return
        self._javascript = "javascript" in self.claims.capabilities
        self._suite = Suite(self.options, self.own_cases, self.claims.capabilities, workers)
        self._resources.callback(self._suite.close)
        self.parts, self._written_ids = self._suite.parts, self._suite.written_ids
        if not self.stopped:
            self._progress = Progress(self._console.tell, self._is_news)
            self._scheduler = Scheduler(
                self._link,
                1 if self._console.follows_the_store else self.options.jobs,
                javascript=self._javascript,
                on_result=self._note_result,
                on_tick=self._progress.tick,
                on_fallback=self._progress.start_again,
            )
            self._resources.callback(self._scheduler.close)

    def _probe(self, known: Claims | None) -> Claims:
        if known is None:
            start_child_early(self._link, self._wanted_storage)
        probe = Probe(self._link)
        probe.run()
        if known is not None:
            return known
        check = ClaimCheck(self._link, None if self._wanted is None else self.own_cases)
        claims = replace(probe.claims, capabilities=check.settle(probe.claims, self._wanted))
        for result in check.breakdowns:
            self.tally.add(result, "generated")
        return with_storage(self._link, claims, self._wanted_storage)

    def stop(self, message: str, party: Literal["store", "harness", "suite"]) -> None:
        self.stopped = self.stopped or "the run could not go on"
        self.tally.problems.append({"party": party, "message": message, "caseId": None, "stderr": ""})

    def queue(self, parts: Iterable[Part]) -> None:
        """Let these parts run ahead, in this order."""
        new = [part for part in parts if part.id not in self._tickets]
        if not self.stopped:
            self._suite.prepare(new)
            for part in new:
                ticket = self._tickets[part.id] = self._scheduler.backlog.submit(_drawn(part))
                self._progress.expect(ticket, part)

    def run(self, part: Part) -> tuple[list[CaseResult], bool]:
        """The results of a part, and whether they are all of them."""
        self.queue([part])
        if self.stopped:
            return [], False
        ticket = self._tickets.pop(part.id)
        try:
            self._scheduler.collect(ticket)
            self.debugging.catch_up()
        except AdapterError as error:
            self.stop(str(error), "harness")
        except Exception:
            self.stop(f"please report this fault in the suite:\n{traceback.format_exc(-3)}", "suite")
        results = ticket.results
        if reason := self._scheduler.recovery.given_up:
            self.stopped = f"the suite gave up: {reason}"
            # What explains the giving up may belong to a part that ran ahead.
            results += [
                result for later in self._tickets.values() for result in later.results if result.problem
            ]
        self._note_fallback()
        return ([], False) if self._is_out_of_space(results) else (results, ticket.done)

    def _note_fallback(self) -> None:
        scheduler = self._scheduler
        self.tally.fallback = scheduler.fallback
        if scheduler.crash_in_crowd and not self._tickets:
            self.tally.add(scheduler.crash_in_crowd, "generated")
            scheduler.crash_in_crowd = None

    def _is_out_of_space(self, results: list[CaseResult]) -> bool:
        """Stop the run if these results may be the fault of a full folder, and not of the store."""
        went_wrong = any(result.violations or result.problem for result in results)
        if went_wrong and (message := shortage(self._link.adapter.folder)):
            self.stop(message, "harness")
            return True
        return False

    def record(self, part: Part, results: list[CaseResult], complete: bool) -> None:
        for result in results:
            self.tally.add(result, part.origin)
        if complete:
            self._completed.add(part.id)

    def fails(self, clause: ClauseId) -> bool:
        return self.options.strict or CLAUSES[clause].level == "MUST"

    def _note_result(self, drawn: Drawn, result: CaseResult) -> None:
        if self._progress.note(drawn, result) and self.stops_at_failure:
            self._scheduler.end_round()

    def _is_news(self, clause: ClauseId, case_id: str, part: Part) -> bool:
        return self.fails(clause) and not self.is_known(clause, case_id, part.origin)

    def shrink(self) -> None:
        """Run each finding's case again by itself, and cut it down if it breaks the clause again."""
        if self.stopped or not self.tally.failures:
            return
        self._scheduler.stop()
        tally, claimed = self.tally, self.claims.capabilities if self.claims else ()
        shrunk = minimized(tally.to_show(), tally.witnesses.smallest_first(), self._run_again, claimed)
        with self.debugging.aside(output := Excerpt()):
            for old, minimal in shrunk:
                self.debugging.catch_up()
                tally.minimal[old.variety] = self.debugging.with_output(minimal) if output.text() else minimal

    def _run_again(self, case: Case) -> CaseResult:
        result = run_case(self._link, case, javascript=self._javascript)
        crashed = result.problem and not result.timed_out
        if crashed and result.violations.keys() - self.tally.failures.keys():
            self.tally.add(replace(result, id=f"{result.id}/again", checksum=0), "generated")
        return result

    def report(self) -> Report:
        everything = {part.id for part in self.parts}
        selected = everything if self.selected is None else self.selected
        generators = ", ".join(f"{name} {version(name)}" for name in _GENERATORS)
        run: Run = {
            "profile": self.options.profile,
            "seed": self.options.seed,
            "sequences": self.options.sequence_count,
            "strict": self.options.strict,
            "filtered": self.narrowed or selected != everything,
            "finished": not self.stopped and not self.tally.unjudged and selected <= self._completed,
            "generated": f"{generators}, cases {self.tally.checksum:08x}",
            "startedAt": self._started_at.isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - self._started, 2),
        }
        impl, claims = describe(self._target), self.claims
        return build_report(
            self.tally,
            run,
            {
                "name": claims.name if claims else impl,
                "version": claims.version if claims else "",
                "impl": impl,
            },
            claimed=claims.capabilities if claims else None,
            lacks=claims.lacks if claims else {},
            required=self.options.require,
            written_ids=self._written_ids,
            stopped=self.stopped,
        )

    def close(self) -> None:
        self._resources.close()


def _drawn(part: Part) -> Iterator[Case]:
    """Nothing is generated, or waited for, until the first case is wanted."""
    yield from part.cases()

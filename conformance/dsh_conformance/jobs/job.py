"""One job of a crowd. It gives up at its first trouble, and leaves the follow-up to the scheduler."""

import threading
from collections.abc import Callable
from contextlib import suppress

from dsh_adapters.base import AdapterError, Breakdown
from dsh_conformance.jobs.round import Round
from dsh_conformance.runner.backlog import Drawn
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import needs
from dsh_conformance.runner.pipeline import LostMessage, Pipeline
from dsh_conformance.runner.probe import Probe, Stopped
from dsh_conformance.runner.results import unanswered


class Job:
    def __init__(self, link: Link, *, javascript: bool) -> None:
        self.link, self._javascript = link, javascript
        self.is_starting = link.adapter.can_kill
        self.cannot_start = False
        self._has_checked_child = False
        self._thread = threading.Thread()

    @property
    def is_working(self) -> bool:
        return self._thread.is_alive()

    def join_in(self, current: Round) -> None:
        self._thread = threading.Thread(target=self._work, args=[current], name="dsh-job", daemon=True)
        self._thread.start()

    def _work(self, current: Round) -> None:
        try:
            if self.is_starting:
                self.cannot_start = not _starts(self.link)
                self.is_starting = False
            if not self.cannot_start:
                self._run(current)
        except LostMessage as lost:
            case, blames_store = lost.cases[0].case, lost.breakdown.party == "store"
            current.give_up(unanswered(case, lost.breakdown, lost.event, blames_store=blames_store))
        except (AdapterError, Breakdown) as error:
            current.give_up(str(error))
        except BaseException as error:
            current.fail(error)

    def _run(self, current: Round) -> None:
        draw = self._checking_child(current.draw)
        pipeline = Pipeline(self.link, draw, current.finish, javascript=self._javascript, draws_ahead=False)
        while pipeline.step():
            pass

    def _checking_child(self, draw: Callable[[], Drawn | None]) -> Callable[[], Drawn | None]:
        def checked() -> Drawn | None:
            drawn = draw()
            is_due = not (self._has_checked_child or self.link.adapter.can_kill)
            if drawn and is_due and "restart" in needs(drawn.case):
                self._has_checked_child = True
                if (child := self.link.killable()) and not _starts(child):
                    raise AdapterError("a further process for the store did not start")
            return drawn

        return checked


def _starts(link: Link) -> bool:
    """Whether a new process works beside the others. One that cannot is legal, so this is no crash."""
    probe = Probe(link, is_patient=False)
    with suppress(Stopped, AdapterError):
        probe.run()
        return True
    return False

"""One write as it went: what was asked, what it would find before and after approval, and the answer."""

from dataclasses import dataclass
from typing import NamedTuple

from dsh_conformance.oracle.model.prediction import Prediction
from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import ALLOWED, Entry, Json


@dataclass
class Attempt:
    step: Step
    request: Request
    before: Prediction
    after: Prediction
    """The prediction once the gate has answered. It is `before` unless calls were made during approval."""

    @property
    def predictions(self) -> tuple[Prediction, Prediction]:
        """A failure may describe the store at either moment."""
        return self.after, self.before

    @property
    def open_codes(self) -> set[str]:
        """The codes with which an open choice lets the write fail."""
        return self.request.open_codes | self.before.open_codes | self.after.open_codes

    @property
    def was_interleaved(self) -> bool:
        return self.after is not self.before

    @property
    def approvals(self) -> list[Json]:
        return self.step.reply.get("approvals", [])

    @property
    def answer(self) -> object:
        """What the gate answers, if it is asked."""
        if "gate" not in self.step.call:
            return ALLOWED
        gate = self.step.call["gate"]
        return None if gate.get("throws") else gate.get("outcome")


class Change(NamedTuple):
    """A write's own account of what it did."""

    gone: list[Entry]
    made: list[Entry]

"""The rule on a write that meets a full disk."""

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.rules.storage import crashes
from dsh_conformance.oracle.rules.storage.recovery import Clauses, Recovery, State
from dsh_conformance.oracle.transcript import Step

_CLAUSES = Clauses("store.disk-full", "store.disk-full", crashes.CLAUSES_OF_A_CRASH.own_rows)


def check_trials(judge: Judge, step: Step, before: State) -> None:
    """The write may fail in any way, and the store may stop working until it is opened again."""
    for aftermath in step.aftermaths:
        if aftermath.cause == "full disk":
            Recovery(judge, before, aftermath, _CLAUSES).check()
            if aftermath.outcome == "acknowledged":
                judge.cannot_test("store.disk-full", "no limit on the size of files made a write fail")
            else:
                judge.test("store.disk-full")

"""Rules on things that callers do and no source speaks of. Whatever goes wrong then is only a warning."""

from collections.abc import Collection

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.rules.storage.opening import entries_found_again
from dsh_conformance.oracle.transcript import Condition, NoReply, Step, condition_of
from dsh_conformance.oracle.wording import Phrase, show
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_CLAUSES: dict[Condition | None, ClauseId] = {
    "reused input": "caller.input",
    "reused result": "caller.results",
    "closing": "caller.close",
    "another store": "caller.stores",
    "clock": "caller.clock",
}


def judge_from(judge: Judge, step: Step) -> Judge:
    """The judge for this step and the later ones. After such a call, a MUST counts as its clause."""
    own = _CLAUSES.get(condition_of(step.call))
    if own is None:
        return judge
    if step.call["op"] == "openAnother" and "error" in step.reply:
        judge.cannot_test(own, "the factory refuses a second store while the first is open")
        return judge
    return judge.under(lambda clause: own if CLAUSES[clause].level == "MUST" else clause)


def check_closed_meanwhile(judge: Judge, step: Step, reopening: Step) -> None:
    """The writes may fail in any way. Each that is acknowledged is there when the store is opened again."""
    changes = [
        shapes.read_change(judge, each.call["op"], each.reply["result"])
        for each in step.together
        if "result" in each.reply
    ]
    listed = entries_found_again(judge, reopening, "caller.close")
    for change in filter(None, changes):
        made = {entry["id"]: entry["text"] for entry in change.made}
        for entry in change.gone + change.made:
            text, found = made.get(entry["id"]), listed.get(entry["id"], {}).get("text")
            expected = (
                f"the acknowledged write of {show(text)} is there" if text else "the removed entry is gone"
            )
            judge.check("caller.close", found == text, expected, found or Phrase("it is not"))
    judge.test("caller.close")


def check_no_reply(judge: Judge, event: NoReply) -> bool:
    """Return whether the missing reply is this area's fault. Only a closed store has an excuse to crash."""
    own = _CLAUSES.get(event.condition) if event.timed_out or event.condition == "closing" else None
    if own:
        judge.fail(own, event.expectation, Phrase(event.cause))
    return own is not None


def are_broken(clauses: Collection[ClauseId]) -> bool:
    return any(clause in clauses for clause in _CLAUSES.values())

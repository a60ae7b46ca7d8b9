"""Rules on a store whose process was killed."""

from collections import Counter
from dataclasses import replace

from dsh_conformance.oracle.aftermath import Visit
from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model.store import Model, Unlisted
from dsh_conformance.oracle.model.values import StandIn
from dsh_conformance.oracle.rules import audit
from dsh_conformance.oracle.rules.storage.opening import entries_found_again
from dsh_conformance.oracle.rules.storage.recovery import Clauses, Recovery, State
from dsh_conformance.oracle.simulation import simulate
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.wording import Phrase, difference, outcome_of, show
from dsh_conformance.vocabulary import CORE_WRITES, Entry
from dsh_fixtures.cases import Call, calls_during
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

CLAUSES_OF_A_CRASH = Clauses("store.crash", "store.crash-audit", "store.crash-audit")
_Contents = Counter[tuple[str, str, str]]


def check_crash_points(judge: Judge, step: Step, before: State) -> None:
    """Each aftermath is what a kill at one moment of this call would have left."""
    for aftermath in step.aftermaths:
        visit = aftermath.visit
        if aftermath.cause != "crash" or visit is None:
            continue
        # Opening and closing are no writes, and the protocol is silent on a lock that they leave half made.
        opening = outcome_of(visit.opened) if isinstance(visit, Visit) else "success"
        if step.call["op"] == "reopen" and opening not in ("success", "STORE_CORRUPT"):
            continue
        Recovery(judge, before, aftermath, CLAUSES_OF_A_CRASH).check()
        judge.test("store.crash")


def check_after_kill(judge: Judge, step: Step) -> None:
    """The store holds every acknowledged write, and then some number of the unanswered ones, each whole."""
    model, unanswered = judge.model, calls_during(step.call)
    listed = entries_found_again(judge, step, "store.crash")
    expected = replace(
        model, entries=dict(model.entries), used_ids=set(model.used_ids), homes=dict(model.homes)
    )
    landed, lost = _run_until_equal(judge, expected, unanswered, _contents(listed))
    judge.test("store.crash")
    for entry_id, entry in expected.entries.items():
        if entry is model.entries.get(entry_id) and entry != listed.get(entry_id):
            judge.fail("store.crash", *difference(entry, listed.get(entry_id)))
    _check_audit(judge, step, listed, landed, lost)
    homes = {entry["text"]: expected.homes.get(entry_id) for entry_id, entry in expected.entries.items()}
    model.homes.update({key: home for key, entry in listed.items() if (home := homes.get(entry["text"]))})
    model.used_ids.update(entry_id.lower() for entry_id in listed)
    model.entries, model.unlisted = listed, Unlisted()


def check_no_reply(judge: Judge, event: NoReply) -> bool:
    """Return whether the missing reply is this area's fault."""
    if event.opens_after_kill:
        judge.fail("store.crash", event.expectation, Phrase(event.cause))
    return event.opens_after_kill


def _contents(entries: dict[str, Entry]) -> _Contents:
    return Counter((entry["track"], entry["scope"], entry["text"]) for entry in entries.values())


def _run_until_equal(
    judge: Judge, model: Model, unanswered: list[Call], found: _Contents
) -> tuple[list[Call], list[Call]]:
    """Apply writes to the model until it holds what was found. Return those that landed, and the rest."""
    landed: list[Call] = []
    tried = []
    for done in range(len(unanswered) + 1):
        tried.append(_contents(model.entries))
        if tried[-1] == found:
            return landed, unanswered[done:]
        if done < len(unanswered) and simulate(model, unanswered[done]):
            landed.append(unanswered[done])
    nearest = min(tried, key=lambda contents: ((contents - found) + (found - contents)).total())
    missing, extra = ([text for *_, text in side] for side in (nearest - found, found - nearest))
    actual = Phrase(f"missing {show(missing, 100)}, left over {show(extra, 100)}")
    judge.fail("store.crash", "every acknowledged write, and no part of another", actual)
    raise LostTrack


def _is_unrelated(clause: ClauseId) -> bool:
    """Whether a row that breaks this clause would have done so without the kill."""
    return clause.startswith("shape.") or CLAUSES[clause].level == "SHOULD"


def _new_texts(calls: list[Call]) -> set[str]:
    inputs = [item for call in calls for item in (call["input"] if call["op"] == "seed" else [call["input"]])]
    return {item["text"] for item in inputs if "text" in item}


def _check_audit(
    judge: Judge, step: Step, listed: dict[str, Entry], landed: list[Call], lost: list[Call]
) -> None:
    if step.audit is None or judge.trail.rows is None:
        return
    judge.trail.unread.allows_anything = True
    after_kill = judge.under(lambda clause: clause if _is_unrelated(clause) else "store.crash-audit")
    rows = audit.check_trail(after_kill, step.audit)
    audited = {row["entryId"] for row in rows}
    # The rows of a consolidate need not name its new entry.
    need_rows, need_none = (
        _new_texts([call for call in landed if call["op"] != "consolidate"]),
        _new_texts(lost),
    )
    for entry_id, entry in listed.items():
        if entry["text"] in need_rows and entry_id not in audited and not isinstance(entry_id, StandIn):
            judge.fail(
                "store.crash-audit", f"a row for the entry {show(entry['text'])}", Phrase("there is none")
            )
    for row in rows:
        if row["action"] in CORE_WRITES and isinstance(row["entryId"], str) and row["text"] in need_none:
            judge.fail("store.crash-audit", "no row for a write that did not land", row)
    if judge.trail.rows:
        judge.test("store.crash-audit")

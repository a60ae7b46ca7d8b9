"""Rules on approval: when the gate is asked, what it is shown, and what its answer decides."""

from collections.abc import Sequence

from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model.attempt import Attempt, Change
from dsh_conformance.oracle.model.request import Refusal, Request
from dsh_conformance.oracle.model.text import tidied, units
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import listing, shapes, visibility, writes
from dsh_conformance.oracle.wording import Phrase, outcome_of, show
from dsh_conformance.vocabulary import ALLOWED, DENIALS, READS, Entry, Json, Reply
from dsh_fixtures.clause_ids import ClauseId

_WHOLE_TARGET_UNITS = 300
_SHORTEST_EXCERPT = 20


# When the gate is asked


def check_reads_do_not_ask(judge: Judge, replies: Sequence[tuple[int | None, str, Reply]]) -> None:
    for step, op, reply in replies:
        if op in READS and reply.get("approvals"):
            judge.at(step).fail("gate.once", f"{op} does not ask the gate", Phrase("it did"))
    if judge.has_gate and any(op in READS for _, op, _ in replies):
        judge.test("gate.once")


def check_asking(judge: Judge, attempt: Attempt) -> None:
    request, before = attempt.request, attempt.before
    refusals = request.refusals + before.refusals
    _check_not_asked_in_vain(judge, attempt, refusals)
    _check_answer_stands(judge, attempt)
    for first in attempt.approvals[:1]:
        visibility.check_no_leak(judge, request, first.get("payload"), "the approval payload")
        # A store that was going to refuse the write anyway may have no targets to show.
        is_doomed = refusals or outcome_of(attempt.step.reply) in before.open_codes | request.open_codes
        if not is_doomed and (request.items or request.matches):
            sure = [found.sure[0] for found in before.hits if len(found.sure) == 1 == len(found.possible)]
            _check_payload(judge, request, first, sure)


def check_asking_among_others(judge: Judge, attempt: Attempt) -> None:
    """It is not known what the store held when this write asked, but for targets that never changed."""
    request, outcome = attempt.request, outcome_of(attempt.step.reply)
    _check_answer_stands(judge, attempt)
    if attempt.approvals and not request.refusals and outcome in ("success", "WRITE_DENIED"):
        pairs = zip(attempt.before.hits, attempt.after.hits, strict=True) if outcome == "success" else ()
        steady = [
            first.sure[0] for first, last in pairs if len(first.sure) == 1 and first.sure == last.possible
        ]
        _check_payload(judge, request, attempt.approvals[0], steady)


def _check_answer_stands(judge: Judge, attempt: Attempt) -> None:
    if len(attempt.approvals) > 1 and attempt.answer != ALLOWED:
        judge.fail("gate.once", "the gate's first answer stands", Phrase("it was asked again"))


def _check_not_asked_in_vain(judge: Judge, attempt: Attempt, refusals: list[Refusal]) -> None:
    """A write that is bound to fail does so before anyone is asked."""
    outcome = outcome_of(attempt.step.reply)
    # A store that does not see the fault at all has broken another clause, and that is the one finding.
    noticed = [
        refusal
        for refusal in refusals
        if refusal.code != "WRITE_REQUIRES_AGENT"
        and (refusal.code == outcome or (refusal.is_must and (outcome != "success" or attempt.step.during)))
    ]
    if noticed:
        only_budget = all(refusal.code == "BUDGET_EXCEEDED" for refusal in refusals)
        clause: ClauseId = "gate.precheck" if only_budget else "gate.no-futile-ask"
        expected = f"the gate is not asked, since {noticed[0].why}"
        judge.check(clause, not attempt.approvals, expected, Phrase("it was asked"))


def check_approved(judge: Judge, attempt: Attempt) -> None:
    """A write that succeeded has asked once, and has not taken a broken gate for a yes."""
    if broke(attempt):
        did = "threw" if attempt.step.call["gate"].get("throws") else f"answered {show(attempt.answer)}"
        judge.fail("gate.fails-closed", f"a failure, since the gate {did}", Phrase("success"))
    if judge.has_gate and (attempt.request.items or attempt.request.matches):
        times = len(attempt.approvals)
        if not times:
            judge.fail("gate.once", "the gate is asked once", Phrase("it was not asked"), "harm")
        judge.check("gate.once", times == 1, "the gate is asked once", Phrase(f"it was asked {times} times"))


def forbidding_denial() -> list[ClauseId]:
    """Only the gate can deny a write."""
    return ["gate.once"]


# What the gate is shown


def _check_payload(judge: Judge, request: Request, approval: Json, targets: list[Entry]) -> None:
    """The approver sees who writes, each new text, and each text that would go."""
    shapes.check_gate_argument(judge, request, approval.get("write"))
    shown = member(approval.get("payload"), "text")
    if not isinstance(shown, str):
        judge.fail("gate.payload", "a payload with a string `text`", approval.get("payload"))
        return
    if (missing := first_text_missing(request, targets, shown)) is not None:
        judge.fail("gate.payload", f"the payload's text holds {show(missing)}", shown)
        return
    judge.test("gate.payload")
    if request.op == "replace":
        judge.check("gate.labels", "from:" in shown and "to:" in shown, "the labels from: and to:", shown)


def first_text_missing(request: Request, targets: list[Entry], shown: str) -> str | None:
    wanted: list[str] = [item["text"] for item in request.items]
    for target in targets:
        text = target["text"]
        may_be_cut = request.op == "consolidate" and units(text) > _WHOLE_TARGET_UNITS
        wanted.append(_excerpt_in(shown, text) if may_be_cut else text)
    position = 0
    for text in wanted:
        # A batch is mostly shown in order, so searching onward keeps a large one linear.
        position = max(shown.find(text, position), 0)
        if not position and text not in shown and tidied(text) not in tidied(shown):
            return text
    return None


def _excerpt_in(shown: str, text: str) -> str:
    """A piece of the text that the payload shows, or its start if there is none."""
    starts = range(0, len(text) - _SHORTEST_EXCERPT, _SHORTEST_EXCERPT // 2)
    pieces = (text[start : start + _SHORTEST_EXCERPT] for start in starts)
    return next((piece for piece in pieces if piece in shown), text[:_SHORTEST_EXCERPT])


def check_all_were_shown(judge: Judge, attempt: Attempt, change: Change) -> None:
    """Whatever went was in the payload, unless the store changed during approval."""
    known, foreseen = judge.model.entries, attempt.before.targets or {}
    gone = [known[entry["id"]] for entry in change.gone if entry["id"] in known]
    if attempt.approvals and not attempt.was_interleaved and any(e["id"] not in foreseen for e in gone):
        _check_payload(judge, attempt.request, attempt.approvals[0], gone)


# While the gate decides, and once it has answered


def check_not_yet_written(judge: Judge, listed: Reply) -> None:
    before = judge.model.entries
    listing.check_listing(judge, listed, "gate.first")
    if judge.model.entries != before:
        # The write would now meet its own effect, and be blamed for that as well.
        raise LostTrack


def refusals_once_answered(attempt: Attempt) -> list[Refusal]:
    """Why a write with a sound input has to fail, now that the gate has answered."""
    refusals = attempt.after.refusals
    if attempt.was_interleaved and not attempt.before.refusals:
        # The write was possible when it asked, so only a second look after approval finds these.
        refusals = [
            Refusal(
                "gate.recheck" if code == "BUDGET_EXCEEDED" else "gate.re-resolve",
                code,
                f"after approval {why}",
            )
            for _, code, why in refusals
        ]
    if attempt.approvals and attempt.answer in DENIALS:
        return [*refusals, Refusal("gate.denied", "WRITE_DENIED", f"the gate answered {attempt.answer}")]
    return refusals


def check_denial(judge: Judge, attempt: Attempt, details: Json) -> None:
    judge.same("gate.denied", "the outcome", attempt.answer, details.get("outcome"))


def broke(attempt: Attempt) -> bool:
    """Whether the gate threw, or gave none of the four known answers."""
    return bool(attempt.approvals) and attempt.answer != ALLOWED and attempt.answer not in DENIALS


def check_failed_closed(judge: Judge, attempt: Attempt) -> None:
    writes.check_entries_after(judge, attempt.step, "gate.fails-closed", attempt.request.writer)


def allows_any_failure(attempt: Attempt) -> bool:
    return broke(attempt) or (
        bool(attempt.approvals) and attempt.answer == ALLOWED and _target_moved(attempt)
    )


def _target_moved(attempt: Attempt) -> bool:
    """Whether, after approval, each match still has one hit, but not every hit is as it was."""
    before, after = attempt.before, attempt.after
    if any(refusal.code != "BUDGET_EXCEEDED" for refusal in after.refusals):
        return False
    return [found.possible for found in after.hits] != [found.possible for found in before.hits]

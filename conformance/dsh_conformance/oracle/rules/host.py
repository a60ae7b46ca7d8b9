"""Rules on what only a host can see: a session's approval log, its approval policy, and its prompt."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model import prose
from dsh_conformance.oracle.model.store import Writer, writer_of
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import audit, gate, listing, shapes, writes
from dsh_conformance.oracle.simulation import predict, read_request
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase, describe, outcome_of, show
from dsh_conformance.vocabulary import ALLOWED, CORE_WRITES, Entry, Json
from dsh_fixtures.cases import Call

# A shorter text may turn up among a prompt's own words by chance.
_SHORTEST_TELLING_TEXT = 12
_BETWEEN_SECTIONS = "\n\n"


# The approval log


def check_logs(judge: Judge, steps: Iterable[Step], *, overlap: bool = False) -> None:
    """Each write that was put to the approver, or that succeeded, left its pair in the writer's session."""
    for step in steps:
        if "log" in step.reply and step.call["op"] in CORE_WRITES:
            _check_pair(judge.at(step.index), step, targets_may_move=overlap or bool(step.during))
        check_logs(judge, step.during)
        check_logs(judge, step.together, overlap=True)


def _check_pair(judge: Judge, step: Step, *, targets_may_move: bool) -> None:
    request, log, outcome = read_request(step.call), step.reply["log"], outcome_of(step.reply)
    was_denied = outcome == "WRITE_DENIED" and bool(step.reply.get("approvals"))
    if request.refusals or not (request.items or request.matches) or not (outcome == "success" or was_denied):
        return
    decided = {event.get("id") for event in log if _decides(event, is_allowed=not was_denied)}
    reasons = [
        str(event.get("reason", ""))
        for event in log
        if event["type"] == "approval/asked" and event.get("id") in decided
    ]
    expected = f"approval/asked, and an approval/decided that {'denies' if was_denied else 'allows'} it"
    if not judge.check("host.approval-pair", reasons, f"the session's log has {expected}", log):
        return
    targets = [] if targets_may_move else _entries_gone(step)
    missing = [gate.first_text_missing(request, targets, reason) for reason in reasons]
    if None not in missing:
        judge.fail("host.approval-pair", f"the reason in approval/asked holds {show(missing[0])}", reasons[0])


def _decides(event: Json, *, is_allowed: bool) -> bool:
    return event["type"] == "approval/decided" and (event.get("outcome") == ALLOWED) == is_allowed


def _entries_gone(step: Step) -> list[Entry]:
    name = {"replace": "previous", "remove": "entry", "consolidate": "removed"}.get(step.call["op"])
    gone = member(step.reply.get("result"), name) if name else None
    entries = gone if isinstance(gone, list) else [gone]
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("text"), str)]


# The approval policy


def may_never_approve(call: Call) -> bool:
    return member(member(member(call.get("write"), "agent"), "session"), "approvalPolicy") == "never"


def check_refused(judge: Judge, step: Step) -> None:
    """The host rejects whatever such a session asks for, although the gate would say yes."""
    step, request = prose.restated(step, judge.model), read_request(step.call)
    expected, outcome = "WRITE_DENIED, since the session may never approve", outcome_of(step.reply)
    prediction = predict(judge.model, request)
    may_fail_first = request.is_unruled or request.may_fail_anyhow or request.refusals or request.open_codes
    if may_fail_first or prediction.refusals or prediction.open_codes:
        judge.trail.unread.allows_anything = True
    elif outcome == "WRITE_DENIED" or prose.leaves_code_open(step):
        audit.expect_denial(judge.under(lambda _: "host.never-approves"), request)
    else:
        judge.fail("host.never-approves", expected, describe(step.reply))
        judge.trail.unread.allows_anything = True
    writes.check_entries_after(judge, step, "host.never-approves")


# Snapshots


@dataclass
class Snapshots:
    recorded: dict[Writer, list[object]] = field(default_factory=dict)
    """For each session, the texts of the snapshot rows that its prompts have left."""
    has_missed_rows: bool = False
    """Whether the rows of some prompt were not read, so that later ones cannot be told from them."""

    def check(self, judge: Judge, step: Step) -> None:
        writer = writer_of(step.call.get("write"))
        # Putting an entry in a prompt may count as recalling it.
        listing.check_listing(judge, step.entries, None)
        rows = audit.check_trail(judge, step.audit) if step.audit is not None else []
        self.has_missed_rows |= step.audit is None or judge.trail.rows is None
        new = [row["text"] for row in rows if row["action"] == "snapshot" and not self.has_missed_rows]
        self.recorded.setdefault(writer, []).extend(new)
        if not shapes.succeeded(judge, "assembling the prompt", step.reply, "host.snapshot-row"):
            return
        sections = member(step.reply["result"], "sections")
        if not isinstance(sections, list) or not all(isinstance(section, str) for section in sections):
            judge.fail("host.snapshot-row", "a list of texts in `sections`", step.reply["result"])
            return
        _check_hidden(judge, writer, sections, [text for text in new if isinstance(text, str)])
        if not self.has_missed_rows:
            _check_rows(judge, sections, new, self.recorded[writer])


def _check_rows(judge: Judge, sections: list[str], new: list[object], recorded: list[object]) -> None:
    """Each new row is some of the prompt's sections, and each section that holds a memory is in a row."""
    ends = range(len(sections) + 1)
    runs = {_BETWEEN_SECTIONS.join(sections[a:b]): range(a, b) for b in ends for a in range(b)}
    for text in filter(None, new):
        if str(text) not in runs:
            prompt = _BETWEEN_SECTIONS.join(sections)
            judge.fail("host.snapshot-row", *_first_difference(prompt, str(text)))
    covered = {position for text in recorded for position in runs.get(str(text), ())}
    for position, section in enumerate(sections):
        if any(_tells(entry, section) for entry in judge.model.entries.values()):
            expected = f"a snapshot row with the text {show(section)}"
            actual = Phrase("only rows with other texts" if recorded else "no snapshot row")
            judge.check("host.snapshot-row", position in covered, expected, actual)


def _first_difference(prompt: str, row: str) -> tuple[str, Phrase]:
    same = next((at for at, pair in enumerate(zip(prompt, row, strict=False)) if len(set(pair)) > 1), None)
    start = max(0, (min(len(prompt), len(row)) if same is None else same) - 20)
    where = f"from character {start + 1}, "
    return f"the snapshot row reads as the prompt: {where}{show(prompt[start:])}", Phrase(show(row[start:]))


def _check_hidden(judge: Judge, writer: Writer, sections: list[str], rows: list[str]) -> None:
    entries = judge.model.entries.values()
    visible = [entry for entry in entries if judge.model.sees(writer, entry) is not False]
    shows_memories = any(_tells(entry, section) for entry in visible for section in sections)
    for entry in entries:
        if any(entry["text"] in other["text"] for other in visible):
            continue
        for place, texts in (("prompt", sections), ("snapshot row", rows)):
            if leak := next((text for text in texts if _tells(entry, text)), None):
                expected = f"the {place} does not hold {show(entry['text'])}, which the session may not see"
                judge.fail("host.snapshot-visibility", expected, leak)
        if shows_memories and _tells(entry, entry["text"]):
            judge.test("host.snapshot-visibility")


def _tells(entry: Entry, text: str) -> bool:
    return len(entry["text"]) >= _SHORTEST_TELLING_TEXT and entry["text"] in text

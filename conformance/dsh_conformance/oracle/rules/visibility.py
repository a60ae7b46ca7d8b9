"""Rules on which entries an agent can see, change and learn of. The model says who sees what."""

import json
import re

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.prediction import Prediction
from dsh_conformance.oracle.model.query import Query, QueryHits
from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.model.store import Model, Writer
from dsh_conformance.oracle.model.text import tidied
from dsh_conformance.oracle.wording import Phrase, show
from dsh_conformance.vocabulary import Entry
from dsh_fixtures.clause_ids import ClauseId

# A shorter text could turn up in a message by chance.
_SHORTEST_SECRET = 8
_START_OF_SECRET = 100
_LAYOUT_WORDS = "from true false null entry entries notes"


# Writes


def check_within_reach(judge: Judge, writer: Writer, changed: Entry, expected: str, actual: Phrase) -> bool:
    """Check that an entry which a write changed is one that its writer can see."""
    is_hidden = judge.model.sees(writer, changed) is False
    if is_hidden:
        judge.fail("visibility.targets", expected, actual)
    return not is_hidden


def note_spared(judge: Judge, prediction: Prediction) -> None:
    """A write whose match is also in a hidden entry could have taken that one."""
    if prediction.hits_hidden_entries:
        judge.test("visibility.targets")


def forbidding_a_miss(model: Model, writer: Writer, targets: list[Entry]) -> list[ClauseId]:
    is_shared = any(
        (entry["agentKey"] == "" and writer.preset) or model.homes.get(entry["id"], writer).cwd != writer.cwd
        for entry in targets
    )
    return ["visibility.shared"] if is_shared else []


def forbidding_ambiguity(prediction: Prediction) -> list[ClauseId]:
    return ["visibility.no-interference"] if prediction.hits_hidden_entries else []


def check_no_leak(judge: Judge, request: Request, exposed: object, where: str) -> None:
    """No text that the writer cannot see is in an error or a payload."""
    model = judge.model
    hidden = [
        entry["text"]
        for entry in model.entries.values()
        if len(entry["text"]) >= _SHORTEST_SECRET and model.sees(request.writer, entry) is False
    ]
    if not hidden:
        return
    judge.test("visibility.no-interference")
    spelled = _spelled(exposed)
    for text in hidden:
        if _spelled(text[:_START_OF_SECRET])[1:-1] in spelled and _has_a_word_of_its_own(
            model, request, text
        ):
            expected = f"{where} does not show {show(text, 80)}, which the writer cannot see"
            judge.fail("visibility.no-interference", expected, exposed)


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _has_a_word_of_its_own(model: Model, request: Request, text: str) -> bool:
    """Whether a text could not have been put together from the layout and what the writer may see."""
    visible = [e["text"] for e in model.entries.values() if model.sees(request.writer, e) is not False]
    allowed = tidied(f"{_spelled([request.call, visible])} {_LAYOUT_WORDS}").lower()
    return any(word not in allowed for word in re.findall(r"\w{4,}", tidied(text[:_START_OF_SECRET]).lower()))


# Queries


def explaining_a_false_hit(query: Query, entry: Entry) -> ClauseId | None:
    """An entry that passes the filter and is still no hit belongs to another agent."""
    return None if query.passes(entry) is False else "visibility.query"


def explaining_a_missed_hit(query: Query, missed: list[Entry], found_some: bool) -> ClauseId | None:
    """The owner explains the missed entries if they all have one kind of owner, and the text is plain."""
    text = query.text
    all_shared = all(entry["agentKey"] == "" for entry in missed)
    all_private = all(entry["agentKey"] != "" for entry in missed)
    by_owner = (all_private or all_shared) if query.agent else (all_private and found_some)
    is_plain = text is None or (
        text.isascii() and text.isalnum() and all(text in entry["text"].split() for entry in missed)
    )
    return "visibility.query" if by_owner and is_plain else None


def explaining_a_total(found: QueryHits, total: int) -> ClauseId | None:
    return "visibility.query" if found.hidden and total == len(found.possible) + found.hidden else None


def note_right_total(judge: Judge, query: Query, found: QueryHits) -> None:
    if found.hidden or (query.agent is None and any(entry["agentKey"] for entry in found.sure.values())):
        judge.test("visibility.query")

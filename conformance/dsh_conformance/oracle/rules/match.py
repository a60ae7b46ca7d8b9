"""Rules on how a match finds its entry."""

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.attempt import Attempt, Change
from dsh_conformance.oracle.model.prediction import Prediction
from dsh_conformance.oracle.model.request import Refusal, Request
from dsh_conformance.oracle.model.store import Model, layer_of
from dsh_conformance.oracle.model.text import hits, may_be_refused
from dsh_conformance.oracle.model.values import is_integer
from dsh_conformance.oracle.rules import visibility
from dsh_conformance.oracle.wording import Phrase, show
from dsh_conformance.vocabulary import Entry, Json
from dsh_fixtures.clause_ids import ClauseId

_CODES = ("ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH")
_SHORTEST_EXCERPT = 10
_MARKS = ".…[]() "


def predict_failures(model: Model, request: Request, prediction: Prediction) -> None:
    """Each match has to hit exactly one entry."""
    claimed: list[str] = []
    this_write = (request.op, request.call.get("input"))
    for match, found in zip(request.matches, prediction.hits, strict=False):
        # Blank text and NUL may be refused. A store that holds this very text has chosen not to.
        if may_be_refused(match) and not any(entry["text"] == match for entry in model.entries.values()):
            prediction.open_codes.add("INVALID_INPUT")
        # §3 expects a write that is sent again to find nothing, even where its new text holds the match.
        if any(model.last_writes.get(entry["id"]) == this_write for entry in found.possible):
            prediction.open_codes.add("ENTRY_NOT_FOUND")
        if not found.possible:
            prediction.refusals.append(Refusal("match.none", "ENTRY_NOT_FOUND", "a match has no hit"))
        elif len(found.sure) > 1:
            why = f"a match has {len(found.sure)} hits"
            prediction.refusals.append(Refusal("match.many", "AMBIGUOUS_MATCH", why))
        else:
            claimed += [entry["id"] for entry in found.possible]
            if not found.sure:
                prediction.open_codes.add("ENTRY_NOT_FOUND")
            if len(found.possible) > 1:
                prediction.open_codes.add("AMBIGUOUS_MATCH")
    has_repeats = len(set(claimed)) < len(claimed) or len(set(request.matches)) < len(request.matches)
    if has_repeats and prediction.hits:
        prediction.open_codes.update(_CODES, ["INVALID_INPUT"])


def forbidding_a_miss(model: Model, request: Request, prediction: Prediction) -> list[ClauseId]:
    """The clauses by which the matches have to hit, the most telling first."""
    pairs = [
        (match, entry)
        for match, found in zip(request.matches, prediction.hits, strict=False)
        for entry in found.sure
    ]
    as_spelled = [match for match, entry in pairs if match in entry["text"]]
    if any(not char.isascii() and char.lower() != char.upper() for match in as_spelled for char in match):
        return ["match.exact"]
    clauses: list[ClauseId] = ["match.case"] if len(as_spelled) < len(pairs) else []
    clauses += visibility.forbidding_a_miss(model, request.writer, [entry for _, entry in pairs])
    return [*clauses, "match.literal"] if as_spelled else clauses


def forbidding_ambiguity(model: Model, request: Request, prediction: Prediction) -> list[ClauseId]:
    """The clauses by which the matches hit nothing more, the most telling first."""
    if not request.matches:
        return []
    clauses = visibility.forbidding_ambiguity(prediction)
    elsewhere = (entry["text"] for entry in model.entries.values() if layer_of(entry) != request.layer)
    if any(hits(match, text) for text in elsewhere for match in request.matches):
        clauses.append("match.layer")
    return [*clauses, "match.literal"]


def went_wrong_first(code: str, forbidding: list[ClauseId], reason: Refusal) -> bool:
    """Whether a write that had to fail for this reason stumbled over its matches on the way."""
    is_only_the_wrong_count = reason.code in _CODES and forbidding[:1] == ["match.literal"]
    return code in _CODES and bool(forbidding) and not is_only_the_wrong_count


def explaining_a_missed_hit(text: str | None, missed: list[Entry]) -> ClauseId | None:
    """A query misses these entries if it folds case, though they hold its text exactly."""
    if text and all(text in entry["text"] and text.lower() not in entry["text"].lower() for entry in missed):
        return "match.exact"
    return None


def check_only_hits_went(judge: Judge, attempt: Attempt, change: Change) -> None:
    request = attempt.request
    reachable = {entry["id"] for found in attempt.after.hits for entry in found.possible}
    for entry in change.gone:
        stored = judge.model.entries.get(entry["id"])
        if stored is None or entry["id"] in reachable:
            continue
        expected = f"the entry {show(stored['text'])} is untouched"
        actual = Phrase("it was changed" if request.op == "replace" else "it was deleted")
        if layer_of(stored) != request.layer:
            judge.fail("match.layer", expected, actual, "harm")
        elif visibility.check_within_reach(judge, request.writer, stored, expected, actual):
            judge.fail("match.literal", expected, actual, "harm")
    visibility.note_spared(judge, attempt.after)


def note_no_false_hit(judge: Judge, attempt: Attempt) -> None:
    """A write that rightly found no single target could have taken some other entry for one."""
    visibility.note_spared(judge, attempt.after)
    if judge.model.entries:
        judge.test(*forbidding_ambiguity(judge.model, attempt.request, attempt.after))


def check_candidates(judge: Judge, attempt: Attempt, details: Json) -> None:
    """Judge the details of AMBIGUOUS_MATCH."""
    count, sample = details.get("candidates", 0), details.get("sample")
    several = [found for each in attempt.predictions for found in each.hits if len(found.possible) > 1]
    counted = [
        found for found in several if is_integer(count) and len(found.sure) <= count <= len(found.possible)
    ]
    by_visibility = [
        clause for each in attempt.predictions for clause in visibility.forbidding_ambiguity(each)
    ]
    if not counted:
        clause = by_visibility[0] if by_visibility and is_integer(count) and count > 1 else "match.many"
        judge.fail(
            clause, f"candidates is {max(len(found.sure) for found in several)}", details.get("candidates")
        )
        return
    sampled = isinstance(sample, list) and any(
        _is_sample_of(item, entry["text"]) for found in counted for entry in found.possible for item in sample
    )
    if sampled or not by_visibility:
        judge.check("match.many", sampled, "sample holds the text of a hit", sample)


def _is_sample_of(sample: object, text: str) -> bool:
    if not isinstance(sample, str):
        return False
    excerpt = sample.strip(_MARKS)
    # The last character may be half of a pair that the cut went through.
    is_marked_start = (
        sample.endswith(("…", "...")) and bool(excerpt) and text.strip(_MARKS).startswith(excerpt[:-1])
    )
    is_long_enough = len(excerpt) >= _SHORTEST_EXCERPT and excerpt[:_SHORTEST_EXCERPT] in text
    return sample == text or is_marked_start or is_long_enough

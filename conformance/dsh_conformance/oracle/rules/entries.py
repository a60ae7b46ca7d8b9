"""Rules on the fields and tags of an entry that a write has just made or changed."""

import ntpath
import posixpath

from dsh_conformance.oracle.judgement import MALFORMED, Judge, LostTrack
from dsh_conformance.oracle.model.attempt import Attempt
from dsh_conformance.oracle.model.request import KEYS, Request
from dsh_conformance.oracle.model.store import Writer, differ_in_case_alone, may_be_one_directory
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import spelled_alike, tidied
from dsh_conformance.oracle.wording import Phrase, show
from dsh_conformance.vocabulary import Entry, Json
from dsh_fixtures.clause_ids import ClauseId


def check_new(judge: Judge, request: Request, item: Json, entry: Entry, *, may_be_shared: bool) -> None:
    """Judge a fresh entry against its input."""
    fresh = {
        "track": item["track"],
        "scope": item["scope"],
        "version": 1,
        "recallCount": 0,
        "lastRecalled": None,
    }
    judge.same("entry.fresh", "a new entry with", fresh, {name: entry[name] for name in fresh})
    judge.check("entry.id", entry["id"] != item.get("id"), "an id of the store's own", entry["id"])
    check_content(judge, request, item, entry)
    if request.op != "consolidate":
        if item.get("source"):
            judge.same("entry.source", "the source", item["source"], entry["source"])
        check_tags(judge, item.get("tags", []), entry)
    if not (may_be_shared and entry["agentKey"] == ""):
        _check_agent_key(judge, request, item, entry)
    _check_workspace_key(judge, request, item, entry)


def check_content(judge: Judge, request: Request, item: Json, entry: Entry) -> None:
    """Judge the fields that every write of a text sets."""
    text = item["text"]
    if entry["text"] == text:
        judge.test("entry.text")
        if tidied(text) != text:
            judge.test("entry.verbatim")
    else:
        is_only_tidied = tidied(entry["text"]) == tidied(text)
        judge.same("entry.verbatim" if is_only_tidied else "entry.text", "the text", text, entry["text"])
    judge.same("entry.session", "the sessionId", request.writer.session, entry["sessionId"])
    created, updated = entry["createdAt"], entry["updatedAt"]
    in_order = judge.clock.is_recent(created) and judge.clock.is_recent(updated) and updated >= created
    expected = "createdAt and updatedAt are now, in epoch milliseconds, and in that order"
    judge.check("entry.time", in_order, expected, [created, updated])


def check_listed_text(judge: Judge, returned: Entry, listed: Entry) -> None:
    """A write may return the whole text, and still store another."""
    if tidied(returned["text"]) != tidied(listed["text"]):
        judge.fail("entry.text", f"the text {show(returned['text'])}", listed["text"])


# Ids


def take_id(judge: Judge, entry: Entry) -> None:
    """Check that a fresh entry's id is new, and take it out of use."""
    model, entry_id = judge.model, entry["id"]
    judge.check("entry.id", entry_id.lower() not in model.used_ids, "an id that no entry has had", entry_id)
    if entry_id in model.entries:
        raise LostTrack
    model.used_ids.add(entry_id.lower())
    judge.clock.stamp(entry_id, "updatedAt")


def by_id(judge: Judge, entries: list[Entry]) -> dict[str, Entry]:
    indexed = {entry["id"]: entry for entry in entries}
    if len(indexed) < len(entries):
        judge.fail("entry.id", "each entry has its own id", [entry["id"] for entry in entries])
        raise LostTrack
    return indexed


# Tags


def read_tags(request: Request, tags: object) -> None:
    ruling = rule_on_tags(tags)
    if ruling.fault:
        request.refuse("tags.limits", ruling.fault)
    if ruling.may_refuse:
        request.open_codes.add("INVALID_INPUT")


def forbidding_refusal_of_tags(request: Request) -> list[ClauseId]:
    return ["tags.limits"] if any(item.get("tags") for item in request.items) else []


def check_tags(
    judge: Judge, given: list[str] | None, entry: Entry, clause: ClauseId = "tags.normalized"
) -> None:
    expected, tags = rule_on_tags(given).stored, entry["tags"]
    if expected is None:
        return
    trimmed = [tag.strip(" ") for tag in given or ()]
    if len(expected) < len(trimmed) and _keeps_one_of_each(trimmed, tags):
        judge.same("tags.first-kept", "the tags", expected, tags)
        expected = tags
    only_untidy = given and isinstance(tags, list) and {str(tag).strip() for tag in tags} == set(expected)
    judge.same("tags.normalized" if only_untidy and tags != expected else clause, "the tags", expected, tags)


def _keeps_one_of_each(given: list[str], tags: object) -> bool:
    """Whether the tags are those given, in their order, with all but one of each repeat left out."""
    rest = iter(given)
    return isinstance(tags, list) and all(tag in rest for tag in tags) and sorted(tags) == sorted(set(given))


# Keys


def forbidding_refusal_of_keys(request: Request) -> list[ClauseId]:
    has_keys = any(item.get(key) for item in request.items for key in KEYS)
    return ["entry.given-keys"] if has_keys and request.op != "importEnvelope" else []


def _check_agent_key(judge: Judge, request: Request, item: Json, entry: Entry) -> None:
    preset, key, given = request.writer.preset, entry["agentKey"], item.get("agentKey")
    if not isinstance(key, str):
        judge.cannot_test("entry.agent-key", MALFORMED)
        if given is None:
            judge.model.owners[entry["id"]] = preset
    elif given is None:
        judge.check("entry.agent-key", spelled_alike(key, preset), f"the agentKey {preset!r}", key)
        judge.model.agent_keys[preset] = key
    elif given or request.op == "importEnvelope":
        judge.check("entry.given-keys", spelled_alike(key, given), f"the agentKey {given!r}", key)


def _check_workspace_key(judge: Judge, request: Request, item: Json, entry: Entry) -> None:
    model, key, given = judge.model, entry["workspaceKey"], item.get("workspaceKey")
    if given is None:
        model.homes[entry["id"]] = request.writer
        if item["scope"] != "workspace":
            judge.same("entry.global-key", "the workspaceKey", "", key)
        elif isinstance(key, str):
            if request.writer.cwd is not None:
                _check_directory_key(judge, request.writer.cwd, key)
            model.workspace_keys.setdefault(request.writer.cwd, key)
        else:
            for clause in ("entry.workspace-key", "entry.workspace-normalized", "entry.given-keys"):
                judge.cannot_test(clause, MALFORMED)
    elif item["scope"] == "workspace":
        if given and given in model.workspace_keys.values():
            judge.same("entry.given-keys", "the workspaceKey", given, key)
        if directories := [cwd for cwd, known in model.workspace_keys.items() if known == key]:
            model.homes[entry["id"]] = Writer(None, directories[0], "")


def _check_directory_key(judge: Judge, cwd: str, key: str) -> None:
    keys = judge.model.workspace_keys
    if cwd in keys:
        judge.same("entry.workspace-key", f"as before for {cwd!r}, the workspaceKey", keys[cwd], key)
    elif judge.check("entry.workspace-key", key, "a workspaceKey that is not empty", key):
        for other, other_key in keys.items():
            if other is None:
                continue
            if posixpath.normpath(other) == posixpath.normpath(cwd):
                judge.same(
                    "entry.workspace-normalized", f"as for {other!r}, the workspaceKey", other_key, key
                )
            elif differ_in_case_alone(other, cwd) and not _is_windows_path(key):
                judge.check("entry.workspace-case", key != other_key, f"a key unlike that of {other!r}", key)
            elif not may_be_one_directory(other, cwd):
                judge.check("entry.workspace-key", key != other_key, f"a key unlike that of {other!r}", key)


def check_own_directory(judge: Judge, attempt: Attempt, changed: list[Entry]) -> None:
    """A store may give two directories their own keys, and still ignore case when it compares them."""
    writer = attempt.request.writer
    for entry in (entry for found in attempt.after.hits for entry in found.possible):
        home = judge.model.homes.get(entry["id"], writer).cwd
        is_elsewhere = home and writer.cwd and home != writer.cwd and differ_in_case_alone(home, writer.cwd)
        if is_elsewhere and entry["scope"] == "workspace" and not _is_windows_path(entry["workspaceKey"]):
            is_spared = all(other["id"] != entry["id"] for other in changed)
            expected = f"the entry {show(entry['text'])} of {home!r} is untouched"
            judge.check("entry.workspace-case", is_spared, expected, Phrase("the write acted on it"))


def _is_windows_path(key: object) -> bool:
    """A store that runs on Windows makes such keys, and is right to ignore case."""
    return isinstance(key, str) and ("\\" in key or bool(ntpath.splitdrive(key)[0]))

"""Rules on the fields of an entry that a write has just made or changed."""

from __future__ import annotations

import posixpath

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import LostTrack
from dsh_conformance.oracle.model.store import Writer, may_be_one_directory
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import spelled_alike, tidied
from dsh_conformance.oracle.outlook import Request
from dsh_conformance.vocabulary import Entry, Json

_KEPT_BY_REPLACE = ("track", "scope", "workspaceKey", "agentKey", "createdAt")
_COARSE_TICK_MS = 50


def check_new_entry(
    context: Context, request: Request, item: Json, entry: Entry, shares: bool = False
) -> None:
    """Judge a fresh entry against its input. With `shares` it may be shared, as one of its sources was."""
    judgement = context.judgement
    fresh = {
        "track": item["track"],
        "scope": item["scope"],
        "version": 1,
        "recallCount": 0,
        "lastRecalled": None,
    }
    judgement.same("entry.fresh", "a new entry with", fresh, {name: entry[name] for name in fresh})
    judgement.check("entry.id", entry["id"] != item.get("id"), "an id of the store's own", entry["id"])
    _check_content(context, request, item, entry)
    if request.op != "consolidate":
        if item.get("source"):
            judgement.same("entry.source", "the source", item["source"], entry["source"])
        check_tags(context, "tags.normalized", item.get("tags", []), entry)
    elif item.get("tags"):
        check_tags(context, "consolidate.merges", item["tags"], entry)
    if not (shares and entry["agentKey"] == ""):
        _check_agent_key(context, request, item, entry)
    _check_workspace_key(context, request, item, entry)


def admit(context: Context, entry: Entry) -> None:
    """Take a fresh entry's id out of use."""
    model, entry_id = context.model, entry["id"]
    is_new = entry_id.lower() not in model.used_ids
    context.judgement.check("entry.id", is_new, "an id that no entry has had", entry_id)
    if entry_id in model.entries:
        raise LostTrack
    model.used_ids.add(entry_id.lower())
    context.stamp(entry_id, "updatedAt")


def check_replaced(context: Context, request: Request, old: Entry, previous: Entry, entry: Entry) -> None:
    judgement, item = context.judgement, request.items[0]
    judgement.same("replace.rewrites", "previous is", old, previous)
    judgement.same("replace.rewrites", "the id", old["id"], entry["id"])
    judgement.same("replace.rewrites", "the version", old["version"] + 1, entry["version"])
    for name in _KEPT_BY_REPLACE:
        judgement.same("replace.keeps", f"the {name}", old[name], entry[name])
    _check_content(context, request, item, entry)
    if "tags" not in item:
        judgement.same("replace.keeps", "the tags", old["tags"], entry["tags"])
    elif item["tags"] and entry["tags"] == old["tags"] and rule_on_tags(item["tags"]).stored:
        judgement.same("replace.tags", "the tags", rule_on_tags(item["tags"]).stored, entry["tags"])
    elif item["tags"] or old["tags"] or entry["tags"]:
        check_tags(context, "replace.tags" if item["tags"] else "replace.clears-tags", item["tags"], entry)
    before, after = old["updatedAt"], entry["updatedAt"]
    clock_moved = context.stamp(old["id"], "updatedAt")
    never_fell = judgement.check("replace.time", after >= before, f"updatedAt is at least {before}", after)
    # A round figure may come from a clock that is too coarse to have moved.
    if never_fell and clock_moved and (after > before or after % _COARSE_TICK_MS):
        judgement.check("replace.touches", after > before, f"updatedAt is above {before}", after)


def check_tags(context: Context, clause: str, given: list[str] | None, entry: Entry) -> None:
    expected, tags = rule_on_tags(given).stored, entry["tags"]
    if expected is not None:
        only_untidy = given and isinstance(tags, list) and {str(tag).strip() for tag in tags} == set(expected)
        context.judgement.same(
            "tags.normalized" if only_untidy and tags != expected else clause, "the tags", expected, tags
        )


def _check_content(context: Context, request: Request, item: Json, entry: Entry) -> None:
    judgement, text = context.judgement, item["text"]
    if entry["text"] == text:
        judgement.test("entry.text")
        if tidied(text) != text:
            judgement.test("entry.verbatim")
    elif tidied(entry["text"]) == tidied(text):
        judgement.same("entry.verbatim", "the text", text, entry["text"])
    else:
        for clause in ("entry.text", "replace.rewrites") if request.op == "replace" else ("entry.text",):
            judgement.same(clause, "the text", text, entry["text"])
    judgement.same("entry.session", "the sessionId", request.writer.session, entry["sessionId"])
    created, updated = entry["createdAt"], entry["updatedAt"]
    in_order = context.is_recent(created) and context.is_recent(updated) and updated >= created
    expected = "createdAt and updatedAt are now, in epoch milliseconds, and in that order"
    judgement.check("entry.time", in_order, expected, [created, updated])


def _check_agent_key(context: Context, request: Request, item: Json, entry: Entry) -> None:
    judgement, preset, key = context.judgement, request.writer.preset, entry["agentKey"]
    given = item.get("agentKey")
    if not isinstance(key, str):
        return
    if given is None:
        judgement.check("entry.agent-key", spelled_alike(key, preset), f"the agentKey {preset!r}", key)
        context.model.agent_keys[preset] = key
    elif given or request.op == "importEnvelope":
        judgement.check("entry.given-keys", spelled_alike(key, given), f"the agentKey {given!r}", key)


def _check_workspace_key(context: Context, request: Request, item: Json, entry: Entry) -> None:
    judgement, model, key = context.judgement, context.model, entry["workspaceKey"]
    given = item.get("workspaceKey")
    if given is None:
        model.homes[entry["id"]] = request.writer
    if item["scope"] != "workspace":
        if given is None:
            judgement.same("entry.global-key", "the workspaceKey", "", key)
    elif given is None:
        if isinstance(key, str):
            _learn_directory(context, request.writer.cwd, key)
    else:
        if given and given in model.workspace_keys.values():
            judgement.same("entry.given-keys", "the workspaceKey", given, key)
        directories = [cwd for cwd, known in model.workspace_keys.items() if known == key]
        if directories:
            model.homes[entry["id"]] = Writer(None, directories[0], "")


def _learn_directory(context: Context, cwd: str | None, key: str) -> None:
    judgement, keys = context.judgement, context.model.workspace_keys
    if cwd is not None and cwd in keys:
        judgement.same("entry.workspace-key", f"as before for {cwd!r}, the workspaceKey", keys[cwd], key)
    elif cwd is not None and judgement.check(
        "entry.workspace-key", key, "a workspaceKey that is not empty", key
    ):
        for other, other_key in keys.items():
            if other is None:
                continue
            if posixpath.normpath(other) == posixpath.normpath(cwd):
                judgement.same(
                    "entry.workspace-normalized", f"as for {other!r}, the workspaceKey", other_key, key
                )
            elif not may_be_one_directory(other, cwd):
                judgement.check(
                    "entry.workspace-key", key != other_key, f"a key unlike that of {other!r}", key
                )
    keys.setdefault(cwd, key)

"""What got worse and what got better between two reports."""

from dataclasses import dataclass, field

from dsh_reports import wording
from dsh_reports.model import (
    CaseRow,
    ClauseRow,
    Report,
    failing_cases,
    is_by_chance,
    is_thorough,
    repeats,
    search_of,
    unjudged_musts,
)
from dsh_reports.text import clipped, counted, first_few

# If a store has not changed, the odds that one run breaks a clause in none of its cases and the next in this
# many are below 1 in 200, however often its race shows, provided that cases fail independently.
_BEYOND_LUCK = 6
_NOW = {
    None: "not in the report",
    "not-run": "not run",
    "not-claimed": "not claimed",
}


@dataclass
class Comparison:
    regressions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare(old: Report, new: Report, strict: bool = False) -> Comparison:
    """A change for the worse in a SHOULD clause is a warning, unless `strict` or the new run was strict."""
    comparison = Comparison(notes=_differences_in_method(old, new))
    if old["run"]["finished"] and not new["run"]["finished"]:
        comparison.regressions.append("the new run did not finish")
    elif (old["verdict"], new["verdict"]) == ("conformant", "incomplete"):
        comparison.regressions.append("the verdict was conformant, and is now incomplete")
    dropped = _compare_capabilities(old, new, comparison)

    old_rows, new_rows = ({row["id"]: row for row in report["clauses"]} for report in (old, new))
    old_failing, new_failing = failing_cases(old), failing_cases(new)
    old_judged, new_judged = (
        {case["id"] for case in report["cases"] if case["origin"] != "generated"} for report in (old, new)
    )
    same_search = repeats(new["run"], search_of(old["run"]))
    for clause, row in (old_rows | new_rows).items():
        before, after = (rows[clause]["status"] if clause in rows else None for rows in (old_rows, new_rows))
        was, now = old_failing.get(clause, []), new_failing.get(clause, [])
        name = f"{clause} ({row['level']})"
        counts = row["level"] == "MUST" or strict or new["run"]["strict"]
        worse = comparison.regressions if counts else comparison.warnings
        if after == "failed" and before == "failed":
            if broken := _only_in(now, was, old_judged, row):
                worse.append(f"{name} now also fails in {broken}")
            if mended := _only_in(was, now, new_judged, row):
                comparison.fixes.append(f"{name} still fails, but no longer in {mended}")
        elif after == "failed" and before == "passed" and _may_be_luck(old_rows[clause], row, now):
            comparison.warnings.append(f"{name} fails by chance, so the old run may have passed it by luck")
        elif after == "failed":
            worse.append(f"{name} fails; it {'passed' if before == 'passed' else 'was not judged'} before")
        elif before == "failed" and after == "passed":
            retried = (same_search if c["origin"] == "generated" else c["id"] in new_judged for c in was)
            if row["byChance"] or any(is_by_chance(row, case) for case in was):
                comparison.notes.append(f"{name} passes, but it failed by chance, so this may be luck")
            elif all(retried):
                comparison.fixes.append(f"{name} now passes")
            else:
                comparison.notes.append(f"{name} passes, but the new run did not repeat all that broke it")
        elif before == "failed":
            comparison.notes.append(f"{name} failed, and is now {_NOW[after]}")
        elif before == "passed" and after != "passed" and row["capability"] not in dropped:
            worse.append(f"{name} passed, and is now {_NOW[after]}")
    return comparison


def lines(old: Report, new: Report, comparison: Comparison) -> list[str]:
    shown = [f"{age}: {wording.subject(r)}, {wording.verdict(r)}" for age, r in (("old", old), ("new", new))]
    for title, items in vars(comparison).items():
        if items:
            shown += ["", f"{title}:", *(f"  {clipped(item, 600)}" for item in items)]
    return [*shown, "", counted(len(comparison.regressions), "regression")]


def _differences_in_method(old: Report, new: Report) -> list[str]:
    pairs = {
        "suite versions": (old["suite"]["version"], new["suite"]["version"]),
        "generated cases": (search_of(old["run"]), search_of(new["run"])),
    }
    return [f"the {what} differ: {one} against {two}" for what, (one, two) in pairs.items() if one != two]


def _compare_capabilities(old: Report, new: Report, comparison: Comparison) -> set[str]:
    """Returns the capabilities that are no longer claimed, so that their clauses need no line each."""
    before, after = ({row["id"]: row["status"] for row in report["capabilities"]} for report in (old, new))
    dropped = set()
    for capability in before | after:
        was, now = before.get(capability, "not-claimed"), after.get(capability, "not-claimed")
        if was != "not-claimed" and now == "not-claimed":
            dropped.add(capability)
            comparison.regressions.append(f"capability {capability} was claimed, and is now not claimed")
        elif (was, now) == ("passed", "incomplete"):
            # Older reports call a capability passed even when one of its MUSTs could not be judged.
            unjudged = unjudged_musts(old, capability)
            if not unjudged or unjudged != unjudged_musts(new, capability) or not is_thorough(new["run"]):
                comparison.regressions.append(f"capability {capability} passed, and is now incomplete")
        elif (was, now) == ("not-claimed", "passed"):
            comparison.fixes.append(f"capability {capability} is now claimed, and passes")
    return dropped


def _may_be_luck(old: ClauseRow, new: ClauseRow, failing: list[CaseRow]) -> bool:
    """Whether timing alone can explain that a clause passed before and fails now."""
    # A longer run has more chances to fail.
    failures_in_a_like_run = len(failing) * min(1, old["cases"] / max(1, new["cases"]))
    by_chance = bool(failing) and all(is_by_chance(new, case) for case in failing)
    return by_chance and failures_in_a_like_run < _BEYOND_LUCK


def _only_in(these: list[CaseRow], those: list[CaseRow], judged_there: set[str], row: ClauseRow) -> str:
    """The written cases that break a clause in one run, and were judged in the other without breaking it."""
    certain = {case["id"] for case in these if not is_by_chance(row, case)}
    return ", ".join(first_few(sorted((certain & judged_there) - {case["id"] for case in those}), 4))

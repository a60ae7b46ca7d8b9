"""Known failures: what a baseline excuses, which failures are new, and how a run updates it."""

from collections.abc import Collection, Iterator
from pathlib import Path

from filelock import SoftFileLock, Timeout

from dsh_reports.baseline.evidence import Evidence
from dsh_reports.baseline.lines import BY_CHANCE, OWN_CASE, Line, parse, render
from dsh_reports.errors import ReportError
from dsh_reports.files import as_typed, read_text, write_text
from dsh_reports.model import (
    BaselineReview,
    CaseRow,
    ClauseRow,
    Report,
    by_chance_cases,
    failing_cases,
    fails_the_run,
    is_by_chance,
    is_thorough,
    repeats,
    search_of,
)

MAX_MEGABYTES = 16
LOCK_SECONDS = 30


class Baseline:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self._load(text)

    @classmethod
    def read(cls, path: Path, missing_ok: bool = False) -> Baseline:
        if path.exists():
            return cls(path, read_text(path, "baseline", MAX_MEGABYTES))
        if missing_ok:
            return cls(path, "")
        raise ReportError(f"the baseline {path} does not exist; --impl-update-baseline writes it")

    def excuses(self, clause: str, case_id: str, origin: str, by_chance: Collection[str] = ()) -> bool:
        """Generated cases change with the seed, so the clause line covers them. Others need a line each.

        `by_chance` has the ids of the cases that depend on timing. A line for one of them covers them all.
        """
        if clause not in self._clauses:
            return False
        if origin == "generated" or self._lists_case(clause, case_id):
            return True
        return case_id in by_chance and (
            clause in self._by_chance or any(self._lists_case(clause, other) for other in by_chance)
        )

    def review(self, report: Report) -> BaselineReview:
        failing, by_chance = failing_cases(report), by_chance_cases(report)
        known, new = [], []
        for row in report["clauses"]:
            clause = row["id"]
            if clause in self._clauses:
                cases = failing.get(clause, [])
                unlisted = [c for c in cases if not self.excuses(clause, c["id"], c["origin"], by_chance)]
                unexcused = [f"{clause} now fails in {case['id']} too" for case in unlisted]
            else:
                unexcused = [f"{clause} fails"]
            if row["status"] == "failed" and not unexcused:
                known.append(clause)
            elif fails_the_run(row, report["run"]):
                new += unexcused
        stale = self._stale(report)
        review: BaselineReview = {
            "file": str(as_typed(self.path)),
            "known": known,
            "new": new,
            "stale": [f"line {line.number}: {why}" for line, why in stale.items()],
        }
        if unconfirmed := list(filter(Evidence(report).cannot_confirm, self._lines)):
            review["unconfirmed"] = [
                f"line {line.number}: {line.clause} passed, but in other generated cases than ({line.note})"
                for line in unconfirmed
            ]
        return review

    def update(self, report: Report) -> None:
        """Add what fails, drop what is stale, and keep comments and all that this run could not judge."""
        if not report["run"]["finished"]:
            raise ReportError(f"the run did not finish, so the baseline {self.path} is left as it was")
        file = self.path.resolve()
        # This kind of lock leaves no file behind in the user's project.
        lock = SoftFileLock(file.with_name(f".{file.name}.dsh-conformance.lock"), timeout=LOCK_SECONDS)
        try:
            with lock:
                # Another run, or the user, may have added lines since we read the file. Those must stay.
                seen = {line.meaning for line in self._lines}
                self._load(read_text(file, "baseline", MAX_MEGABYTES) if file.exists() else "")
                text = self._updated(report, {line for line in self._lines if line.meaning not in seen})
                write_text(file, text)
        except Timeout:
            raise ReportError(
                f"the baseline {self.path} is left as it was, because another run is updating it; "
                f"if none is, delete {lock.lock_file}"
            ) from None
        self._load(text)

    def _updated(self, report: Report, keep: Collection[Line]) -> str:
        failing, stale = failing_cases(report), self._stale(report, keep)
        rows = {row["id"]: row for row in report["clauses"]}
        kept = []
        for line in self._lines:
            if line in stale:
                kept += [Line(f"# no longer applies: {line.text.strip()}")] if line.comment else []
            elif line.clause in rows and not line.case and not (line in keep and line.note):
                note = _search_note(line.note, rows[line.clause], failing.get(line.clause, []), report)
                kept.append(line if note == line.note else line.with_note(note))
            else:
                kept.append(line)
        added = [
            line
            for row in report["clauses"]
            if fails_the_run(row, report["run"])
            for line in self._missing_lines(row, failing.get(row["id"], []), report)
        ]
        return render(kept, list(dict.fromkeys(added)))

    def _load(self, text: str) -> None:
        self._lines = parse(text, self.path)
        self._clauses = {line.clause for line in self._lines if line.clause and not line.case}
        self._by_chance = {line.clause for line in self._lines if line.case and line.note == BY_CHANCE}
        case_lines = [line for line in self._lines if line.case and line.note != BY_CHANCE]
        self._cases = {(line.clause, line.case) for line in case_lines}
        self._patterns = [line for line in case_lines if "*" in line.case]

    def _lists_case(self, clause: str, case_id: str) -> bool:
        return (clause, case_id) in self._cases or any(
            line.clause == clause and line.matches(case_id) for line in self._patterns
        )

    def _missing_lines(self, row: ClauseRow, cases: list[CaseRow], report: Report) -> Iterator[Line]:
        clause = row["id"]
        if clause not in self._clauses:
            yield Line.of(clause, note=_search_note("", row, cases, report))
        if row["byChance"]:
            # Timing decides which cases fail, so the next run's will be others.
            if (clause, "*") not in self._cases:
                yield Line.of(clause, "*")
            return
        for case in cases:
            if case.get("byChance"):
                if clause not in self._by_chance:
                    yield Line.of(clause, "*", BY_CHANCE)
            elif case["origin"] != "generated" and not self._lists_case(clause, case["id"]):
                yield Line.of(clause, case["id"], OWN_CASE if case["origin"] == "user" else "")

    def _stale(self, report: Report, keep: Collection[Line] = ()) -> dict[Line, str]:
        """The lines that this run shows to be out of date, each with the reason."""
        evidence = Evidence(report)
        entries = [line for line in self._lines if line.clause]
        case_lines = [line for line in entries if line.case]
        reasons = {line: None if line in keep else evidence.against_case_line(line) for line in case_lines}
        has_cases = {line.clause for line in reasons}
        upheld = {line.clause for line, reason in reasons.items() if not reason}
        for line in entries:
            if not line.case and line.clause not in upheld and line not in keep:
                reasons[line] = evidence.against_clause_line(line, line.clause in has_cases)
        return {line: reason for line in entries if (reason := reasons.get(line))}


def _search_note(note: str, row: ClauseRow, cases: list[CaseRow], report: Report) -> str:
    """Which run to repeat to learn whether generated cases still break the clause, or "" if none did."""
    run = report["run"]
    if row["byChance"] or row["status"] != "failed":
        return note
    if not any(case["origin"] == "generated" and not is_by_chance(row, case) for case in cases):
        return "" if repeats(run, note) else note
    # A whole standard run is the one that CI repeats, so no other replaces its note.
    return search_of(run) if not note or (run["profile"] == "standard" and is_thorough(run)) else note

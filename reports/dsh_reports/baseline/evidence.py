"""What one run can tell about the lines of a baseline."""

from dsh_reports.baseline.lines import BY_CHANCE, OWN_CASE, Line
from dsh_reports.model import Report, by_chance_cases, is_judged, is_thorough, repeats, settings_of


class Evidence:
    """Gives the reason why a line is stale, or None if the line holds or the run cannot tell."""

    def __init__(self, report: Report) -> None:
        self._run = report["run"]
        self._rows = {row["id"]: row for row in report["clauses"]}
        self._judged = {c["id"]: c["violations"] for c in report["cases"] if c["origin"] != "generated"}
        self._written = {*self._judged, *report.get("plannedCases", [])}
        self._by_chance = by_chance_cases(report)
        self._knows_every_case = "plannedCases" in report or not self._run["filtered"]
        self._has_user_cases = any(case["origin"] == "user" for case in report["cases"])

    def against_clause_line(self, line: Line, had_case_lines: bool) -> str | None:
        if line.clause not in self._rows:
            return f"{line.clause} names no clause"
        # The run must have tried again whatever showed the failure.
        tried = repeats(self._run, line.note) if line.note else had_case_lines or is_thorough(self._run)
        if tried and self._can_judge(line.clause) and self._rows[line.clause]["status"] == "passed":
            return f"{line.clause} no longer fails"
        return None

    def against_case_line(self, line: Line) -> str | None:
        if line.clause not in self._rows:
            return f"{line.clause} names no clause"
        if not self._can_judge(line.clause) or line.note == BY_CHANCE:
            return None
        if line.note == OWN_CASE and not self._has_user_cases:
            return None
        if "*" in line.case:
            cases = {case for case in self._written if line.matches(case)}
        else:
            cases = {line.case} & self._written
        if not cases:
            return f"{line.case} names no case" if self._knows_every_case else None
        if cases & self._by_chance:
            return None
        if all(case in self._judged and line.clause not in self._judged[case] for case in cases):
            return f"{line.clause} no longer fails in {line.case}"
        return None

    def cannot_confirm(self, line: Line) -> bool:
        """Whether the clause passed with the line's own options, which now generate other cases."""
        return (
            not line.case
            and line.clause in self._rows
            and line.note.partition(";")[0] == settings_of(self._run)
            and is_thorough(self._run)
            and self._can_judge(line.clause)
            and self._rows[line.clause]["status"] == "passed"
            and not repeats(self._run, line.note)
        )

    def _can_judge(self, clause: str) -> bool:
        row = self._rows[clause]
        return self._run["finished"] and is_judged(row) and not row["byChance"]

"""Small, consistent reports for tests, with the real clause ledger."""

from dsh_fixtures.ledger import CAPABILITIES, CLAUSES, ERROR_CODES

WRITTEN = ("valid/add/one", "valid/add/two", "invalid/tags/three")
GENERATED = "sequence/0007"
HOSTILE = (
    '</title></code></pre><script>window.owned=1</script><img src=x onerror="window.owned=1"> '
    "``` **bold** [link](http://localhost/) | cell "
    "\x1b[31m\x07\x9b\u202e\ud800 \x00\r\n::error::x\n```\n# title"
)


def make_report(failures=None, *, skipped=(), user=(), unclaimed=(), not_run=(), races=(), **run):
    """`failures` maps a clause to the ids of the cases that break it. `run` overrides members of "run".

    `races` are the ids of further written cases, which depend on timing.
    """
    failures = failures or {}
    run = {
        "profile": "standard",
        "seed": 0,
        "sequences": None,
        "generated": "hypothesis 6",
        "strict": False,
        "filtered": bool(skipped),
        "finished": True,
        "startedAt": "2027-01-04T10:00:00+00:00",
        "seconds": 4.2,
        **run,
    }
    origins = dict.fromkeys([*WRITTEN, *races], "written") | dict.fromkeys(user, "user")
    if run["profile"] != "quick":
        origins[GENERATED] = "generated"
    clauses = [_clause(clause, failures, unclaimed, not_run) for clause in CLAUSES.values()]
    gaps = ["the run was partial"] if run["filtered"] or not run["finished"] or not_run else []
    gaps += ["the core is not claimed"] if "core" in unclaimed else []
    broken = {row["capability"] for row in clauses if row["status"] == "failed" and row["level"] == "MUST"}
    return {
        "format": 1,
        "verdict": "nonconformant" if broken else "incomplete" if gaps else "conformant",
        "gaps": gaps,
        "suite": {"name": "dsh-memory-conformance", "version": "0.1.0"},
        "implementation": {"name": "notebook", "version": "2.1", "impl": "node:./store.mjs"},
        "run": run,
        "capabilities": [
            {
                "id": name,
                "status": "not-claimed" if name in unclaimed else "failed" if name in broken else "passed",
                "required": False,
                "summary": capability.summary,
                "howToClaim": capability.how_to_claim,
            }
            for name, capability in CAPABILITIES.items()
        ],
        "clauses": clauses,
        "findings": [_finding(clause, cases[0]) for clause, cases in failures.items()],
        "errorCodes": [{"code": code, "expected": 9, "matched": 9, "instead": {}} for code in ERROR_CODES],
        "cases": [
            {"id": case, "origin": origin, "violations": [c for c, ids in failures.items() if case in ids]}
            | ({"byChance": True} if case in races else {})
            for case, origin in origins.items()
            if case not in skipped
        ],
        "plannedCases": [case for case in skipped if case != GENERATED],
        "problems": [],
        "totals": {"cases": len(origins) - len(skipped), "calls": 1234},
    }


def with_text(text):
    """A report with `text` wherever a store, a user or another tool has a say."""
    report = make_report({"budget.hard": [WRITTEN[0]]}, unclaimed=["formats"])
    report["implementation"] = {"name": text, "version": text, "impl": text}
    report["suite"]["version"] = report["run"]["startedAt"] = report["cases"][0]["id"] = text
    report["gaps"], report["notes"], report["run"]["generated"] = [text], [text], text
    report["findings"][0].update(caseId=text, steps=[text, text], expected=text, actual=text)
    report["findings"][0].update(output=f"a {text}", stack=f"a {text}")
    report["causes"] = [{"title": text, "severity": "harm", "clauses": ["budget.hard"], "findings": [0]}]
    report["findings"][0]["case"]["calls"][0]["input"]["text"] = text
    report["errorCodes"][0].update(code=text, instead={text: 1})
    report["problems"] = [{"party": "store", "message": text, "caseId": text, "stderr": text}]
    report["baseline"] = {"file": text, "known": [], "new": [text], "stale": [text], "unconfirmed": [text]}
    clause(report, "budget.hard").update(area=text, source=text, rule=text, ground=text)
    clause(report, "budget.hard")["links"] = [
        {"label": text, "url": url} for url in (text, "https://a.invalid")
    ]
    clause(report, "entry.id").update(status="not-run", reason=text)
    clause(report, "store.crash").update(status="not-claimed", reason=text)
    for capability in report["capabilities"]:
        capability.update(summary=text, howToClaim=text)
    return report


def with_causes():
    """A cause with two cases, of which one breaks two clauses, and a clause with two faults."""
    report = make_report(
        dict.fromkeys(["budget.hard", "consolidate.merges", "visibility.targets", "gate.payload"], WRITTEN)
    )
    budget, merges, targets, payload = report["findings"]
    budget.update(
        steps=["add too much"], step=0, expected="BUDGET_EXCEEDED, since it is full", actual="success"
    )
    merges.update(expected="one entry is merged", actual="two were")
    targets.update(output="merging\tnow\n", stack="Error: oops\n    at merge (store.mjs:12:3)")
    payload.update(steps=["at once:\n    first    | second\n    approved | denied"], step=0)
    second = {
        **_finding("budget.hard", WRITTEN[1]),
        "steps": ["seed zebras"],
        "step": 0,
        "actual": "an overrun",
    }
    second["case"]["calls"][0]["input"]["text"] = "zebras"
    report["findings"].append(second)
    report["causes"] = [
        {
            "title": title,
            "severity": severity,
            "clauses": [report["findings"][n]["clause"] for n in indexes],
            "findings": indexes,
        }
        for title, severity, indexes in [
            ("Another agent's entry is lost", "harm", [2, 3, 1]),
            ("An add overruns", "wrong-result", [0]),
            ("A seed overruns", "wrong-result", [4]),
        ]
    ]
    next(row for row in report["errorCodes"] if row["code"] == "BUDGET_EXCEEDED").update(
        matched=7, instead={"success": 2}
    )
    return report


def clause(report, name):
    return next(row for row in report["clauses"] if row["id"] == name)


def _clause(clause, failures, unclaimed, not_run):
    if clause.capability in unclaimed:
        status = "not-claimed"
    else:
        status = "failed" if clause.id in failures else "not-run" if clause.id in not_run else "passed"
    return {
        "id": clause.id,
        "level": clause.level,
        "area": clause.area,
        "source": clause.source,
        "rule": clause.rule,
        "capability": clause.capability,
        "byChance": clause.by_chance,
        "status": status,
        "reason": f"{clause.capability} is not claimed" if status == "not-claimed" else "",
        "cases": 4 if status in ("passed", "failed") else 0,
        "failures": len(failures.get(clause.id, ())),
    }


def _finding(clause, case_id):
    write = {"agent": {"session": {"id": "s"}}}
    add = {
        "op": "add",
        "input": {"track": "user", "scope": "workspace", "text": "alpha beta"},
        "write": write,
    }
    return {
        "clause": clause,
        "caseId": case_id,
        "steps": [
            'agent a  add "alpha beta"',
            'agent b  add "beta of B"',
            'agent a  consolidate ["alpha", "beta"] into "m"',
        ],
        "step": 2,
        "expected": "agent b's entry is untouched",
        "actual": "it was deleted",
        "case": {"id": case_id, "calls": [add]},
    }

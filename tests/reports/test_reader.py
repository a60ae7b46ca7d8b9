import json
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import jsonschema
import pytest

from dsh_reports import model, validation
from dsh_reports.errors import ReportError
from dsh_reports.render import report_json
from tests.reports.build import WRITTEN, clause, make_report

SAMPLE = Path(__file__).with_name("samples") / "report-1.json"
SCHEMA = json.loads(validation.SCHEMA.read_text(encoding="utf-8"))


def refusal(tmp_path, content):
    path = tmp_path / "report.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(ReportError) as caught:
        model.read(path)
    assert str(path) in str(caught.value)
    return str(caught.value)


def test_a_format_1_report_always_opens():
    report = model.read(SAMPLE)
    assert report["verdict"] == "nonconformant"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    jsonschema.validate(report, SCHEMA)


@pytest.mark.parametrize(
    ("typed", "schema"),
    [
        (model.Report, SCHEMA),
        (model.Run, SCHEMA["properties"]["run"]),
        (model.BaselineReview, SCHEMA["properties"]["baseline"]),
        (model.ClauseRow, SCHEMA["$defs"]["clause"]),
        (model.Link, SCHEMA["$defs"]["link"]),
        (model.CapabilityRow, SCHEMA["$defs"]["capability"]),
        (model.Finding, SCHEMA["$defs"]["finding"]),
        (model.ErrorCodeRow, SCHEMA["$defs"]["errorCode"]),
        (model.CaseRow, SCHEMA["$defs"]["case"]),
        (model.Problem, SCHEMA["$defs"]["problem"]),
    ],
)
def test_the_types_and_the_schema_name_the_same_members(typed, schema):
    assert set(get_type_hints(typed)) == set(schema["properties"])
    assert typed.__required_keys__ == set(schema["required"])


def test_bom_crlf_and_unknown_members_change_nothing(tmp_path):
    report = {**make_report(), "addedLater": [1]}
    text = "\ufeff\n" + report_json.render(report) + "\n\n"
    (tmp_path / "report.json").write_bytes(text.replace("\n", "\r\n").encode())
    assert model.read(tmp_path) == report


def test_lone_surrogates_from_another_writer_are_spelled_out(tmp_path):
    report = make_report()
    report["implementation"]["name"] = "a\ud800😀"
    (tmp_path / "report.json").write_text(json.dumps(report))
    assert model.read(tmp_path)["implementation"]["name"] == "a\\ud800😀"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"format": 1,\n "verd', "line 2"),
        (b'{"format": NaN}', "NaN is not a JSON value"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[]", 'no "format" number'),
        (b'{"format": true}', 'no "format" number'),
        (b'{"format": 2}', "format 2, which is newer"),
        (b'{"format": 1}', '"verdict" is a required property'),
        pytest.param(b"[" * 201 + b"]" * 201, "more than 200 levels", id="just too deep"),
        pytest.param(b"[" * 100_000, "more than 200 levels", id="far too deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ReportError, match=r"report\.json: cannot be read"):
        model.read(tmp_path)


def test_a_huge_file_is_refused(tmp_path):
    assert "larger than 64 MiB" in refusal(tmp_path, b" " * (64 * 2**20 + 1))


@pytest.mark.parametrize(("member", "value"), [("status", "fine"), ("id", "../../elsewhere"), ("id", "a\n")])
def test_a_bad_member_is_named_by_its_pointer(tmp_path, member, value):
    report = make_report()
    report["clauses"][3][member] = value
    assert f"at /clauses/3/{member}," in refusal(tmp_path, report)


@pytest.mark.parametrize(
    ("report", "verdict", "cause"),
    [
        (make_report({"budget.hard": WRITTEN}), "conformant", "budget.hard failed"),
        (make_report({"budget.hard": WRITTEN}), "incomplete", "budget.hard failed"),
        (make_report({"budget.used": WRITTEN}), "nonconformant", "no MUST clause failed"),
        (make_report(not_run=["budget.hard"]), "conformant", "budget.hard was not run"),
        (make_report(filtered=True), "conformant", "was filtered"),
        (make_report(finished=False), "conformant", "did not finish"),
        ({**make_report(), "clauses": []}, "conformant", "no clause passed"),
        ({**make_report(), "clauses": make_report()["clauses"] * 2}, "conformant", "listed 2 times"),
    ],
)
def test_a_verdict_must_follow_from_the_clauses(tmp_path, report, verdict, cause):
    assert cause in refusal(tmp_path, {**report, "verdict": verdict})


def test_a_finding_needs_a_failed_clause(tmp_path):
    report = make_report({"budget.used": WRITTEN})
    clause(report, "budget.used")["status"] = "passed"
    assert "finding for budget.used" in refusal(tmp_path, report)


def test_starting_a_run_loads_neither_templates_nor_validators(tmp_path):
    code = (
        "import sys, pathlib, dsh_reports.baseline, dsh_reports.folder as f; f.begin(pathlib.Path('out'));"
        "print({'jinja2', 'jsonschema', 'jsonschema_rs'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "set()"

"""Generated sequences find a fault by themselves, and it comes back small enough to read and to replay."""

import json

import pytest

from dsh_conformance import api
from dsh_conformance.cli import main
from dsh_conformance.reference import make_provider as sound
from dsh_conformance.reference.provider import Provider
from dsh_fixtures.cases import walk
from tests.unfuzzed import run_unfuzzed

IMPL = f"python:{__file__}:ForgetsTagsAfterADenial"


class ForgetsTagsAfterADenial(Provider):
    denied = False

    def replace(self, given, write):
        try:
            forgetful = self.denied and isinstance(given, dict) and "tags" not in given
            return super().replace({**given, "tags": []} if forgetful else given, write)
        except Exception as error:
            self.denied |= getattr(error, "code", None) == "WRITE_DENIED"
            raise


@pytest.fixture(scope="module")
def report():
    return run_unfuzzed(IMPL, sequences=80, select=lambda case: case["id"].startswith("sequence/"))


def test_the_fault_is_one_finding_of_a_few_calls(report):
    (finding,) = report["findings"]
    assert finding["clause"] == "replace.keeps"
    assert len(list(walk(finding["case"]["calls"]))) <= 4
    assert (finding["actual"], report["verdict"]) == ("[]", "nonconformant")


def test_the_saved_case_replays(report, tmp_path, capsys):
    path = tmp_path / "case.json"
    path.write_text(json.dumps({"format": 1, "cases": [report["findings"][0]["case"]]}))
    assert main(["replay", f"--impl={IMPL}", str(path)]) == 1
    assert "replace.keeps (MUST" in capsys.readouterr().out
    assert main(["replay", "--impl=reference", str(path)]) == 0


def test_a_case_that_the_store_cannot_run_does_not_replay_as_a_pass(tmp_path, capsys):
    path = tmp_path / "case.json"
    path.write_text('{"format": 1, "cases": [{"id": "k", "calls": [{"op": "clock", "ms": -1}]}]}')
    assert main(["replay", "--impl=reference", str(path)]) == 2
    assert "it needs clock" in capsys.readouterr().out


def test_a_selection_is_never_conformant():
    report = api.run(sound, profile="quick", select=lambda case: "/add/" in case["id"])
    assert report["totals"]["cases"] > 0
    assert (report["verdict"], report["findings"], report["run"]["filtered"]) == ("incomplete", [], True)


def test_assert_conformant_says_why_not():
    def broken(options):
        raise RuntimeError("no disk")

    with pytest.raises(AssertionError, match="no disk"):
        api.assert_conformant(broken)


class OnlyValidates:
    def __init__(self, options):
        self.validate = lambda kind, document: Provider.validate(None, kind, document)


def test_a_validator_alone_gets_its_capability_and_no_claim_to_the_core():
    report = api.run(OnlyValidates, strict=True)
    statuses = {row["id"]: row["status"] for row in report["capabilities"]}
    assert (statuses["validator"], statuses["core"], report["verdict"]) == (
        "passed",
        "not-claimed",
        "incomplete",
    )

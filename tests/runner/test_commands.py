import pytest

from dsh_conformance.cli import main
from dsh_conformance.reference.provider import Provider
from dsh_fixtures.ledger import CLAUSES


class HasNoAdd(Provider):
    add = None


class FailsWithoutACode(Provider):
    def add(self, given, write):
        if not given["text"]:
            raise ValueError("empty")
        return super().add(given, write)


class IgnoresTheAnswer(Provider):
    def __init__(self, options):
        ask = options.get("gate", lambda *question: None)
        super().__init__({**options, "gate": lambda *question: ask(*question) and "allowed-once"})


def test_check_passes_a_sound_store(capsys):
    assert main(["check", "--impl=reference"]) == 0
    assert capsys.readouterr().out.count("ok  ") == 6


@pytest.mark.parametrize(
    ("impl", "stage", "cause"),
    [
        ("cmd:no-such-program", "start", "no-such-program"),
        (f"python:{__file__}:HasNoAdd", "one write", "add"),
        (f"python:{__file__}:FailsWithoutACode", "one failure", "shape.error"),
        (f"python:{__file__}:IgnoresTheAnswer", "one approval", "gate.denied"),
    ],
)
def test_check_names_the_first_stage_that_is_wrong(impl, stage, cause, capsys):
    assert main(["check", f"--impl={impl}"]) == 1
    _, heading, rest = capsys.readouterr().out.partition(f"WRONG  {stage}\n")
    assert heading
    assert cause in rest
    assert "Hint:" in rest


def test_explain_has_an_example_for_every_clause(capsys, monkeypatch):
    from dsh_conformance.cli import explain

    cases = explain.written_cases()
    monkeypatch.setattr(explain, "written_cases", lambda: cases)
    for clause in CLAUSES.values():
        assert main(["explain", clause.id]) == 0
        shown = capsys.readouterr().out
        assert f"Source: {clause.source}" in shown
        assert "\n  1. " in shown


def test_explain_suggests_a_near_name(capsys):
    assert main(["explain", "budget.hrad"]) == 2
    assert "budget.hard" in capsys.readouterr().err

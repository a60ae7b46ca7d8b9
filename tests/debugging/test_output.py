"""A store's own output and stack, in findings, in `replay` and in `check`."""

import re
import subprocess
import sys

import pytest

from dsh_adapters.masking.output import MaskedLines
from dsh_adapters.masking.text import Masker
from dsh_conformance import api
from dsh_conformance.cli import main
from dsh_conformance.debugging import Excerpt
from tests.debugging.stores import CASE, node_store, printing_store, python_store, saved_case
from tests.node.wire import needs_node

SECRET = "hunter2-hunter2"
each_kind = pytest.mark.parametrize("kind", ["python", "stdio", pytest.param("node", marks=needs_node)])
NOT_THE_STORE = "dsh_adapters|dsh_conformance|node:internal|threading.py|importlib"


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)


def judged(spec):
    return api.run(spec, profile="quick", select=lambda case: case["id"] == CASE)


def assert_is_the_store_s_stack(text, folder):
    assert re.search(rf'{re.escape(folder.name)}.(provider.py", line |store.mjs:)\d+', text)
    assert not re.search(NOT_THE_STORE, text)


@each_kind
def test_a_finding_has_the_output_of_its_minimal_case_and_the_stack(kind, tmp_path):
    [finding] = judged(printing_store(kind, tmp_path))["findings"]
    printed = [line.partition(":")[0] for line in finding["output"].split("\n")]
    assert printed == [call["op"] for call in finding["case"]["calls"] if call["op"] in ("add", "remove")]
    assert SECRET not in str(finding)
    assert_is_the_store_s_stack(finding["stack"], tmp_path)


@each_kind
def test_a_store_that_fails_its_first_write_shows_both_too(kind, tmp_path, capsys):
    spec = printing_store(kind, tmp_path, failing="add")
    [finding] = judged(spec)["findings"]
    assert finding["output"].startswith("add: dsh-conformance probe")
    assert_is_the_store_s_stack(finding["stack"], tmp_path)
    assert main(["check", "--impl", spec]) == 1
    shown = capsys.readouterr().out
    assert "| add: dsh-conformance probe" in shown
    assert_is_the_store_s_stack(shown, tmp_path)


@each_kind
def test_replay_shows_the_output_of_the_case_alone_and_the_stack(kind, tmp_path, capsys):
    assert main(["replay", "--impl", printing_store(kind, tmp_path), saved_case(tmp_path)]) == 1
    shown = capsys.readouterr().out
    assert re.findall(r"^\| (\w+: \w+)", shown, re.MULTILINE) == ["add: tea", "remove: tea"]
    assert SECRET not in shown
    assert_is_the_store_s_stack(shown, tmp_path)


@pytest.mark.parametrize(("options", "is_live"), [([], False), (["-s"], True)])
def test_pytest_shows_output_live_only_with_s(options, is_live, tmp_path):
    spec = python_store(tmp_path, add="print('adding', given['text'])", remove="print('\\x1b[2Jremoving')")
    command = [sys.executable, "-m", "pytest", f"--impl={spec}", "--impl-profile=quick", "-k", CASE, *options]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert ("removing" in shown) is is_live
    assert "dsh-conformance probe" not in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(("during", "most"), [(False, 2), (True, 9)])
def test_replay_makes_few_calls_of_its_own(during, most, tmp_path):
    spec = python_store(tmp_path, add=f"with open({str(tmp_path / 'adds')!r}, 'a') as file: file.write('x')")
    assert main(["replay", "--impl", spec, saved_case(tmp_path, during=during)]) == 0
    assert (tmp_path / "adds").stat().st_size <= most


@pytest.mark.parametrize(
    ("write", "line", "said"),
    [
        (python_store, "given = = 1", "SyntaxError: invalid syntax"),
        pytest.param(node_store, "given = = 1", "SyntaxError: Unexpected token", marks=needs_node),
    ],
)
def test_a_store_that_cannot_be_loaded_is_told_where(write, line, said, tmp_path, capsys):
    spec = write(tmp_path, add=line)
    [problem] = judged(spec)["problems"]
    assert problem["party"] == "store"
    assert main(["check", "--impl", spec]) == 1
    for text in (problem["message"], capsys.readouterr().out):
        assert said in text
        assert line in text
        assert "harness" not in text
        assert_is_the_store_s_stack(text, tmp_path)


@needs_node
def test_typescript_that_node_cannot_strip_is_refused_in_node_s_words(tmp_path):
    (tmp_path / "store.ts").write_text("\nenum Track { user }\nexport default () => ({})")
    [problem] = judged(f"node:{tmp_path / 'store.ts'}")["problems"]
    assert problem["party"] == "store"
    assert re.search(r"store\.ts:2\n(.|\n)*enum is not supported|Unknown file extension", problem["message"])


def test_a_gate_that_throws_as_scripted_gives_no_stack(tmp_path):
    spec = python_store(tmp_path, remove="self.entries.clear(); self.gate({}, write)")
    case = "invalid/approval/remove-when-the-gate-throws"
    findings = api.run(spec, profile="quick", select=lambda each: each["id"] == case, shrink=False)[
        "findings"
    ]
    assert findings
    assert not any("stack" in finding for finding in findings)


def test_a_secret_is_masked_however_it_is_written_or_cut():
    passed = []
    lines = MaskedLines(passed.append, Masker([SECRET]))
    for output in (SECRET[:7], f"{SECRET[7:]}\n", "x" * 2**14 + SECRET[:7], SECRET[7:]):
        lines(output.encode())
    lines.flush()
    assert len(passed) == 3
    assert b"hunter" not in b"".join(passed)


def test_long_output_keeps_its_start_and_its_end():
    excerpt = Excerpt()
    for number in range(10_000):
        excerpt(b"line %d\n" % number)
    lines = excerpt.text().split("\n")
    assert (lines[0], lines[-1], lines.count("...")) == ("line 0", "line 9999", 1)
    assert all(re.fullmatch(r"line \d+|\.\.\.", line) for line in lines)
    assert len(excerpt.text()) < 4100

import json
import shlex
import subprocess
import sys

import pytest

from dsh_adapters.base import AdapterError
from dsh_adapters.connect import read_headers
from dsh_adapters.masking.finding import redact
from dsh_adapters.process.commands import split_command
from dsh_conformance.cli import main
from tests.adapters import kit
from tests.adapters.kit import HELLO, LIST, OPEN, ask, connected, run

STORE = "class Store:\n    name = {!r}\n    def __init__(self, options): pass\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def name_at(spec):
    with connected(spec) as adapter:
        return ask(adapter, HELLO)["hello"]["name"]


def test_a_module_is_found_from_the_current_folder(project):
    (project / "nearby_store.py").write_text(STORE.format("nearby"))
    assert name_at("python:nearby_store:Store") == "nearby"


def test_a_file_finds_its_neighbours_and_hides_no_module(project):
    folder = project / ("a b" if sys.platform == "win32" else "C: drive")
    folder.mkdir()
    (folder / "neighbour.py").write_text(STORE.format("neighbour"))
    (folder / "json.py").write_text("from neighbour import Store\n")
    assert name_at(f"python:{folder / 'json.py'}:Store") == "neighbour"
    assert sys.modules["json"] is json


def test_a_file_in_a_package_keeps_its_relative_imports(project):
    package = project / "src" / "packaged_store"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(STORE.format("packaged"))
    (package / "factory.py").write_text("from . import Store\n")
    assert name_at("python:src/packaged_store/factory.py:Store") == "packaged"


def test_a_store_is_imported_on_the_thread_that_runs_it_even_after_a_spin(project):
    (project / "bound.py").write_text(
        "import threading\n"
        "home = threading.current_thread()\n"
        "class Store:\n"
        "    def __init__(self, options): pass\n"
        "    def list_entries(self): return home is threading.current_thread()\n"
        "    def consolidate(self, input, write):\n"
        "        while True: pass\n"
    )
    with connected("python:bound.py:Store") as adapter:
        assert kit.breakdown(adapter, 0.1).timed_out
        adapter.restart()
        assert run(adapter, OPEN, LIST)[1] == {"result": True}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("1 / 0", r'ZeroDivisionError.*\n.*broken.py", line 1'),
        ("def (", r'SyntaxError.*\n.*broken.py", line 1\n +def \('),
        ("raise SystemExit(0)", "SystemExit"),
        ("import os; os._exit(0)", r"os._exit\(0\)"),
        ("while True: pass", "did not answer within 0.5 s"),
        ("", "has nothing called make"),
        ("make = 1", "is not a function"),
    ],
)
def test_a_module_that_gives_no_factory_is_explained(source, words, project):
    (project / "broken.py").write_text(source)
    with pytest.raises(AdapterError, match=words):
        connected("python:broken.py:make", timeout=0.5)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("store.mjs", "does not say how to reach a store"),
        ("ftp://me:pw@127.0.0.1/", "'ftp://127.0.0.1/' does not say"),
        ("python:store.py", "names no factory"),
        (r"python:C:\stores\store.py", "names no factory"),
        ("python:missing.py:make", "there is no file"),
        ("python:no_such_module:make", "No module named 'no_such_module'$"),
        ("node:missing.mjs", "there is no file"),
        ("node:plain.txt", "no `node` on PATH"),
        ("cmd:", "the command is empty"),
        ("cmd:run 'unclosed", "no closing quotation"),
        ("cmd:no-such-program --flag", "no such program"),
        ("cmd:./plain.txt", "make it executable"),
        ("http://", "not a valid URL"),
        ("http://me:pw@127.0.0.1:port/", "^http://127.0.0.1:port/ is not a valid URL"),
    ],
)
def test_a_bad_spec_gets_one_clear_message(spec, words, project, monkeypatch):
    (project / "plain.txt").touch()
    monkeypatch.setenv("PATH", str(project))
    with pytest.raises(AdapterError, match=words):
        connected(spec)


def test_another_package_s_adapter_is_found_by_entry_point(project):
    (project / "extra-1.dist-info").mkdir()
    (project / "extra-1.dist-info" / "METADATA").write_text("Name: extra\n")
    (project / "extra-1.dist-info" / "entry_points.txt").write_text(
        "[dsh_conformance.adapters]\n"
        "extra = dsh_adapters.transports.in_process:InProcessAdapter\n"
        "broken = no_such_module:connect\n"
    )
    sys.path.append(str(project))
    assert name_at("extra:dsh_conformance.reference:make_provider") == "reference"
    with pytest.raises(AdapterError, match="no_such_module"):
        connected("broken:x")


@pytest.mark.parametrize(
    ("command", "windows", "words"),
    [
        (r"""run 'a b' c\ d "" #1 $HOME;""", False, ["run", "a b", "c d", "", "#1", "$HOME;"]),
        (
            r'"C:\My Tools\run.exe" --at="D:\a b" it' + "'s",
            True,
            [r"C:\My Tools\run.exe", r"--at=D:\a b", "it's"],
        ),
        (
            shlex.join([r"C:\My Tools\run.exe", "it's", 'a "b"', ""]),
            True,
            [r"C:\My Tools\run.exe", "it's", 'a "b"', ""],
        ),
        (r"C:\O'Brien\run.exe D:\O'Hara", True, [r"C:\O'Brien\run.exe", r"D:\O'Hara"]),
    ],
)
def test_commands_are_split_as_on_their_platform(command, windows, words):
    assert split_command(command, windows) == words


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("https://me:p@ss@store.example/wire?key=abc&flag#part", "https://store.example/wire?key=***&***"),
        ("http://store.example/?mail=a@b", "http://store.example/?mail=***"),
        ("http://store.example/@team/wire", "http://store.example/@team/wire"),
        ("cmd:run --db 'postgres://me:pw@db/x?k=v' -v", "cmd:run --db 'postgres://db/x?k=***' -v"),
        ("http://me:pa/ss?@store.example/", "http://store.example/"),
        ("http://[::1]:8080/?mail=a@b", "http://[::1]:8080/?mail=***"),
        ("node:@scope/store.mjs", "node:@scope/store.mjs"),
    ],
)
def test_redact(spec, shown):
    assert redact(spec) == shown


def test_headers_come_from_the_environment_too_and_given_ones_win(monkeypatch):
    monkeypatch.setenv("DSH_CONFORMANCE_HEADERS", "\ufeffX-Team: a:b\r\n\r\nauthorization: old\r\n")
    assert read_headers(["Authorization:  new "]) == {"X-Team": "a:b", "Authorization": "new"}


@pytest.mark.parametrize("line", ["Bearer hunter2", "A: hunter2\r\nB: c", "A: hunter2é"])
def test_a_bad_header_is_refused_without_being_quoted(line):
    with pytest.raises(AdapterError, match="line 1") as caught:
        read_headers([line])
    assert "hunter2" not in str(caught.value)


def test_serve_on_stdio_answers_a_bad_line_and_goes_on():
    lines = b"\xef\xbb\xbfnot json\r\n\r\n" + json.dumps(HELLO).encode()
    ended = subprocess.run(shlex.split(kit.serve_command("reference")), input=lines, capture_output=True)
    refusal, greeting = map(json.loads, ended.stdout.splitlines())
    assert (refusal["id"], greeting["id"], ended.returncode) == (None, 1, 0)
    assert "not JSON" in refusal["fault"]


def test_serve_refuses_what_it_cannot_offer(capsys):
    assert main(["serve", "--impl=node:store.mjs"]) == 2
    with pytest.raises(SystemExit):
        main(["serve", "--http", "70000"])
    said = capsys.readouterr().err
    assert "Python providers only" in said
    assert "a port from 0 to 65535" in said

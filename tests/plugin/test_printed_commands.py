"""The commands that `init` and `check` print can be pasted into the user's shell."""

import shlex
import socket
import sys

import pytest

from dsh_conformance.cli import main
from dsh_reports.shell import command_line


@pytest.fixture
def for_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command_line, "__defaults__", (True,))


def test_init_and_check_quote_for_windows(for_windows, capsys):
    impl = "--impl=python:my store/provider.py:make_provider"
    assert main(["init", "python", "my store"]) == 0
    assert capsys.readouterr().out.endswith(f'  dsh-conformance check "{impl}"\n  pytest "{impl}"\n')
    assert main(["check", impl, "--impl-timeout=60"]) == 0
    assert capsys.readouterr().out.endswith(f'Next: pytest "{impl}"\n')


def test_the_next_command_starts_the_server_too_and_shows_no_header(capsys):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    serve = shlex.join([sys.executable, "-m", "dsh_conformance", "serve", "--http", port])
    options = [f"--impl=http://127.0.0.1:{port}", f"--impl-start={serve}"]
    assert main(["check", *options, "--impl-timeout=60", "--impl-header=X-Key: open-sesame"]) == 0
    output = capsys.readouterr().out
    assert f"Next: {command_line(['pytest', *options])}\n" in output
    assert "open-sesame" not in output

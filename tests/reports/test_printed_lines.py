"""The commands in a report work wherever the suite was installed."""

import json
import sys
from types import SimpleNamespace

import pytest

from dsh_reports import commands

GIT = {"url": "https://git.invalid/suite", "vcs_info": {"vcs": "git", "requested_revision": "v1"}}
UVX = ("cache/archive-v0/abc", ["cache/CACHEDIR.TAG"])
PIPX_RUN = ("cache/abc", ["cache/CACHEDIR.TAG", "cache/abc/pipx_metadata.json"])


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(prefix, files, origin):
        (tmp_path / prefix).mkdir(parents=True)
        for name in files:
            (tmp_path / name).touch()
        monkeypatch.setattr(sys, "prefix", str(tmp_path / prefix))
        installed = SimpleNamespace(version="1.2", read_text=lambda name: origin and json.dumps(origin))
        monkeypatch.setattr(commands, "distribution", lambda name: installed)

    return install


@pytest.mark.parametrize(
    ("place", "launcher", "run"),
    [
        (("venv", ["venv/CACHEDIR.TAG"]), "", "pytest"),
        (("tools/suite", ["tools/suite/uv-receipt.toml"]), "", "dsh-conformance run"),
        (("venvs/suite", ["venvs/suite/pipx_metadata.json"]), "", "dsh-conformance run"),
        (UVX, "uvx --from git+https://git.invalid/suite@v1 ", "dsh-conformance run"),
        (PIPX_RUN, "pipx run --spec git+https://git.invalid/suite@v1 ", "dsh-conformance run"),
    ],
)
def test_a_command_starts_the_suite_as_the_user_did(install, place, launcher, run):
    install(*place, GIT)
    assert commands.command("replay") == f"{launcher}dsh-conformance replay"
    assert commands.run_command("-x") == f"{launcher}{run} -x"


@pytest.mark.parametrize(
    ("origin", "requirement"),
    [
        (None, "dsh-memory-conformance==1.2"),
        (
            {"url": "https://me:secret@files.invalid/suite.whl?token=secret"},
            "https://files.invalid/suite.whl",
        ),
        (
            {"url": "ssh://git@git.invalid/suite", "vcs_info": {"vcs": "git"}},
            "git+ssh://git@git.invalid/suite",
        ),
    ],
)
def test_it_names_where_the_suite_came_from_without_secrets(install, origin, requirement):
    install(*UVX, origin)
    assert commands.command() == f"uvx --from {requirement} dsh-conformance"

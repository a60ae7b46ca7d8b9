"""Every setting can be a string or have its natural TOML type, in every kind of configuration file."""

import json

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.options import Options
from dsh_conformance.session import Session

NATURAL = {
    "profile": "deep",
    "seed": 0,
    "sequences": 7,
    "time": 1.5,
    "timeout": 20,
    "strict": True,
    "update_baseline": False,
    "require": ["core", "envelope"],
    "cases": ["one", "two words"],
    "header": ["X-One: 1", "X-Two: 2"],
    "report": "out",
    "ca": "ca.pem",
    "start": "server --port 1",
}
STRINGS = {
    name: "\n".join(value) if isinstance(value, list) else str(value) for name, value in NATURAL.items()
}
TOML_FILES = [
    ("pyproject.toml", "tool.pytest.ini_options"),
    ("pyproject.toml", "tool.pytest"),
    ("pytest.toml", "pytest"),
]


@pytest.fixture
def read_options(project, monkeypatch):
    """Gives the options that pytest would start a run with."""

    def read(*args):
        seen = []

        def stop(session, impl, options, **_):
            seen.append(options)
            raise pytest.UsageError

        monkeypatch.setattr(Session, "__init__", stop)
        project.pytest_here("--impl=reference", *args)
        assert seen, project.output
        return seen[0]

    return read


def expected(project):
    headers = {"X-One": "1", "X-Two": "2"}
    settings = Settings(20, headers, project.path / "ca.pem", "server --port 1")
    cases = (project.path / "one", project.path / "two words")
    return Options("deep", 0, 7, 1.5, True, ("core", "envelope"), cases, settings)


def write_toml(project, file, table, settings):
    lines = [f"impl_{name} = {json.dumps(value)}" for name, value in settings.items()]
    project.write(file, "\n".join([f"[{table}]", *lines]))


@pytest.mark.parametrize("settings", [NATURAL, STRINGS], ids=["natural", "strings"])
@pytest.mark.parametrize(("file", "table"), TOML_FILES)
def test_a_toml_file(project, read_options, file, table, settings):
    write_toml(project, file, table, settings)
    assert read_options() == expected(project)
    assert project.read("badge.json", "out")


@pytest.mark.parametrize(
    ("file", "section"), [("pytest.ini", "pytest"), ("tox.ini", "pytest"), ("setup.cfg", "tool:pytest")]
)
def test_an_ini_file(project, read_options, file, section):
    lines = [f"impl_{name} = {value}".replace("\n", "\n  ") for name, value in STRINGS.items()]
    project.write(file, "\n".join([f"[{section}]", *lines]))
    assert read_options() == expected(project)


@pytest.mark.parametrize(("file", "table"), TOML_FILES[:2])
def test_the_command_line_overrides_the_file(project, read_options, file, table):
    write_toml(project, file, table, NATURAL)
    options = read_options("--impl-seed=5", "-o", "impl_require=core, persistence", "-o", "impl_strict=no")
    assert (options.seed, options.require, options.strict) == (5, ("core", "persistence"), False)


@pytest.mark.parametrize(("file", "table"), TOML_FILES[:2])
@pytest.mark.parametrize(
    ("name", "value"), [("seed", 1.5), ("timeout", 0), ("report", ["a"]), ("require", [1]), ("strict", [])]
)
def test_a_wrong_value_is_refused_by_name(project, file, table, name, value):
    write_toml(project, file, table, {name: value})
    assert project.pytest_here("--impl=reference") == pytest.ExitCode.USAGE_ERROR
    assert f"the setting impl_{name}" in project.output
    assert project.read("badge.json")["message"] == "incomplete"

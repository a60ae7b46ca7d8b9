"""The pytest plugin. Every pytest run loads this module, so without `--impl` it only declares options.

The imports inside functions cannot be `lazy` ones, because pytest reads every name in a plugin's module.
"""

import argparse
import os
import shlex
from collections.abc import Generator

import pytest

IMPL = "judge this store: reference, python:MODULE:FACTORY, node:FILE, dsh:PLUGIN, cmd:COMMAND or a URL"
# Each is both an option, `--impl-NAME`, and a setting, `impl_NAME`. Settings are declared as strings,
# and `Configuration` converts them.
VALUES = {
    "profile": (
        "quick|standard|deep",
        "written cases only; generated cases too (the default); a long search",
    ),
    "seed": ("N|random", "seed for the generated cases (default: 1)"),
    "sequences": ("N", "generate this many call sequences (default: 300, or as many as --impl-time allows)"),
    "time": ("SECONDS", "how long a deep run generates sequences (default: 60)"),
    "jobs": ("N", "run at most this many cases at once (default: 32); jobs are added only while they help"),
    "report": ("DIR", "folder for the reports and badges (default: conformance-report)"),
    "baseline": ("FILE", "known failures, which keep the run green"),
    "require": ("CAPABILITY,...", "fail if one of these is not claimed"),
    "timeout": ("SECONDS", "the longest wait for one call (default: 10)"),
    "start": ("COMMAND", "start the HTTP store with this command, and stop it afterwards"),
    "ca": ("FILE", "certificates to trust for an https:// store"),
}
LISTS = {
    "cases": ("DIR", "add your own case files to the run; may be repeated"),
    "header": ("'NAME: VALUE'", "send this header to an HTTP store; may be repeated"),
}
FLAGS = {
    "strict": "SHOULD clauses fail the run too",
    "update-baseline": "write the baseline file from this run",
}
_HELP_OPTIONS = ("help", "version", "markers", "showfixtures", "show_fixtures_per_test", "cacheshow")
_NOT_REFUSED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    group = parser.getgroup("impl", "dsh-memory-protocol conformance")
    group.addoption("--impl", metavar="STORE", help=IMPL)
    for name, (metavar, summary) in VALUES.items():
        group.addoption(f"--impl-{name}", metavar=metavar, help=summary)
        parser.addini(f"impl_{name}", summary)
    for name, (metavar, summary) in LISTS.items():
        group.addoption(f"--impl-{name}", action="append", metavar=metavar, help=summary)
        parser.addini(f"impl_{name}", summary)
    for name, summary in FLAGS.items():
        group.addoption(f"--impl-{name}", action="store_true", help=summary)
        parser.addini(f"impl_{name.replace('-', '_')}", summary)
    # Pytest can refuse a run before it calls any other hook.
    config = pluginmanager.get_plugin("pytestconfig")
    assert isinstance(config, pytest.Config)
    config.add_cleanup(lambda: _clean_up_if_refused(config))
    if _peek(_typed_args(config)).impl is not None:
        from dsh_conformance.plugin.isolation import ignore_required_plugins

        ignore_required_plugins(config, parser, _typed_args(config))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    if early_config.known_args_namespace.impl is not None:
        from dsh_conformance.plugin.isolation import ignore_project_settings

        ignore_project_settings(early_config, parser, args, _typed_args(early_config))
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("impl") is not None and not _asks_for_help(config.option):
        from dsh_conformance.plugin.internals import leave_asserts_alone

        leave_asserts_alone(config, {"dsh_conformance", "dsh_adapters", "dsh_fixtures", "dsh_reports"})
        from dsh_conformance.plugin.registration import register

        register(config)
    config.stash[_NOT_REFUSED] = True


def _clean_up_if_refused(config: pytest.Config) -> None:
    options = config.known_args_namespace
    if _NOT_REFUSED in config.stash or _asks_for_help(options) or options.collectonly:
        return
    given = _peek([*config.getini("addopts"), *_typed_args(config)])
    if given.impl is not None and not hasattr(config, "workerinput"):
        from dsh_conformance.plugin.refusal import take_down_results

        take_down_results(config, given.impl_report)


def _asks_for_help(options: argparse.Namespace) -> bool:
    return any(getattr(options, name, None) for name in _HELP_OPTIONS)


def _typed_args(config: pytest.Config) -> list[str]:
    """The arguments that do not come from the configuration file."""
    return [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *map(str, config.invocation_params.args)]


def _peek(args: list[str]) -> argparse.Namespace:
    """Read `--impl` and `--impl-report` from a command line that pytest may be unable to parse."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, fromfile_prefix_chars="@")
    for option in ("--impl", "--impl-report"):
        parser.add_argument(option, nargs="?", const="")
    return parser.parse_known_args(args)[0]

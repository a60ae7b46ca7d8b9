"""The pytest plugin. Every pytest run loads this module, so without `--impl` it only declares options."""

from __future__ import annotations

from collections.abc import Generator

import pytest

# Each is both an option, `--impl-NAME`, and an ini setting, `impl_NAME`.
VALUES = {
    "profile": (
        "quick|standard|deep",
        "written cases only; generated cases too (the default); a long search",
    ),
    "seed": ("N|random", "seed for the generated cases (default: 1)"),
    "sequences": ("N", "generate this many call sequences (default: 300, or as many as --impl-time allows)"),
    "time": ("SECONDS", "how long a deep run generates sequences (default: 60)"),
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


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("impl", "dsh-memory-protocol conformance")
    group.addoption(
        "--impl",
        metavar="STORE",
        help="judge this store: reference, python:MODULE:FACTORY, node:FILE, cmd:COMMAND or a URL",
    )
    for name, (metavar, summary) in VALUES.items():
        group.addoption(f"--impl-{name}", metavar=metavar, help=summary)
        parser.addini(f"impl_{name}", summary)
    for name, (metavar, summary) in LISTS.items():
        group.addoption(f"--impl-{name}", action="append", metavar=metavar, help=summary)
        parser.addini(f"impl_{name}", summary, type="linelist")
    for name, summary in FLAGS.items():
        group.addoption(f"--impl-{name}", action="store_true", help=summary)
        parser.addini(f"impl_{name.replace('-', '_')}", summary, type="bool")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    if early_config.known_args_namespace.impl is not None:
        from dsh_conformance.plugin.isolation import ignore_project_settings

        ignore_project_settings(early_config, parser, args)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("impl") is not None and not config.getoption("help"):
        from dsh_conformance.plugin.registration import register

        register(config)

"""Keeps a project's own pytest settings away from a run that has none of the project's tests in it."""

import argparse

import pytest

from dsh_conformance.plugin import internals

SUITE_ONLY = pytest.StashKey[bool]()
# These can stop or fail a run. Others, such as `pythonpath`, stay because a Python store may need them.
_RULES_FOR_OWN_TESTS = {
    "faulthandler_exit_on_timeout",
    "faulthandler_timeout",
    "filterwarnings",
    "max_warnings",
    "strict",
    "strict_config",
    "strict_markers",
    "testpaths",
}


def ignore_required_plugins(config: pytest.Config, parser: pytest.Parser, typed_args: list[str]) -> None:
    # Until every plugin is loaded, the 2 of `-n 2` may look like a test path, so this is decided later.
    internals.require_plugins_only_if(config, lambda: not _is_suite_only(parser.parse_known_args(typed_args)))


def ignore_project_settings(
    config: pytest.Config, parser: pytest.Parser, args: list[str], typed_args: list[str]
) -> None:
    """Drop conftest files, the rules for the project's tests, and all of `addopts` but our own options."""
    typed, merged = parser.parse_known_args(typed_args), config.known_args_namespace
    if not _is_suite_only(typed):
        return
    config.stash[SUITE_ONLY] = True
    args[:] = [*typed_args, "--noconftest"]
    for name, value in vars(typed).items():
        from_addopts = getattr(merged, name, value)
        if not name.startswith("impl_"):
            setattr(merged, name, value)
        elif from_addopts and not value:
            option = f"--{name.replace('_', '-')}"
            values = from_addopts if isinstance(from_addopts, list) else [from_addopts]
            args += [option] if from_addopts is True else [f"{option}={each}" for each in values]
    merged.noconftest = True
    # A setting that nothing declares belongs to a conftest file, or to a plugin that is not installed.
    undeclared = {name for name in internals.undeclared_settings(config) if not name.startswith("impl_")}
    overridden = {override.partition("=")[0] for override in typed.override_ini or ()}
    internals.forget_settings(config, (_RULES_FOR_OWN_TESTS | undeclared) - overridden)
    config.addinivalue_line("filterwarnings", "default")


def _is_suite_only(typed: argparse.Namespace) -> bool:
    return typed.impl is not None and not typed.file_or_dir

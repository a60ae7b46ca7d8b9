"""Keeps a project's own pytest settings away from a run that has none of the project's tests in it."""

from __future__ import annotations

import os
import shlex

import pytest

SUITE_ONLY = pytest.StashKey[bool]()


def ignore_project_settings(config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    """Unless test paths were typed, drop conftest files, and all of `addopts` but our own options."""
    typed = [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *map(str, config.invocation_params.args)]
    own, everything = parser.parse_known_args(typed), config.known_args_namespace
    if own.file_or_dir or own.impl is None:
        return
    config.stash[SUITE_ONLY] = True
    args[:] = [*typed, "--noconftest"]
    for name, value in vars(own).items():
        merged = getattr(everything, name, value)
        if not name.startswith("impl_"):
            setattr(everything, name, value)
        elif merged and not value:
            option = f"--{name.replace('_', '-')}"
            values = merged if isinstance(merged, list) else [merged]
            args += [option] if merged is True else [f"{option}={each}" for each in values]
    everything.noconftest = True
    config.addinivalue_line("filterwarnings", "default")

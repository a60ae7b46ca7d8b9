"""Reads the plugin's options from the command line and the ini file, and checks their values."""

from __future__ import annotations

import secrets
from pathlib import Path
from typing import Any

import pytest

from dsh_adapters.base import Settings
from dsh_adapters.connect import read_headers
from dsh_conformance.errors import CannotRun
from dsh_conformance.options import DEEP_SECONDS, DEFAULT_SEED, Options, seconds_from
from dsh_fixtures.ledger import CAPABILITIES

DEFAULT_FOLDER = "conformance-report"
_MOST_SEQUENCES = 1_000_000


class Configuration:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def value(self, name: str) -> Any:
        return self._config.getoption(f"impl_{name}") or self._config.getini(f"impl_{name}") or None

    def paths(self, name: str) -> list[Path]:
        """A path in the ini file is relative to that file. Any other is relative to the current folder."""
        config, given = self._config, self.value(name) or []
        typed = config.getoption(f"impl_{name}")
        base = config.invocation_params.dir if typed or config.inipath is None else config.inipath.parent
        return [base / Path(path).expanduser() for path in (given if isinstance(given, list) else [given])]

    def path(self, name: str) -> Path | None:
        return next(iter(self.paths(name)), None)

    def report_folder(self) -> Path:
        return self.path("report") or self._config.invocation_params.dir / DEFAULT_FOLDER

    def options(self) -> Options:
        profile = self.value("profile") or "standard"
        required = tuple(str(self.value("require") or "").replace(",", " ").split())
        for name in required:
            if name not in CAPABILITIES:
                raise CannotRun(
                    f"--impl-require names {name!r}; the capabilities are {', '.join(CAPABILITIES)}"
                )
        seed = (
            secrets.randbelow(10**9) if self.value("seed") == "random" else self._whole_number("seed", 2**53)
        )
        if self._config.getoption("impl_time") and (profile != "deep" or self.value("sequences")):
            raise CannotRun("--impl-time applies only to --impl-profile=deep, without --impl-sequences")
        return Options(
            profile=profile,
            seed=DEFAULT_SEED if seed is None else seed,
            sequences=self._whole_number("sequences", _MOST_SEQUENCES),
            seconds=seconds_from("--impl-time", self.value("time") or DEEP_SECONDS),
            strict=bool(self.value("strict")),
            require=required,
            case_paths=tuple(self.paths("cases")),
            settings=Settings(
                timeout=seconds_from("--impl-timeout", self.value("timeout") or Settings.timeout),
                headers=read_headers(self.value("header") or []),
                ca_file=self.path("ca"),
                start_command=self.value("start"),
            ),
        )

    def _whole_number(self, name: str, most: int) -> int | None:
        given = self.value(name)
        if given is not None and not (given.isdecimal() and len(given) < 20 and int(given) <= most):
            raise CannotRun(f"--impl-{name} is {given!r}; it has to be a whole number from 0 to {most}")
        return None if given is None else int(given)

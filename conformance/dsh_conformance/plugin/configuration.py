"""Reads the plugin's options from the command line and the configuration file, and checks their values."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from dsh_adapters.base import Settings
from dsh_adapters.connect import read_headers
from dsh_conformance.errors import CannotRun
from dsh_conformance.options import DEEP_SECONDS, DEFAULT_JOBS, DEFAULT_SEED, MOST_JOBS, Options, seconds_from
from dsh_conformance.plugin.internals import raw_setting
from dsh_fixtures.ledger import CAPABILITIES

DEFAULT_FOLDER = "conformance-report"
_MOST_SEQUENCES = 1_000_000
# The words are those that pytest takes for its own settings.
_TRUE, _FALSE = ("true", "t", "yes", "y", "on", "1"), ("false", "f", "no", "n", "off", "0", "")


class Configuration:
    """The command line overrides the file. A setting may be a string, or have its natural type in TOML."""

    def __init__(self, config: pytest.Config, command_line: Mapping[str, Any]) -> None:
        self._config, self._command_line = config, command_line

    def flag(self, name: str) -> bool:
        word = str(self._value(name)).strip().lower()
        if word not in _TRUE + _FALSE:
            raise CannotRun(f"{self._origin(name)} is {self._value(name)!r}; it has to be true or false")
        return word in _TRUE

    def path(self, name: str) -> Path | None:
        text = self._text(name)
        return self._located(name, text) if text else None

    def report_folder(self) -> Path:
        return self.path("report") or self._config.invocation_params.dir / DEFAULT_FOLDER

    def options(self) -> Options:
        profile = self._text("profile") or "standard"
        required = tuple(" ".join(self._lines("require")).replace(",", " ").split())
        for name in required:
            if name not in CAPABILITIES:
                known = ", ".join(CAPABILITIES)
                raise CannotRun(f"{self._origin('require')} names {name!r}; the capabilities are {known}")
        is_random = self._text("seed") == "random"
        seed = secrets.randbelow(10**9) if is_random else self._whole_number("seed", 2**53)
        if self._is_typed("time") and (profile != "deep" or self._text("sequences")):
            raise CannotRun("--impl-time applies only to --impl-profile=deep, without --impl-sequences")
        jobs = self._whole_number("jobs", MOST_JOBS, least=1)
        return Options(
            jobs=jobs or DEFAULT_JOBS,
            profile=profile,
            seed=DEFAULT_SEED if seed is None else seed,
            sequences=self._whole_number("sequences", _MOST_SEQUENCES),
            seconds=seconds_from(self._origin("time"), self._text("time") or DEEP_SECONDS),
            strict=self.flag("strict"),
            require=required,
            case_paths=tuple(self._located("cases", line) for line in self._lines("cases")),
            settings=Settings(
                timeout=seconds_from(self._origin("timeout"), self._text("timeout") or Settings.timeout),
                headers=read_headers(self._lines("header")),
                ca_file=self.path("ca"),
                start_command=self._text("start") or None,
            ),
        )

    def _is_typed(self, name: str) -> bool:
        return bool(self._command_line.get(f"impl_{name}"))

    def _value(self, name: str) -> object:
        return self._command_line.get(f"impl_{name}") or raw_setting(self._config, f"impl_{name}")

    def _origin(self, name: str) -> str:
        return f"--impl-{name}" if self._is_typed(name) else f"the setting impl_{name}"

    def _text(self, name: str) -> str:
        value = self._value(name)
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise CannotRun(f"{self._origin(name)} has to be one string or number")
        return str(value)

    def _lines(self, name: str) -> list[str]:
        value = self._value(name)
        if isinstance(value, str):
            return [line.strip() for line in value.splitlines() if line.strip()]
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            return value
        raise CannotRun(f"{self._origin(name)} has to be a string or a list of strings")

    def _whole_number(self, name: str, most: int, least: int = 0) -> int | None:
        text = self._text(name)
        if text and not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise CannotRun(
                f"{self._origin(name)} is {text!r}; it has to be a whole number from {least} to {most}"
            )
        return int(text) if text else None

    def _located(self, name: str, path: str) -> Path:
        """A path in the configuration file is relative to that file, and any other to the current folder."""
        file = self._config.inipath
        base = self._config.invocation_params.dir if self._is_typed(name) or file is None else file.parent
        return base / Path(path).expanduser()

"""The few things that the plugin needs from pytest and that have no public interface, for pytest 8 and 9."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pytest


def raw_setting(config: pytest.Config, name: str) -> object:
    """A setting as it was written. For a TOML file, pytest 9's `getini` accepts only the declared type."""
    entry = _settings(config).get(name)
    # Pytest 9 wraps each value. Pytest 8 does not, and its `getini` passes a string or a list through.
    return entry.value if entry is not None and hasattr(entry, "value") else config.getini(name)


def undeclared_settings(config: pytest.Config) -> set[str]:
    """The names in the configuration file that neither pytest nor a loaded plugin knows."""
    return set(config._get_unknown_ini_keys())


def forget_settings(config: pytest.Config, names: set[str]) -> None:
    for name in names:
        _settings(config).pop(name, None)
        config._inicache.pop(name, None)


def require_plugins_only_if(config: pytest.Config, condition: Callable[[], bool]) -> None:
    """Pytest checks `required_plugins` once it has loaded all plugins, and before it calls any hook."""
    check = config._validate_plugins
    vars(config)["_validate_plugins"] = lambda: check() if condition() else None


def _settings(config: pytest.Config) -> dict[str, Any]:
    members = vars(config)
    settings: dict[str, Any] = members["_inicfg" if "_inicfg" in members else "inicfg"]
    return settings

"""The few things that the plugin needs from pytest and that have no public interface."""

from collections.abc import Callable

import pytest


def raw_setting(config: pytest.Config, name: str) -> object:
    """A setting as it was written. For a TOML file, `getini` accepts only the declared type."""
    entry = config._inicfg.get(name)
    return config.getini(name) if entry is None else entry.value


def undeclared_settings(config: pytest.Config) -> set[str]:
    """The names in the configuration file that neither pytest nor a loaded plugin knows."""
    return set(config._get_unknown_ini_keys())


def forget_settings(config: pytest.Config, names: set[str]) -> None:
    for name in names:
        config._inicfg.pop(name, None)
        config._inicache.pop(name, None)


def require_plugins_only_if(config: pytest.Config, condition: Callable[[], bool]) -> None:
    """Pytest checks `required_plugins` once it has loaded all plugins, and before it calls any hook."""
    check = config._validate_plugins
    vars(config)["_validate_plugins"] = lambda: check() if condition() else None


def leave_asserts_alone(config: pytest.Config, packages: set[str]) -> None:
    """Pytest rewrites every module of a plugin's distribution, which takes a third of a first run's start."""
    vars(config.pluginmanager.rewrite_hook).get("_must_rewrite", set()).difference_update(packages)

"""The functions with which a store's module sets up and tears down what its providers share."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from types import ModuleType
from typing import Any

from dsh_adapters.provider import Factory

SET_UP, TEAR_DOWN = "set_up_process", "tear_down_process"


class _FromModule:
    def __init__(self, factory: Factory, module: ModuleType) -> None:
        update_wrapper(self, factory, updated=())
        self.factory, self.module = factory, module

    def __call__(self, options: Any) -> object:
        return self.factory(options)


def with_hooks_of(module: ModuleType, factory: Factory) -> Factory:
    """The module that a user names need not be the one that defines the factory."""
    has_own = any(hasattr(module, name) for name in (SET_UP, TEAR_DOWN))
    return _FromModule(factory, module) if has_own else factory


def hook(factory: Factory, name: str) -> Callable[[], object] | None:
    module = factory.module if isinstance(factory, _FromModule) else inspect.getmodule(factory)
    return getattr(module, name, None)

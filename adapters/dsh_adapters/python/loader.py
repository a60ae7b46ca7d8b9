"""Finds the factory that `python:module:factory` or `python:path/file.py:factory` names."""

import importlib
import importlib.util
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType

from dsh_adapters.base import AdapterError, LoadError
from dsh_adapters.provider import Factory
from dsh_adapters.python.hooks import with_hooks_of
from dsh_adapters.python.stacks import place_of
from dsh_adapters.python.values import summarize


def load_factory(target: str, undo: ExitStack) -> Factory:
    """`target` is what follows "python:". Closing `undo` takes back the changes made to find it."""
    # The last colon, because a Windows path has one of its own.
    place, _, name = target.rpartition(":")
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise AdapterError(
            f"python:{target} names no factory. "
            "Write python:package.module:factory or python:path/file.py:factory"
        )
    is_file = place.endswith(".py") or "/" in place or "\\" in place
    if is_file and not Path(place).expanduser().is_file():
        raise AdapterError(f"there is no file {Path(place).expanduser().absolute()}")
    _search_first(Path.cwd(), undo)
    try:
        module = (
            _import_file(Path(place).expanduser().resolve(), undo)
            if is_file
            else importlib.import_module(place)
        )
    except (Exception, SystemExit) as error:
        raise LoadError(f"cannot import {place}: {summarize(error)}{place_of(error)}") from error
    found: object = module
    for part in name.split("."):
        if not hasattr(found, part):
            raise LoadError(f"{place} has nothing called {name}")
        found = getattr(found, part)
    if not callable(found):
        raise LoadError(f"{name} in {place} is not a function or a class, so it cannot make a provider")
    return with_hooks_of(module, found)


def _import_file(path: Path, undo: ExitStack) -> ModuleType:
    # A file in a package is imported as part of it, so that its relative imports work.
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    _search_first(root, undo)
    if root != path.parent:
        return importlib.import_module(".".join(parts))
    # Loaded afresh, under a name that hides no module that is already in use.
    name = path.stem
    while name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("a Python file's name ends in .py")
    if name in sys.modules:
        undo.callback(sys.modules.update, {name: sys.modules[name]})
    else:
        undo.callback(sys.modules.pop, name, None)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _search_first(folder: Path, undo: ExitStack) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
        undo.callback(_stop_searching, folder)
    importlib.invalidate_caches()


def _stop_searching(folder: Path) -> None:
    with suppress(ValueError):
        sys.path.remove(str(folder))

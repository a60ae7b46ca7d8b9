"""Changes objects that a store was given or has handed out, as a caller that reuses them would."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dsh_adapters.python.values import plain

_CHANGED = "changed by the caller"
_TEXTS = ("text", "match", "source", "sessionId")
_LISTS_OF_TEXTS = ("tags", "matches")


class Reuse:
    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []

    @property
    def has_changes(self) -> bool:
        return bool(self._undo)

    def change(self, *values: object) -> None:
        seen: set[int] = set()
        for value in values:
            with suppress(RecursionError):
                self._change(value, None, seen)

    def undo(self) -> None:
        """Stores may share an object, such as a default list of tags, and later cases need it whole."""
        while self._undo:
            with suppress(Exception):
                self._undo.pop()()

    def _change(self, value: object, name: object, seen: set[int]) -> None:
        if not isinstance(value, (dict, list, tuple)) or id(value) in seen:
            return
        seen.add(id(value))
        members = list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]
        for key, member in members:
            self._change(member, key, seen)
        # A subclass may refuse changes.
        with suppress(Exception):
            if isinstance(value, dict):
                self._change_texts(value, (*_TEXTS, "id") if name == "session" else _TEXTS)
            elif isinstance(value, list):
                self._undo.append(partial(value.__setitem__, slice(None), list(value)))
                if name in _LISTS_OF_TEXTS:
                    value[:] = [f"{_CHANGED} {at}" for at in range(len(value) + 1)]
                elif value:
                    value[:] = [*value[1:], plain(value[-1]), plain(value[-1])]

    def _change_texts(self, value: dict[object, object], names: tuple[str, ...]) -> None:
        before = {name: value[name] for name in names if isinstance(value.get(name), str)}
        self._undo.append(partial(value.update, before))
        for name in before:
            value[name] = _CHANGED

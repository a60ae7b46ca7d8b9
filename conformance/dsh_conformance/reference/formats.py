"""The registry of converters between entries and other stores' formats."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dsh_conformance.reference.converters import BUILT_IN
from dsh_conformance.reference.errors import StoreError, require
from dsh_conformance.reference.inputs import Json, read_drafts, read_text

LABELS = ("id", "name", "description", "version", "exportFormat")


class Registry:
    def __init__(self) -> None:
        self.converters = {converter["id"]: converter for converter in BUILT_IN}

    def register(self, converter: Any) -> Callable[[], None]:
        """Add a converter, and return the function that takes it out again."""
        _check(converter)
        require(converter["id"] not in self.converters, "a converter with this id is already registered")
        registered = self.converters[converter["id"]] = dict(converter)

        def dispose() -> None:
            # The id may belong to a later registration by now.
            if self.converters.get(registered["id"]) is registered:
                del self.converters[registered["id"]]

        return dispose

    def adapt(self, converter_id: Any, payload: Any) -> Json:
        with self.using(converter_id) as converter:
            result: Json = converter["adapt"](payload)
            # An entry that a seed would refuse is reported now, as a fault of the payload.
            read_drafts(result["entries"])
            return result

    def export(self, converter_id: Any, entries: Any) -> Any:
        with self.using(converter_id) as converter:
            return converter["export"](entries)

    @contextmanager
    def using(self, converter_id: Any) -> Iterator[Json]:
        if not (isinstance(converter_id, str) and converter_id in self.converters):
            raise StoreError("ADAPTER_NOT_FOUND", "no converter has this id", adapterId=converter_id)
        try:
            yield self.converters[converter_id]
        except Exception as error:
            raise StoreError("ADAPTER_PAYLOAD", f"cannot convert: {error}", adapterId=converter_id) from error

    def list(self) -> list[Json]:
        return [
            {name: converter[name] for name in (*LABELS, "importFormats")}
            for converter in self.converters.values()
        ]


def _check(converter: Any) -> None:
    require(isinstance(converter, dict), "a converter must be an object")
    for name in LABELS:
        read_text(converter.get(name), name)
    require(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", converter["id"]), "id must be in lower-case kebab style")
    require(isinstance(converter.get("importFormats"), list), "importFormats must be a list")
    for label in converter["importFormats"]:
        read_text(label, "each import format")
    for name in ("adapt", "export"):
        require(callable(converter.get(name)), f"{name} must be a function")

"""Chooses the adapter for an `--impl` value. Each is imported only if it is the one."""

from __future__ import annotations

from dsh_adapters.base import Adapter, AdapterError, Settings
from dsh_adapters.masking.finding import redact
from dsh_adapters.transports.headers import read_headers

__all__ = ["connect", "read_headers"]

ENTRY_POINT_GROUP = "dsh_conformance.adapters"
_FORMS = (
    "reference, python:module:factory, node:path/factory.mjs, dsh:PLUGIN, cmd:COMMAND or an http(s):// URL"
)


def connect(spec: str, settings: Settings) -> Adapter:
    scheme, colon, rest = spec.partition(":")
    if colon and scheme == "python":
        from dsh_adapters.transports.in_process import InProcessAdapter

        return InProcessAdapter(rest, settings)
    if colon and scheme in ("cmd", "node"):
        from dsh_adapters.node import node_arguments
        from dsh_adapters.process.commands import command_arguments
        from dsh_adapters.transports.pipe import PipeAdapter

        return PipeAdapter(command_arguments(rest) if scheme == "cmd" else node_arguments(rest))
    if colon and scheme == "dsh":
        from dsh_adapters.node.dsh import plugin_arguments
        from dsh_adapters.transports.pipe import PipeAdapter

        return PipeAdapter(plugin_arguments(rest))
    if colon and scheme.lower() in ("http", "https"):
        from dsh_adapters.transports.http_client import HttpAdapter

        return HttpAdapter(spec, settings)
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=scheme) if colon else ():
        try:
            make_adapter = entry_point.load()
        except Exception as error:
            raise AdapterError(
                f"cannot load the adapter for {scheme}: ({entry_point.value}): {error}"
            ) from error
        adapter = make_adapter(rest, settings)
        if not isinstance(adapter, Adapter):
            raise AdapterError(f"{entry_point.value} returned {type(adapter).__name__}, not an Adapter")
        return adapter
    raise AdapterError(f"{redact(spec)!r} does not say how to reach a store. Write {_FORMS}")

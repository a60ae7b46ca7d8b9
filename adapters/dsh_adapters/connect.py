"""Chooses the adapter for an `--impl` value. Each is imported only if it is the one."""

lazy from importlib.metadata import entry_points

from dsh_adapters.base import Adapter, AdapterError, Settings
from dsh_adapters.masking.finding import redact
from dsh_adapters.transports.headers import read_headers
lazy from dsh_adapters.node import node_arguments
lazy from dsh_adapters.node.dsh import plugin_arguments
lazy from dsh_adapters.process.commands import command_arguments
lazy from dsh_adapters.transports.http_client import HttpAdapter
lazy from dsh_adapters.transports.in_process import InProcessAdapter
lazy from dsh_adapters.transports.pipe import PipeAdapter

__all__ = ["connect", "read_headers"]

ENTRY_POINT_GROUP = "dsh_conformance.adapters"
_FORMS = (
    "reference, python:module:factory, node:path/factory.mjs, dsh:PLUGIN, cmd:COMMAND or an http(s):// URL"
)


def connect(spec: str, settings: Settings) -> Adapter:
    scheme, colon, rest = spec.partition(":")
    if colon and scheme == "python":
        return InProcessAdapter(rest, settings)
    if colon and scheme in ("cmd", "node"):
        return PipeAdapter(command_arguments(rest) if scheme == "cmd" else node_arguments(rest))
    if colon and scheme == "dsh":
        return PipeAdapter(plugin_arguments(rest))
    if colon and scheme.lower() in ("http", "https"):
        return HttpAdapter(spec, settings)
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

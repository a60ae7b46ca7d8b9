"""From what a user names as the implementation to a link with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsh_adapters.base import Settings
    from dsh_conformance.runner.link import Link

REFERENCE = "python:dsh_conformance.reference:make_provider"
Target = str | Callable[..., Any]
"""An `--impl` value, or a Python provider's factory."""


def resolve(spec: str) -> str:
    return REFERENCE if spec == "reference" else spec


def describe(target: Target) -> str:
    """The target as an `--impl` value that is safe to publish."""
    from dsh_adapters.connect import redact

    if isinstance(target, str):
        return redact(target)
    return f"python:{target.__module__}:{getattr(target, '__qualname__', type(target).__name__)}"


@contextmanager
def open_link(target: Target, settings: Settings) -> Iterator[Link]:
    # Imported here because `serve` needs only `resolve`, and is started again after every kill.
    from dsh_adapters.connect import connect
    from dsh_conformance.runner.link import Link

    with ExitStack() as stack:
        if not isinstance(target, str):
            from dsh_adapters.transports.in_process import InProcessAdapter

            yield Link(stack.enter_context(closing(InProcessAdapter(target, settings))), settings.timeout)
            return
        if settings.start_command:
            from dsh_adapters.transports.start_command import started

            stack.enter_context(started(target, settings))
        yield Link(stack.enter_context(closing(connect(resolve(target), settings))), settings.timeout)

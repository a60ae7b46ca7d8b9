"""From what a user names as the implementation to a link with it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import dsh_fixtures
from dsh_adapters.base import Adapter, Settings
from dsh_adapters.process.signals import cleanup_before_signals
lazy from dsh_adapters.connect import connect
lazy from dsh_adapters.masking.adapter import MaskingAdapter, masked_errors
lazy from dsh_adapters.masking.finding import find_secrets, redact, redact_arguments
lazy from dsh_adapters.masking.text import Masker
lazy from dsh_adapters.transports.in_process import InProcessAdapter
lazy from dsh_adapters.transports.start_command import started
lazy from dsh_conformance.runner.link import Link

REFERENCE = "python:dsh_conformance.reference:make_provider"
Target = str | Callable[..., Any]
"""An `--impl` value, or a Python provider's factory."""


def resolve(spec: str) -> str:
    return REFERENCE if spec == "reference" else spec


def describe(target: Target) -> str:
    """The target as an `--impl` value that is safe to publish."""
    if not isinstance(target, str):
        return f"python:{target.__module__}:{getattr(target, '__qualname__', type(target).__name__)}"
    return redact_arguments(_masker(target, Settings()).mask_whole(redact(target)))


@contextmanager
def open_link(target: Target, settings: Settings) -> Iterator[Link]:
    """Every command reaches its store through here, so this is where secrets are masked."""
    with cleanup_before_signals(), ExitStack() as stack:
        # The environment is read after connecting, because importing a store may load a .env file.
        with masked_errors(lambda: _masker(target, settings)):
            adapter = _connect(target, settings, stack)
        masking = MaskingAdapter(adapter, _masker(target, settings), _is_suite_text)
        yield stack.enter_context(closing(Link(masking, settings.timeout)))


def _connect(target: Target, settings: Settings, stack: ExitStack) -> Adapter:
    if not isinstance(target, str):
        return InProcessAdapter(target, settings)
    if settings.start_command:
        stack.enter_context(started(target, settings))
    return connect(resolve(target), settings)


def _masker(target: Target, settings: Settings) -> Masker:
    return Masker(find_secrets(target if isinstance(target, str) else "", settings))


@cache
def _is_suite_text(text: str) -> bool:
    return text.casefold() in _suite_texts()


@cache
def _suite_texts() -> str:
    """Every word that the oracle expects, or a generator may send, is written in one of these files."""
    folders = [Path(__file__).parent, Path(dsh_fixtures.__file__).parent]
    files = [file for folder in folders for file in folder.rglob("*") if file.suffix in (".py", ".json")]
    return "\n".join(file.read_text(encoding="utf-8") for file in files).casefold()

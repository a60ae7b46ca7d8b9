"""Makes pytest's `-s` and `--pdb` apply to the store."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import pytest

from dsh_conformance.debugging import Console
from dsh_conformance.plugin.items import ItemFailed


def console_of(config: pytest.Config) -> Console:
    return Console(
        live_output=config.getoption("capture", "no") in ("no", "tee-sys"),
        post_mortem=config.getoption("usepdb", False),
        released=partial(_uncaptured, config),
        tell=partial(_tell, config),
    )


def _tell(config: pytest.Config, line: str) -> None:
    capture, terminal = map(config.pluginmanager.get_plugin, ("capturemanager", "terminalreporter"))
    if terminal:
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            terminal.write(("\n" if config.get_terminal_writer().width_of_current_line else "") + f"{line}\n")
            terminal.flush()


@contextmanager
def _uncaptured(config: pytest.Config) -> Iterator[None]:
    """Pytest starts capturing again by itself, at the next phase of a test."""
    capture = config.pluginmanager.get_plugin("capturemanager")
    if capture:
        capture.suspend(in_=True)
    try:
        yield
    finally:
        # Pytest's own debugger resumes capturing when the user continues.
        if capture:
            capture.suspend()


class NoPromptInTheSuite:
    """With `--pdb`, pytest would stop where an item reports its failure, which says nothing of the store."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and isinstance(call.excinfo.value, ItemFailed):
            call.excinfo = None
        return report

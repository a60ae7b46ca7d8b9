"""Takes down the last run's badges when pytest refuses a run before the plugin has started it."""

from contextlib import suppress

import pytest

from dsh_conformance.errors import EXPLAINED
from dsh_conformance.plugin.configuration import DEFAULT_FOLDER, Configuration
from dsh_reports import folder


def take_down_results(config: pytest.Config, typed_folder: str | None) -> None:
    """Pytest may not have parsed the options, so the caller gives the value of `--impl-report`."""
    report_folder = config.invocation_params.dir / DEFAULT_FOLDER
    # The refusal has its own message, which a second error would only hide.
    with suppress(*EXPLAINED):
        report_folder = Configuration(config, {"impl_report": typed_folder}).report_folder()
    with suppress(*EXPLAINED):
        folder.begin(report_folder)
        folder.release(report_folder)

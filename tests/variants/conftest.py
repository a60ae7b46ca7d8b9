from contextlib import closing
from unittest import mock

import pytest

from dsh_adapters.process.watchdog import Watchdog
from dsh_adapters.transports import in_process


@pytest.fixture(scope="module", autouse=True)
def one_watchdog():
    """Each of the hundreds of variants would start a process of its own."""
    with (
        closing(Watchdog()) as watchdog,
        mock.patch.object(watchdog, "close"),
        mock.patch.object(in_process, "Watchdog", return_value=watchdog),
    ):
        yield

import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_the_checkout_on_linux(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("freezing a process and limiting its files take Linux")
    monkeypatch.chdir(Path(__file__).parents[2])

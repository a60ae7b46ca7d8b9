import tempfile

import psutil
import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """The temporary folder, for children too. Every test must leave it empty, and leave no process."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    before = set(psutil.Process().children())
    yield folder
    assert set(psutil.Process().children()) <= before
    assert list(folder.iterdir()) == []

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest

from dsh_adapters.base import AdapterError
from dsh_adapters.process import folders
from tests.adapters import kit

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGHUP or symbolic links")


def test_stores_go_where_tmpdir_says_and_otherwise_to_memory_if_it_has_room(tmp_path, monkeypatch):
    memory, disk = tmp_path / "memory", tmp_path / "disk"
    memory.mkdir()
    disk.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    monkeypatch.setattr(folders, "_MEMORY", memory)
    monkeypatch.setattr(folders, "_ROOM_NEEDED", 0)
    monkeypatch.setenv("TMPDIR", str(disk))
    assert folders.make_folder().parent == disk
    monkeypatch.delenv("TMPDIR")
    assert folders.make_folder().parent == memory
    monkeypatch.setattr(folders, "_ROOM_NEEDED", 2**80)
    assert folders.make_folder().parent == disk


def test_a_dead_run_s_folder_goes_at_the_next_start_and_a_live_one_s_stays(scratch):
    script = "from dsh_adapters.process.folders import *; print(make_folder(), flush=True); input()"
    with kit.process(kit.python_command("-c", script), stdin=subprocess.PIPE) as other:
        other.stdout.readline()
        [theirs] = scratch.iterdir()
        first = folders.make_folder()
        assert theirs.exists()
    second = folders.make_folder()
    assert set(scratch.iterdir()) == {first, second}
    folders.remove_folder(first)
    folders.remove_folder(second)


@posix_only
def test_what_is_not_certainly_ours_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    ours = folders.make_folder()
    shutil.copytree(ours, tmp_path / "dsh-conformance-copy")
    shutil.copytree(ours, tmp_path / "kept" / ours.name)
    folders.remove_folder(ours)
    ours.symlink_to(tmp_path / "kept" / ours.name)
    (tmp_path / "dsh-conformance-notes").mkdir()
    (tmp_path / "dsh-conformance-file").write_text("mine")
    before = set(tmp_path.rglob("*"))
    folders.remove_folder(folders.make_folder())
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "spec", ["python:dsh_conformance.reference:make_provider", f"cmd:{kit.python_command()}"]
)
def test_a_full_or_missing_temporary_folder_is_named(spec, scratch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        with pytest.raises(AdapterError, match=r"temporary folder .* is full"):
            kit.connected(spec)
    monkeypatch.setenv("DSH_CONFORMANCE_DIR", str(scratch / "missing"))
    with pytest.raises(AdapterError, match="temporary folder is unusable"):
        kit.connected(spec)


@posix_only
@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("SIGHUP", "api.run(impl, timeout=60)"),
        ("SIGTERM", "api.run(impl, timeout=60)"),
        ("SIGHUP", "main(['check', '--impl', impl, '--impl-timeout=60'])"),
        ("SIGHUP", "main(['serve', '--impl', impl])"),
        ("SIGHUP", "main(['serve', '--impl', impl, '--http', '0'])"),
    ],
)
def test_a_signal_removes_the_folder_and_then_ends_the_process(name, call, scratch, tmp_path):
    (tmp_path / "slow.py").write_text("import time\ndef make(options): time.sleep(60)\n")
    script = f"""
import signal
signal.signal(signal.{name}, signal.SIG_DFL)
from dsh_conformance import api
from dsh_conformance.cli import main
impl = "python:slow.py:make"
{call}
"""
    with kit.process(kit.python_command("-c", script), cwd=tmp_path, stdin=subprocess.PIPE) as run:
        print(json.dumps(kit.HELLO), file=run.stdin, flush=True)
        if "--http" in call:
            run.stdout.readline()
        else:
            assert kit.eventually(lambda: any(scratch.glob("*/hello*")))
        assert any(scratch.iterdir())
        run.send_signal(signal.Signals[name])
        assert run.wait(kit.PATIENT) == -signal.Signals[name]
    assert list(scratch.iterdir()) == []

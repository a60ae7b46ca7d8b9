"""A copy of a store's files goes back as it was, and touches no other store."""

import os
import socket
import stat
from pathlib import Path

from dsh_adapters.process.folders import remove_folder
from dsh_conformance.runner.storage.files import StoreFiles
from dsh_conformance.runner.storage.full_disk import limits_within


def copied(files):
    return files.copy(files.survey())


def test_modes_times_links_and_odd_files_come_back(tmp_path, monkeypatch):
    files, folder = StoreFiles(tmp_path, "s-ab-1"), tmp_path / "s-ab-1"
    (folder / "inner").mkdir(parents=True)
    monkeypatch.chdir(folder)
    Path("data").write_bytes(b"text")
    Path("data").chmod(0o400)
    os.utime("data", (5, 5))
    Path("inner/twin").hardlink_to("data")
    Path("lock").symlink_to("host:1234")
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    Path("inner").chmod(0o500)
    image = copied(files)
    remove_folder(folder)
    (folder / "later").mkdir(parents=True)

    files.restore(image)
    assert copied(files).items == image.items
    assert (folder / "data").samefile(folder / "inner/twin")
    assert (folder / "data").stat().st_mtime == 5
    assert stat.S_ISSOCK((folder / "socket").stat().st_mode)


def test_other_stores_are_left_alone_and_a_shared_file_is_noticed(tmp_path):
    other, shared = tmp_path / "s-ab-12.json", tmp_path / "index"
    other.write_text("old")
    shared.write_text("old")
    files = StoreFiles(tmp_path, "s-ab-1")
    (tmp_path / "s-ab-1.json").write_text("own")
    image = copied(files)
    other.write_text("new")
    assert not files.changes_shared_files(image)
    shared.write_text("new")
    assert files.changes_shared_files(image)
    files.restore(image)
    assert (other.read_text(), shared.read_text()) == ("new", "old")
    assert files.named_for_the_store() == [tmp_path / "s-ab-1.json"]


def test_limits_fall_at_the_start_middle_and_end_of_what_is_written(tmp_path):
    files, images = StoreFiles(tmp_path, "s-ab-1"), []
    for text in ("a" * 100, "a" * 100 + "b" * 20):
        (tmp_path / "log").write_text(text)
        images.append(copied(files))
    assert limits_within(images) == [0, 100, 110, 119]

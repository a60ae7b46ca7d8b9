import tempfile

from dsh_adapters.process import folders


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

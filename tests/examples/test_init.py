import pytest

from dsh_conformance.cli import main
from dsh_conformance.cli.init import FILES
from tests.node.wire import EXAMPLES


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", FILES)
def test_it_copies_the_examples_into_the_current_folder(kind, tmp_path):
    assert main(["init", kind]) == 0
    assert contents(tmp_path) == {name.split("/")[-1]: (EXAMPLES / name).read_bytes() for name in FILES[kind]}


def test_a_path_can_name_the_main_file(tmp_path, capsys):
    assert main(["init", "node", "src/mine.mjs"]) == 0
    assert set(contents(tmp_path / "src")) == {"mine.mjs", "provider.d.ts"}
    assert "pytest --impl=node:src/mine.mjs" in capsys.readouterr().out


def test_nothing_is_written_if_any_file_exists(tmp_path, capsys):
    (tmp_path / "provider.py").write_text("mine")
    assert main(["init", "stdio"]) == 2
    assert "provider.py" in capsys.readouterr().err
    assert contents(tmp_path) == {"provider.py": b"mine"}


def test_a_companion_from_an_earlier_init_is_no_obstacle(tmp_path):
    assert [main(["init", "node", name]) for name in ("one.mjs", "two.mjs", "two.mjs")] == [0, 0, 2]
    assert set(contents(tmp_path)) == {"one.mjs", "two.mjs", "provider.d.ts"}


def test_a_dangling_link_counts_as_a_file(tmp_path):
    (tmp_path / "provider.py").symlink_to("elsewhere")
    assert main(["init", "stdio"]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["provider.py"]


@pytest.mark.parametrize(
    ("kind", "path"), [("node", "store.py"), ("node", "store.js"), ("http", "provider.py")]
)
def test_a_main_file_that_could_not_work_is_refused(kind, path, tmp_path, capsys):
    assert main(["init", kind, path]) == 2
    assert path in capsys.readouterr().err
    assert contents(tmp_path) == {}

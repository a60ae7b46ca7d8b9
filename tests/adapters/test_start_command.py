import socket

import pytest

from dsh_adapters.base import AdapterError, Settings
from dsh_adapters.transports.start_command import started
from tests.adapters import kit
from tests.adapters.bad_server import bad_server
from tests.adapters.kit import HELLO, HERE, ask, breakdown, connected


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(("store", "timeout"), [("aborts", kit.PATIENT), ("holds_the_gil", kit.SHORT)])
def test_the_server_is_started_again_after_a_crash_or_a_hang_and_stopped_at_the_end(store, timeout, port):
    url = f"http://127.0.0.1:{port}/"
    command = kit.serve_command(f"python:{HERE / 'bad_stores.py'}:{store}", "--http", port)
    settings = {"start_command": command, "timeout": 1.5}
    with started(url, Settings(**settings)), connected(url, **settings) as adapter:
        error = breakdown(adapter, timeout)
        assert error.party == "store"
        assert url in error.stderr
        kit.assert_works_after_restart(adapter)
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize(
    ("script", "timeout", "words"),
    [
        ("print('bad key hunter2')", 10, r"exited with status 0 before anything(.|\n)*bad key \*\*\*$"),
        ("import time; time.sleep(60)", 0.1, r"no server answering after 0\.3 s: cannot connect"),
    ],
)
def test_a_command_that_serves_nothing_is_explained(script, timeout, words, port):
    command = kit.python_command("-Sc", script)
    settings = {"timeout": timeout, "headers": {"X-Key": "hunter2"}, "start_command": command}
    with pytest.raises(AdapterError, match=words), kit.masked(f"http://127.0.0.1:{port}/", **settings):
        pass


def test_a_server_that_is_already_there_is_not_mistaken_for_ours():
    settings = Settings(start_command=kit.python_command("-c", "pass"))
    with bad_server("500") as (url, _):
        with pytest.raises(AdapterError, match="already answers"), started(url, settings):
            pass
        with started(url, Settings()), connected(url) as adapter:
            assert "hello" in ask(adapter, HELLO)


def test_a_start_command_needs_a_url():
    with pytest.raises(AdapterError, match="http://"), started("cmd:x", Settings(start_command="x")):
        pass

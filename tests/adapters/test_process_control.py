"""Freezing a store's processes, stopping them at each change to a file, and limiting their files."""

import sys
from contextlib import closing

import pytest

from dsh_adapters.base import AdapterError, Settings
from dsh_adapters.transports.in_process import InProcessAdapter
from dsh_adapters.transports.pipe import PipeAdapter
from dsh_conformance.reference import make_provider

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can do this")
HELLO = {"id": 1, "hello": {"wire": 1}}

# For each request, a second thread of a process in another session saves a file in place three times.
WRITER = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor
if os.fork():
    os.wait()
    sys.exit()
os.setsid()

def save():
    for text in (b"a", b"bb", b"ccc"):
        with open(os.environ["DSH_CONFORMANCE_DIR"] + "/file", "wb", buffering=0) as file:
            file.write(text)

pool = ThreadPoolExecutor(1)
for line in sys.stdin:
    pool.submit(save).result()
    print(json.dumps({"id": 1, "replies": []}), flush=True)
"""


@pytest.fixture
def writer():
    with closing(PipeAdapter([sys.executable, "-S", "-c", WRITER])) as adapter:
        save(adapter)
        yield adapter


def save(adapter):
    adapter.send({"id": 1, "stores": []}, 30)
    adapter.receive()
    return (adapter.folder / "file").read_bytes()


@on_linux
def test_every_state_of_a_file_is_seen(writer):
    control, states = writer.control(), [b"ccc"]
    with control.frozen():
        control.stop_at_changes([writer.folder])
    writer.send({"id": 1, "stores": []}, 30)
    while not control.has_answered():
        control.wait_for_stop(1)
        with control.frozen() as is_frozen:
            if is_frozen and (state := (writer.folder / "file").read_bytes()) != states[-1]:
                states.append(state)
    with control.frozen():
        control.stop_at_changes([])
    writer.receive()
    assert states[1:] == [b"", b"a", b"", b"bb", b"", b"ccc"]
    assert save(writer) == b"ccc"


@on_linux
def test_a_limit_cuts_a_write_until_it_is_lifted(writer):
    writer.control().limit_file_size(2)
    assert save(writer) == b"cc"
    writer.control().limit_file_size(None)
    assert save(writer) == b"ccc"


def test_a_factory_is_loaded_in_a_child_by_its_name():
    adapter = InProcessAdapter(make_provider, Settings())
    with closing(adapter), closing(adapter.in_child_process()) as child:
        child.send(HELLO, 30)
        assert child.can_kill
        assert child.receive()["hello"]["name"] == "reference"


def test_a_closure_cannot_be_loaded_in_a_child():
    adapter = InProcessAdapter(lambda options: make_provider(options), Settings())
    with closing(adapter), pytest.raises(AdapterError, match="top of an importable module"):
        adapter.in_child_process()

"""The wire's calls, as the Python harness carries them out."""

import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from dsh_adapters.base import Breakdown, Settings
from dsh_adapters.transports.in_process import InProcessAdapter
from dsh_conformance.reference.provider import Provider
from tests.adapters import kit
from tests.adapters.kit import CLOSE, DESTROY, HELLO, LIST, OPEN, WRITE, add, ask, message, run

BLOCK = 4096
BUDGETS = {track: {"userGlobal": 1, "workspace": 2} for track in ("user", "agent")}

FACILITIES = ["damage", "restart", "together", "objects"]


def adapter_for(factory):
    return closing(InProcessAdapter(factory, Settings()))


def having(**members):
    return adapter_for(lambda _: SimpleNamespace(**members))


def echo(*arguments):
    return arguments


@pytest.mark.parametrize(
    ("members", "claims"),
    [
        ({}, ["core", "interleaving"]),
        ({"validate": echo}, ["validator"]),
        ({"validate": echo, "listEntries": echo}, ["core", "interleaving", "validator"]),
        ({"import_envelope": echo, "decide": echo}, ["core", "interleaving", "envelope", "proposals"]),
        ({"formats": SimpleNamespace(list=echo)}, ["core", "interleaving", "formats"]),
        ({"formats": ["json"], "list": echo}, ["core", "interleaving"]),
    ],
)
def test_methods_claim_capabilities(members, claims):
    with having(name="mine", version=3, **members) as adapter:
        hello = ask(adapter, HELLO)["hello"]
    assert hello == {
        "wire": 1,
        "name": "mine",
        "version": "",
        "capabilities": [*claims, *FACILITIES],
        "infer": True,
    }


@pytest.mark.parametrize(
    ("members", "claims"),
    [
        ({"capabilities": [], "add": echo, "decide": echo}, ["core"]),
        ({"capabilities": ("persistence", "core"), "add": echo}, ["core", "persistence"]),
        ({"capabilities": ["validator"], "validate": echo}, ["validator"]),
    ],
)
def test_declared_capabilities_replace_inference(members, claims):
    with having(**members) as adapter:
        hello = ask(adapter, HELLO)["hello"]
    assert (hello["capabilities"], hello.get("infer")) == ([*claims, *FACILITIES], None)


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("persistence", "must be a list of names, and is of type str"),
        (["persistance"], "lists 'persistance', which is not one of interleaving, concurrency"),
        ([[]], r"lists \[\], which"),
    ],
)
def test_a_bad_declaration_is_explained(declared, words):
    with having(capabilities=declared) as adapter, pytest.raises(Breakdown, match=words) as caught:
        ask(adapter, HELLO)
    assert caught.value.party == "harness"


@pytest.mark.parametrize(("factory", "words"), [(lambda _: 1 / 0, "ZeroDivision"), (lambda _: None, "None")])
def test_a_factory_that_fails_is_a_fault_at_hello_and_an_error_at_open(factory, words):
    with adapter_for(factory) as adapter:
        with pytest.raises(Breakdown, match=f"the factory failed.*{words}"):
            ask(adapter, HELLO)
        opened, listed = run(adapter, OPEN, LIST)
    assert words in opened["error"]["message"]
    assert listed == {"skipped": True}


@pytest.mark.parametrize(
    "sent",
    [
        [],
        {"hello": {"wire": 1}},
        {"id": 1, "hello": {"wire": 2}},
        {"id": 1, "stores": [None]},
        *[message(OPEN, store=name) for name in ("", "..", "a/b", "A", "a\n", "a" * 65)],
        message({"op": "__init__"}),
        message({"op": "open", "handle": 2}),
        message({"op": "sleep", "ms": 10**9}),
        message({"op": "damage", "from": 0}),
        message({"op": "formats.dispose"}),
        message(OPEN, add("a", gate={"during": [{"op": []}]})),
    ],
)
def test_a_malformed_request_is_a_fault_before_anything_runs(sent):
    made = []
    with adapter_for(made.append) as adapter, pytest.raises(Breakdown, match="could not handle"):
        ask(adapter, sent)
    assert made == []


def test_absent_arguments_stay_absent():
    calls = [
        {"op": "add"},
        {"op": "query"},
        {"op": "query", "input": None},
        {"op": "query", "options": {}},
        {"op": "auditList", "limit": 3},
        {"op": "decide", "proposal": "p", "decision": "approved"},
    ]
    with having(add=echo, query=echo, auditList=echo, decide=echo) as adapter:
        replies = run(adapter, OPEN, *calls, LIST)
    results = [reply["result"] for reply in replies[1:-1]]
    assert results == [[None, None], [], [None], [None, {}], [3], ["p", "approved"]]
    assert "no method list_entries" in replies[-1]["error"]["message"]


def test_neither_side_can_change_the_other_s_objects():
    kept = []

    def greedy_add(input, write):
        kept.append(input.pop("text"))
        write.clear()
        return kept

    call = add("a")
    with having(add=greedy_add) as adapter:
        assert run(adapter, OPEN, call, call)[1:] == [{"result": ["a"]}, {"result": ["a", "a"]}]
    assert call["write"] == {"agent": {"session": {"id": "s1"}}}


def test_the_factory_gets_what_open_gives():
    given = []
    with adapter_for(lambda options: given.append(options) or object()) as adapter:
        run(adapter, {"op": "open", "gate": False}, {"op": "open", "handle": 1, "budgets": BUDGETS})
    assert [sorted(options) for options in given] == [
        ["dbPath", "name"],
        ["budgets", "dbPath", "gate", "name"],
    ]
    assert given[0]["dbPath"] == given[1]["dbPath"]
    assert Path(given[0]["dbPath"]).parts[-2:] == ("s", "memory.db")


def test_a_store_lives_until_it_is_destroyed():
    with adapter_for(Provider) as adapter:
        closed = run(adapter, OPEN, add("a"), CLOSE, CLOSE)[2:]
        assert closed == [
            {"result": {"capabilities": ["persistence"]}},
            {"skipped": True},
        ]
        assert len(run(adapter, OPEN, LIST)[1]["result"]) == 1
        assert run(adapter, DESTROY, DESTROY, OPEN, LIST) == [{"result": None}] * 3 + [{"result": []}]


def test_close_claims_nothing_without_files_and_may_fail():
    with having() as adapter:
        assert run(adapter, OPEN, CLOSE)[1] == {"result": None}
    with having(close=lambda: 1 / 0) as adapter:
        replies = run(adapter, OPEN, CLOSE, CLOSE, OPEN, DESTROY)
    assert [next(iter(reply)) for reply in replies] == ["result", "error", "skipped", "result", "result"]


def test_close_claims_nothing_for_a_provider_that_declares():
    def factory(options):
        Path(options["dbPath"]).write_text("data")
        return SimpleNamespace(capabilities=[])

    with adapter_for(factory) as adapter:
        assert run(adapter, OPEN, CLOSE)[1] == {"result": None}


def test_converters_become_functions_and_are_disposed_of():
    registered, disposed = {}, []
    formats = SimpleNamespace(
        register=lambda converter: registered.update(converter) or (lambda: disposed.append(1)),
        adapt=lambda _, payload: registered["adapt"](payload),
        export=lambda _, entries: registered["export"](entries),
    )
    with having(formats=formats) as adapter:
        replies = run(
            adapter,
            OPEN,
            {"op": "formats.register", "key": "k", "converter": {"adapt": "throw", "export": "echo"}},
            {"op": "formats.adapt", "format": "f", "input": 1},
            {"op": "formats.export", "format": "f", "input": [1]},
            {"op": "formats.dispose", "key": "k"},
            {"op": "formats.dispose", "key": "other"},
            DESTROY,
        )
    assert "error" in replies[2]
    assert replies[3:6] == [{"result": {"entries": [1]}}, {"result": None}, {"skipped": True}]
    assert len(disposed) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="makes symbolic links")
def test_damage_and_destroy_keep_to_the_store_s_own_folder(tmp_path):
    (tmp_path / "precious").write_bytes(bytes(4 * BLOCK))
    folders = []

    def factory(options):
        folder = Path(options["dbPath"]).parent
        (folder / "inner").mkdir()
        (folder / "inner" / "large").write_bytes(bytes(4 * BLOCK))
        (folder / "inner").chmod(0o500)
        (folder / "small").write_bytes(b"tiny")
        (folder / "file-link").symlink_to(tmp_path / "precious")
        (folder / "folder-link").symlink_to(tmp_path)
        folders.append(folder)
        return object()

    with adapter_for(factory) as adapter:
        run(adapter, OPEN, CLOSE, {"op": "damage", "from": 0, "to": 0.1})
        large, small = folders[0] / "inner" / "large", folders[0] / "small"
        assert [byte != 0 for byte in large.read_bytes()[::BLOCK]] == [False, True, False, False]
        assert small.read_bytes() == b"tiny"
        run(adapter, {"op": "damage", "from": 0, "to": 1})
        assert (len(small.read_bytes()), len(large.read_bytes().replace(b"\0", b""))) == (512, 4 * BLOCK)
        run(adapter, DESTROY)
        assert not folders[0].exists()
    assert (tmp_path / "precious").read_bytes() == bytes(4 * BLOCK)


def test_every_transport_gives_the_same_replies(tmp_path):
    (tmp_path / "odd_store.py").write_text(
        "import decimal\n"
        "class Store:\n"
        "    def __init__(self, options): self.gate = options['gate']\n"
        "    def add(self, input, write): return (input, self.gate({'text': b''}, write), float('nan'))\n"
        "    def list_entries(self): return [1.0, 2**70, '\\ud800\\u2028\\0', decimal.Decimal(1)]\n"
    )
    calls = [OPEN, add("中😀", gate={"outcome": [1], "during": [LIST]}), {"op": "seed", "write": WRITE}]
    seen = set()
    for transport in ("python", "cmd", "http"):
        with (
            kit.spec_through(transport, f"python:{tmp_path / 'odd_store.py'}:Store") as spec,
            kit.connected(spec) as adapter,
        ):
            seen.add(ascii([ask(adapter, HELLO), run(adapter, *calls)]))
    assert len(seen) == 1
    assert "'$unrepresentable': 'Decimal'" in seen.pop()

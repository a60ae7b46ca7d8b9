"""No secret reaches a message or a report, and masking changes no verdict."""

import json
import shlex
import socket
from collections import OrderedDict
from datetime import date
from types import SimpleNamespace
from zlib import crc32

import pytest

from dsh_adapters.base import Adapter, AdapterError, Breakdown
from dsh_conformance import api
from dsh_conformance.reference import make_provider
from dsh_conformance.reference.provider import Provider
from dsh_conformance.target import describe
from tests.adapters import kit
from tests.adapters.kit import HELLO, LIST, OPEN, add, ask, masked, run

SECRET = "zq7Xw.9kV/4jR2mN"


def assert_masked(text, secret=SECRET):
    assert "***" in text
    assert not [part for at in range(len(secret) - 3) if (part := secret[at : at + 4]) in text]


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("cmd:env API_KEY=abcdef MODE=x ./h", "cmd:env API_KEY=*** MODE=x ./h"),
        ("cmd:./h --token=ab --password x --port 80", "cmd:./h --token=*** --password *** --port 80"),
        ("cmd:./h --apiKey 'a b' -v", "cmd:./h --apiKey *** -v"),
        ("cmd:env 'PGPASSWORD=a b c' ./h 'x y'", "cmd:env 'PGPASSWORD=***' ./h 'x y'"),
        (r"cmd:./h --secret=a\ b\ c", "cmd:./h --secret=***"),
        ("cmd:./h --secret " + shlex.quote("it's mine"), "cmd:./h --secret ***"),
        ("cmd:docker run --env=DB_PASS=abcdef image", "cmd:docker run --env=DB_PASS=*** image"),
        ("cmd:sh -c './h --token abcdef -v'", "cmd:sh -c './h --token *** -v'"),
        ("cmd:./h -H 'Authorization: Bearer abcdef'", "cmd:./h -H 'Authorization: ***'"),
        ("cmd:./h --token abcdef 'unclosed", "cmd:./h --token *** 'unclosed"),
        (f"cmd:./h -p {SECRET}", "cmd:./h -p ***"),
        ("http://127.0.0.1/?token=abc&key=d", "http://127.0.0.1/?token=***&key=***"),
        *[
            (spec, spec)
            for spec in (
                "cmd:./h --token-file t.txt --no-auth store --auth --keyboard=us --author me",
                "python:secret_store:make_provider",
                "node:/home/user/workspace/key store.mjs",
            )
        ],
    ],
)
def test_the_impl_value_is_published_without_its_secrets(spec, shown, monkeypatch):
    for name, value in {"DB_PASSWORD": SECRET, "TOKEN": "user", "KEY": "workspace"}.items():
        monkeypatch.setenv(name, value)
    assert describe(spec) == shown


@pytest.mark.parametrize(
    ("words", "variables"),
    [
        ([f"--token={SECRET}"], {}),
        (["--password", SECRET], {}),
        ([f"API_KEY={SECRET}"], {}),
        ([f"postgres://me:{SECRET}@db/x"], {}),
        ([], {"GITHUB_TOKEN": SECRET}),
        ([], {"DATABASE_URL": f"postgres://me:{SECRET}@db/x"}),
    ],
)
def test_a_command_that_prints_its_secret_and_exits(words, variables, monkeypatch, tmp_path):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "harness.py").write_text(f"raise SystemExit('refused: {SECRET}')")
    report = api.run(f"cmd:{kit.python_command('-S', tmp_path / 'harness.py', *words)}")
    assert "refused: ***" in report["problems"][0]["stderr"]
    assert_masked(json.dumps(report))


def test_a_start_command_s_secret(tmp_path):
    (tmp_path / "server.py").write_text("import sys; print(sys.argv)")
    command = kit.python_command("-S", tmp_path / "server.py", "--token", SECRET)
    with (
        socket.socket() as reserved,
        pytest.raises(AdapterError, match="Its output ends") as caught,
    ):
        reserved.bind(("127.0.0.1", 0))
        with masked(f"http://127.0.0.1:{reserved.getsockname()[1]}/", start_command=command):
            pass
    assert_masked(str(caught.value))


class Failure(Exception):
    code = "INVALID_INPUT"

    def __init__(self, text):
        super().__init__(text)
        self.details = {"cause": [text]}


def failing(text):
    def fail(*_):
        raise Failure(text)

    return lambda _: SimpleNamespace(list_entries=fail)


@pytest.mark.parametrize(
    "form", ["no route to postgres://me:{}@db/x", "host=db password={} user=me", "https://{}@db"]
)
def test_a_password_that_only_the_store_knows(form):
    password = SECRET.replace("/", "")
    with masked(failing(form.format(password))) as adapter:
        error = run(adapter, OPEN, LIST)[1]["error"]
    assert_masked(json.dumps(error), password)
    assert "db" in error["message"]


@pytest.mark.parametrize("is_known", [True, False])
def test_a_secret_that_the_adapter_cuts_in_two(is_known, monkeypatch):
    password = SECRET.replace("/", "")
    if is_known:
        monkeypatch.setenv("MY_SECRET", password)
    text = password if is_known else f"pg://me:{password}@db"
    for kept in range(len(text) - 10, len(text) - 2, 7):
        # The start of a stray line is quoted, and the end of stderr.
        script = (
            f"import os; os.write(2, b'{text}' + b' ' * {2000 - kept}); print('x' * {200 - kept} + '{text}')"
        )
        with (
            masked(f"cmd:{kit.python_command('-Sc', script)}") as adapter,
            pytest.raises(Breakdown) as caught,
        ):
            ask(adapter, HELLO)
        assert_masked(str(caught.value), password)
        assert_masked(caught.value.stderr, password)


def test_a_secret_in_an_error_or_a_result_that_a_finding_cuts_short(monkeypatch):
    monkeypatch.setenv("SERVICE_KEY", SECRET)

    def factory(options):
        provider = make_provider(options)
        provider.name = f"store {SECRET}"
        provider.query = lambda *_: [SECRET * 50]
        provider.remove = failing(SECRET * 50)(options).list_entries
        return provider

    chosen = ("valid/query/", "valid/remove/")
    report = api.run(
        factory, profile="quick", shrink=False, select=lambda case: case["id"].startswith(chosen)
    )
    assert json.dumps(report["findings"]).count("******") > 1
    assert_masked(json.dumps(report))


class Foreign(Adapter):
    """Another package's adapter, which knows nothing of masking."""

    def __init__(self, act):
        self.act = act

    def send(self, request, timeout): ...
    def restart(self): ...
    def close(self): ...

    def receive(self):
        if isinstance(self.act, Exception):
            raise self.act
        return self.act


@pytest.mark.parametrize(
    "act",
    [
        Breakdown(SECRET, party="store", stderr=SECRET),
        AdapterError(SECRET),
        RuntimeError(SECRET),
        {"id": 2, "replies": [[{"result": OrderedDict({SECRET: [SECRET]})}]]},
    ],
    ids=lambda act: type(act).__name__,
)
def test_another_package_s_adapter(act, monkeypatch):
    monkeypatch.setattr("dsh_conformance.target.connect", lambda *_: Foreign(act))
    with masked("foreign:x", headers={"X-Key": SECRET}) as adapter:
        try:
            said = str(run(adapter, LIST))
        except (Breakdown, AdapterError) as error:
            said = f"{error} {vars(error)}"
    assert_masked(said)


def test_a_secret_that_is_also_a_text_in_the_case_comes_back_whole(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    texts = [f"a {SECRET}", f"b {SECRET} pg://me:pw@db"]
    with masked("reference") as adapter:
        run(adapter, OPEN, *map(add, texts))
        remove = {**add(""), "op": "remove", "input": {**kit.LAYER, "match": SECRET}}
        listed, removed = run(adapter, LIST, remove)
    assert sorted(entry["text"] for entry in listed["result"]) == texts
    assert sorted(removed["error"]["details"]["sample"]) == texts


def test_no_value_of_a_variable_changes_what_is_judged(monkeypatch):
    def outcome():
        report = api.run(
            "reference", profile="quick", select=lambda case: crc32(case["id"].encode()) % 12 == 0
        )
        return report["findings"], report["problems"], report["cases"], report["totals"]

    usual = outcome()
    words = ["user", "true", "workspace", "user-global", "allowed-once", "BUDGET_EXCEEDED", "sessionId"]
    words += ["memory-export-v1", "dsh-memento", "claude-code-memory-md", "consolidate-denied", "add-denied"]
    words += ["dsh-conformance probe", "persistence", "recalled", date.today().isoformat(), "code", "alpha"]
    for number, word in enumerate(words):
        monkeypatch.setenv(f"TOKEN_{number}", word)
    assert outcome() == usual
    assert usual[:2] == ([], [])


def test_a_password_in_the_error_of_a_call_among_others():
    class Store(Provider):
        capabilities = ("concurrency",)

        def replace(self, given, write):
            raise ConnectionError("lost postgres://app:hunter2-x@db/memories")

    report = api.run(Store, profile="quick", shrink=False, select=lambda case: "two-replaces" in case["id"])
    assert "postgres://***@db" in str(report["findings"])
    assert "hunter2" not in str(report)

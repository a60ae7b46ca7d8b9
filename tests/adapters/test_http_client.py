import json
import socket
import ssl
import sys
from base64 import b64encode

import pytest
import trustme

from dsh_adapters.base import AdapterError, Breakdown
from dsh_adapters.wire import encode
from tests.adapters import kit
from tests.adapters.bad_harness import SPOILED
from tests.adapters.bad_server import bad_server
from tests.adapters.kit import HELLO, OPEN, PATIENT, TRIGGER, add, ask, breakdown, connected, message, run

TOKEN = "tok/3f9c1d7e5b"


@pytest.mark.parametrize("mode", SPOILED)
def test_a_spoiled_response_blames_the_harness(mode):
    with bad_server(mode) as (url, _), connected(url) as adapter:
        error = breakdown(adapter)
    assert error.party == "harness"
    assert SPOILED[mode][1] in str(error)


@pytest.mark.parametrize(
    ("mode", "party", "timed_out", "words"),
    [
        ("silent", "store", True, "did not answer within 0.3 s"),
        ("drips-headers", "store", True, "did not answer within 0.3 s"),
        ("drips", "harness", True, "did not finish it within 0.3 s"),
        ("drops", "store", False, "dropped the connection"),
        ("cut-short", "harness", False, "broke off"),
        ("500", "harness", False, "status 500: 'Traceback: boom'"),
        ("401", "harness", False, "Credentials go in headers"),
        ("html", "harness", False, "'<html>Sign in</html>'. Is this the URL"),
        ("empty", "harness", False, "it is empty"),
        ("not-http", "harness", False, "is not HTTP"),
        ("redirect", "harness", False, 'a redirect to "/elsewhere"'),
        ("endless-body", "harness", False, "limit of 64 MiB"),
        ("endless-error", "harness", False, "status 500"),
    ],
)
def test_a_bad_answer_is_explained_and_the_request_never_sent_again(mode, party, timed_out, words):
    with bad_server(mode) as (url, seen), connected(url) as adapter:
        error = breakdown(adapter, kit.SHORT if timed_out else PATIENT)
        assert (error.party, error.timed_out) == (party, timed_out)
        assert words in str(error)
        kit.assert_works_after_restart(adapter)
    assert [path for path, _, _ in seen] == ["/"] * 3


def test_requests_go_ahead_in_order_and_stop_at_a_failure():
    with bad_server("drops") as (url, seen), connected(url) as adapter:
        for number, call in enumerate([OPEN, TRIGGER, add("never sent")]):
            adapter.send(message(call, id=number), PATIENT)
        assert kit.eventually(lambda: len(seen) == 2)
        assert adapter.receive()["id"] == 0
        with pytest.raises(Breakdown):
            adapter.receive()
        adapter.restart()
    assert [json.loads(body)["id"] for _, _, body in seen] == [0, 1]


def test_a_port_that_refuses_is_named_without_its_secrets():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{reserved.getsockname()[1]}"
        with connected(f"http://me:hunter2@{place}/?key=k") as adapter, pytest.raises(Breakdown) as caught:
            ask(adapter, HELLO)
    assert str(caught.value).startswith(f"cannot connect to http://{place}/?key=*** (ConnectionRefusedError")


def _everything(handler):
    return f"{handler.path} {handler.headers['Authorization']} {handler.headers['X-Key']}"


def _in_an_error(handler, response):
    response["replies"][0][1] = {"error": {"message": _everything(handler), "details": {"key": TOKEN}}}
    handler.answer(encode(response).replace(b"/", b"\\/"))


@pytest.mark.parametrize(
    "echo",
    [
        lambda handler, _: handler.answer(_everything(handler).encode(), 403),
        lambda handler, _: handler.answer(b"x" * 190 + TOKEN.encode(), 500),
        lambda handler, _: handler.answer(b"x" * 190 + TOKEN.encode()),
        lambda handler, _: handler.answer(b"", 302, Location=f"/login/{TOKEN}"),
        lambda handler, _: handler.answer(encode({"fault": _everything(handler), "stderr": TOKEN})),
        lambda handler, _: handler.wfile.write(_everything(handler).encode() + b"\r\n"),
        _in_an_error,
    ],
)
def test_secrets_that_a_server_echoes_reach_no_message(echo):
    basic = b64encode(b"me:hunter2").decode()
    with bad_server(echo) as (url, seen):
        private_url = url.replace("//", "//me:hunter2@") + "?key=query%20secret"
        with kit.masked(private_url, headers={"X-Key": f"Bearer {TOKEN}"}) as adapter:
            try:
                said = str(run(adapter, OPEN, TRIGGER))
            except Breakdown as error:
                said = f"{error} {error.stderr}"
    assert (seen[0][1]["Authorization"], seen[0][1]["X-Key"]) == (f"Basic {basic}", f"Bearer {TOKEN}")
    assert "***" in said
    assert not [secret for secret in ("3f9c", "hunter2", basic, "secret") if secret in said]


def test_a_header_that_is_an_ordinary_word_does_not_change_replies():
    headers = {"X-Scope": "user-global", "X-Mode": "text"}
    with bad_server("500") as (url, _), kit.masked(url, headers=headers) as adapter:
        entry = run(adapter, OPEN, add("some text"))[1]["result"]["entry"]
    assert (entry["scope"], entry["text"]) == ("user-global", "some text")


def test_proxy_variables_and_netrc_do_not_touch_loopback(monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with bad_server("500") as (url, seen), bad_server("500") as (proxy, proxied):
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy)
        monkeypatch.setenv("no_proxy", "")
        for host in ("127.0.0.1", "localhost"):
            with connected(url.replace("127.0.0.1", host), headers={"Authorization": "mine"}) as adapter:
                ask(adapter, HELLO)
    assert [headers["Authorization"] for _, headers, _ in seen] == ["mine", "mine"]
    assert proxied == []


def test_a_private_ca_is_trusted_only_when_given(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with bad_server("500", tls) as (url, _):
        with connected(url, ca_file=tmp_path / "ca.pem") as adapter:
            assert ask(adapter, HELLO)["hello"]["wire"] == 1
        with connected(url) as adapter, pytest.raises(Breakdown, match="Give the file of its CA"):
            ask(adapter, HELLO)
        with pytest.raises(AdapterError, match="cannot read a CA certificate"):
            connected(url, ca_file=tmp_path / "missing.pem")


def test_the_interpreter_s_switch_interval_is_left_alone():
    usual = sys.getswitchinterval()
    with bad_server("500") as (url, _), connected(url):
        assert sys.getswitchinterval() == usual

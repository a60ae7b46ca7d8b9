import json
import threading
from contextlib import closing
from io import BytesIO
from types import SimpleNamespace

import pytest
import requests

from dsh_adapters.base import Breakdown
from dsh_adapters.http_server import WsgiApp
from dsh_conformance.reference import make_provider
from tests.adapters import kit
from tests.adapters.kit import DESTROY, HELLO, LIST, OPEN, TRIGGER, add, connected, message, run, served


def post(request, **environ):
    body = request if isinstance(request, bytes) else json.dumps(request).encode()
    usual = {"REQUEST_METHOD": "POST", "CONTENT_TYPE": "application/json", "CONTENT_LENGTH": str(len(body))}
    statuses = []
    with closing(WsgiApp(make_provider)) as app:
        [answer] = app({**usual, "wsgi.input": BytesIO(body), **environ}, lambda s, _: statuses.append(s))
    return int(statuses[0][:3]), json.loads(answer)


@pytest.mark.parametrize(
    ("body", "environ", "status"),
    [
        (HELLO, {"REQUEST_METHOD": "GET"}, 405),
        (HELLO, {"CONTENT_TYPE": "text/plain"}, 415),
        (HELLO, {"HTTP_ORIGIN": "http://page.example"}, 403),
        (HELLO, {"CONTENT_LENGTH": ""}, 411),
        (HELLO, {"CONTENT_LENGTH": str(16 * 2**20 + 1)}, 413),
        (HELLO, {"HTTP_DSH_TIMEOUT": "nan"}, 400),
        (HELLO, {"HTTP_DSH_TIMEOUT": "soon"}, 400),
        (b"{", {}, 400),
        (b"[" * 1000, {}, 400),
        (b'{"id": 1, "id": 2}', {}, 400),
        (message(OPEN, DESTROY, store="../outside"), {}, 400),
    ],
)
def test_only_well_formed_json_posts_are_taken(body, environ, status):
    answered, response = post(body, **environ)
    assert answered == status
    assert response.keys() == {"id", "fault"}


def test_a_content_type_may_name_its_charset():
    assert post(HELLO, CONTENT_TYPE="Application/JSON; charset=utf-8")[0] == 200


def test_an_abandoned_store_is_dropped(scratch):
    with served(make_provider, idle_seconds=0.3) as url, connected(url) as adapter:
        assert "result" in run(adapter, OPEN, add("left behind"))[1]
        assert kit.eventually(lambda: not any(scratch.glob("*/s")))
        assert run(adapter, LIST) == [{"skipped": True}]


def test_suites_have_their_own_stores_and_do_not_wait_for_each_other(scratch):
    with served(f"{kit.HERE / 'bad_stores.py'}:hangs") as url, connected(url) as one, connected(url) as two:
        run(one, OPEN, add("of one"))
        assert run(two, OPEN, LIST)[1] == {"result": []}
        one.send(message({"op": "open"}, TRIGGER, store="stuck"), 1)
        assert kit.eventually(lambda: any(scratch.glob("*/stuck")))
        assert run(two, add("of two"), timeout=0.4)[0]["result"]["entry"]["text"] == "of two"
        with pytest.raises(Breakdown) as caught:
            one.receive()
        assert "in hangs" in caught.value.stderr
        assert len(run(two, LIST)[0]["result"]) == 1


def test_one_client_after_another_gets_the_same_thread():
    def factory(_):
        return SimpleNamespace(list_entries=threading.get_ident)

    with served(factory) as url, connected(url) as one, connected(url) as two:
        assert run(one, OPEN, LIST, DESTROY) == run(two, OPEN, LIST, DESTROY)


def test_serve_prints_a_loopback_url_and_tidies_up_on_sigterm(scratch):
    with kit.process(kit.serve_command("reference", "--http", "0")) as server:
        url = server.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        with connected(url) as adapter:
            assert "result" in run(adapter, OPEN, add("a"))[1]
        with requests.Session() as session:
            session.trust_env = False
            assert session.post(url, data={"from": "a form"}).status_code == 415
        assert any(scratch.iterdir())
        server.terminate()
        assert server.wait(kit.PATIENT) == 0

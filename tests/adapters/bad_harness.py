"""A stdio harness that misbehaves on every message with a consolidate in it.

--impl="cmd:python tests/adapters/bad_harness.py half-a-line"
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from dsh_adapters.python.harness import Harness
from dsh_adapters.wire import encode
from dsh_conformance.reference import make_provider

TRIGGER = b'"op":"consolidate"'


def _with_first_reply(reply):
    def spoil(response):
        spoiled = {**response, "replies": [["HERE", *response["replies"][0][1:]], *response["replies"][1:]]}
        return encode(spoiled).replace(b'"HERE"', reply, 1)

    return spoil


# name -> (the bytes sent in place of a sound response, what the suite must say of them)
SPOILED = {
    "stray-line": (lambda response: b"Loading model...\n" + encode(response), "'Loading model..."),
    "json-log": (lambda _: b'{"level":"info"}\n', 'has no "id"'),
    "not-utf-8": (_with_first_reply(b'{"result":"caf\xe9"}'), "not UTF-8"),
    "deep": (_with_first_reply(b'{"result":%s}' % (b"[" * 10**5 + b"]" * 10**5)), "200 levels deep"),
    "nan": (_with_first_reply(b'{"result":NaN}'), "NaN is not"),
    "duplicate-key": (_with_first_reply(b'{"result":1,"result":null}'), 'the key "result" twice'),
    "wrong-id": (lambda response: encode({**response, "id": -5}), "has the id -5"),
    "too-few": (
        lambda response: encode({**response, "replies": [replies[1:] for replies in response["replies"]]}),
        "and not of",
    ),
    "wrong-type": (_with_first_reply(b"[]"), ") has [] at reply, and that is not of type"),
    "fault": (lambda response: encode({"id": response["id"], "fault": "unknown op"}), "unknown op"),
}


def _send(data):
    sys.stdout.buffer.write(data)
    sys.stdout.flush()


def _forever(data, pause=0):
    while True:
        _send(data)
        time.sleep(pause)


def _drip(response):
    for byte in encode(response):
        _send(bytes([byte]))
        time.sleep(0.02)


def _half_a_line_then_exit(response):
    _send(encode(response)[:20])
    sys.exit(0)


def _flood_stderr(_):
    while True:
        sys.stderr.write("noise " * 10_000)


def _start_child(**options):
    """It holds our pipes."""
    return subprocess.Popen([sys.executable, "-Sc", "import time; time.sleep(60)"], **options).pid


def _leave_orphans(_):
    print(_start_child(env={}), _start_child(start_new_session=True), file=sys.stderr, flush=True)
    os._exit(0)


def _hang_with_children(_):
    pids = os.getpid(), _start_child(), _start_child(start_new_session=True, env={})
    print(*pids, file=sys.stderr, flush=True)
    time.sleep(60)


def _close_stdout(_):
    os.close(1)
    time.sleep(60)


ACTS = {
    "silent": lambda _: None,
    "half-a-line": lambda response: _send(encode(response)[:20]),
    "half-a-line-then-exit": _half_a_line_then_exit,
    "endless-line": lambda _: _forever(b"x" * 2**20),
    "endless-blank-lines": lambda _: _forever(b"\n" * 2**20),
    "endless-lines": lambda _: _forever(b"log\n" * 2**18),
    "drips": _drip,
    "floods-stderr": _flood_stderr,
    "closes-stdout": _close_stdout,
    "orphans": _leave_orphans,
    "children": _hang_with_children,
    # Sound, for all its oddity.
    "bom-and-crlf": lambda response: _send(b"\r\n\xef\xbb\xbf" + encode(response)[:-1] + b"\r\n\n"),
}


def main(mode):
    harness = Harness(make_provider, Path(os.environ["DSH_CONFORMANCE_DIR"]))
    with os.fdopen(1, "wb", closefd=False) as buffered:
        for line in sys.stdin.buffer:
            response = harness.handle(json.loads(line))
            if mode == "no-flush":
                buffered.write(encode(response))
            elif TRIGGER not in line:
                _send(encode(response))
            elif mode in SPOILED:
                _send(SPOILED[mode][0](response))
            else:
                ACTS[mode](response)


if __name__ == "__main__":
    main(sys.argv[1])

"""python -m benchmarks.speed [--rounds N] [MEASURE ...]

Prints the figures in docs/speed.md. The `memento` measure needs DSH_MEMENTO to name a checkout of
dsh-memento 0.4.4, and `postgres` needs the server that `.ci/with-postgres` starts. Runs on Linux.
"""

import argparse
import json
import os
import shlex
import socket
import sys
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.speed.timing import CLI, PYTEST, once, show, side_by_side
from dsh_adapters.process.folders import make_folder, remove_folder
from dsh_conformance import api
from dsh_conformance.reference import make_provider
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.script import ROOMY
from dsh_fixtures.ledger import CLAUSES

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
EXAMPLES = ROOT / "adapters" / "examples"
WAITING = "python:benchmarks.speed.waiting_stores"
UPSTREAM_CALLS = 104
"""The calls that upstream's 22 cases make, counted by wrapping its provider."""


def memento(rounds):
    if "DSH_MEMENTO" not in os.environ:
        show("dsh-memento", "skipped", "DSH_MEMENTO names no checkout")
        return
    folder = Path(os.environ["DSH_MEMENTO"], "test", "protocol-conformance").resolve()
    impl = f"node:{folder / 'golden.mjs'}"
    with tempfile.NamedTemporaryFile("w", suffix=".json") as recording:
        json.dump(_recorded(impl), recording)
        recording.flush()
        # All keep their stores where the suite does, so that they pay the same for their files.
        stores = make_folder()
        bare_replay = ["node", HERE / "bare_replay.mjs", folder / "golden.mjs", recording.name, stores]
        run = [*PYTEST, f"--impl={impl}"]
        upstream, ours, one_job, bare = side_by_side(
            [
                ["env", f"TMPDIR={stores}", "node", folder / "run.mjs"],
                run,
                [*run, "--impl-jobs=1"],
                bare_replay,
            ],
            rounds,
        )
        remove_folder(stores)
    upstream_rate, bare_seconds = (
        UPSTREAM_CALLS / upstream.seconds,
        bare.seconds - float(bare.output.split()[0]),
    )
    rates = f"{ours.rate:,.0f} and {upstream_rate:,.0f} calls/s"
    show(
        "dsh-memento: calls per second against upstream",
        f"{ours.rate / upstream_rate:.1f}x",
        rates,
    )
    show("dsh-memento: calls", f"{ours.calls:,}")
    _compare("dsh-memento: time against upstream", ours.seconds, upstream.seconds)
    _compare("dsh-memento: gain over one job", one_job.seconds, ours.seconds)
    _compare("dsh-memento: time against the bare provider", ours.seconds, bare_seconds)


def _recorded(impl):
    """The calls of a standard run, without those that a kill cuts off."""
    sent, send = [], Link.send

    def recording(link, stores):
        sent.extend(stores)
        return send(link, stores)

    with mock.patch.object(Link, "send", recording):
        api.run(
            impl,
            jobs=1,
            shrink=False,
            select=lambda case: not case["id"].startswith(("kill/", "crash/", "disk-full/")),
        )
    return sent


def _compare(measure, seconds, base):
    show(measure, f"{seconds / base:.2f}x", f"{seconds:.2f} s and {base:.2f} s")


def _served(delay):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = shlex.join([sys.executable, str(HERE / "delayed_server.py"), str(port), str(delay)])
    return [f"--impl=http://127.0.0.1:{port}", f"--impl-start={command}"]


def adapters(rounds):
    example = EXAMPLES / "store.mjs"
    ways = {
        "reference, in process": ["--impl=reference"],
        "reference, cmd:": [f"--impl=cmd:{shlex.join(CLI)} serve"],
        "reference, HTTP": _served(0),
        "reference, HTTP with 20 ms added": _served(0.02),
        "JavaScript example, node:": [f"--impl=node:{example}"],
    }
    timings = side_by_side([[*PYTEST, *args] for args in ways.values()], rounds)
    for way, timing in zip(ways, timings, strict=True):
        show(
            f"calls per second: {way}",
            f"{timing.rate:,.0f}",
            f"{timing.calls:,} in {timing.seconds:.2f} s",
        )
    inside, piped, near, far, _ = (timing.seconds for timing in timings)
    _compare("cmd: against in process", piped, inside)
    _compare("HTTP against in process", near, inside)
    _compare("HTTP with 20 ms added against none", far, near)


def waiting(rounds):
    _with_and_without_wait("async, in memory", f"{WAITING}:in_memory", rounds)


def other_waits(rounds):
    _with_and_without_wait("async, on SQLite", f"{WAITING}:on_disk", rounds)
    _with_and_without_wait("sync, on SQLite", f"{WAITING}:not_async", rounds)
    _with_and_without_wait("JavaScript", f"node:{HERE / 'waiting_store.mjs'}", rounds)


def _with_and_without_wait(way, impl, rounds):
    runs = [["env", f"WAIT_MS={ms}", f"PYTHONPATH={ROOT}", *PYTEST, f"--impl={impl}"] for ms in (5, 0)]
    slow, quick = side_by_side(runs, rounds)
    assert slow.report["verdict"] == quick.report["verdict"] == "conformant"
    _compare(f"5 ms in every call against none: {way}", slow.seconds, quick.seconds)


def postgres(rounds):
    if "DSH_TEST_POSTGRES" not in os.environ:
        show("PostgreSQL", "skipped", "run this under .ci/with-postgres")
        return
    url = f"MEMORY_DATABASE_URL={os.environ['DSH_TEST_POSTGRES']}"
    run = ["env", url, *PYTEST, f"--impl=python:{EXAMPLES / 'postgres_provider.py'}:make_provider"]
    one, several = side_by_side([[*run, "--impl-jobs=1"], run], rounds)
    assert one.report["cases"] == several.report["cases"]
    _compare("the PostgreSQL example: gain over one job", one.seconds, several.seconds)


def workers(rounds):
    deep = [*PYTEST, "--impl=reference", "--impl-profile=deep", "--impl-sequences=3000"]
    one, two = side_by_side([deep, [*deep, "-n2"]], rounds)
    same = "same results" if one.report["cases"] == two.report["cases"] else "DIFFERENT RESULTS"
    _compare(f"deep, 3,000 sequences: gain from -n 2, {same}", one.seconds, two.seconds)


def scale(rounds):
    sequences = [*PYTEST, "--impl=reference", "-k", "sequence/"]
    few, many = side_by_side([[*sequences, f"--impl-sequences={count}"] for count in (300, 3000)], rounds)
    _compare("3,000 sequences against 300", many.seconds, few.seconds)
    show(
        "3,000 sequences: peak memory",
        f"{many.megabytes:.0f} MB",
        f"{few.megabytes:.0f} MB for 300",
    )


def overhead(rounds):
    plain = [*PYTEST, "-p", "no:hypothesispytest"]
    files = {"test_one.py": "def test_one():\n    assert sum([1, 1]) == 2\n"}
    loaded, blocked = side_by_side([plain, [*plain, "-p", "no:dsh_conformance"]], rounds * 10, files)
    _compare(
        "another project's test, with the plugin against without",
        loaded.seconds,
        blocked.seconds,
    )


def commands(rounds):
    with tempfile.TemporaryDirectory() as name:
        export, audit, failing = _inputs(Path(name))
        jobs = {
            "validate, an export of 1,000 entries": ["validate", export],
            "validate, 100,000 audit rows": ["validate", audit],
            "matrix, 50 reports": ["matrix", *[failing] * 50],
            "report, every clause failed in every case": ["report", failing],
        }
        timings = side_by_side([[*CLI, *words] for words in jobs.values()], rounds)
    for job, timing in zip(jobs, timings, strict=True):
        show(job, f"{timing.seconds:.2f} s")


def _inputs(folder):
    store = make_provider({"dbPath": str(folder / "memory.db"), "budgets": ROOMY})
    items = [
        {"track": "user", "scope": "user-global", "text": f"note {n} 中文", "tags": ["a"]}
        for n in range(1000)
    ]
    store.seed(items, {"agent": {"session": {"id": "s"}}})
    export, audit, failing = (folder / name for name in ("export.json", "audit.jsonl", "report.json"))
    export.write_text(json.dumps(store.export_envelope()))
    audit.write_text("".join(f"{json.dumps(row)}\n" for row in store.audit_list(1000)) * 100)
    store.close()
    report = once([*PYTEST, "--impl=reference"]).report
    finding = {"caseId": "c", "steps": ["add"] * 5, "step": 4, "expected": "e" * 200, "actual": "a" * 200}
    case = {"id": "c", "calls": [{"op": "add", "input": item} for item in items[:5]]}
    report |= {
        "verdict": "nonconformant",
        "clauses": [{**row, "status": "failed"} for row in report["clauses"]],
        "findings": [{**finding, "clause": clause, "case": case} for clause in CLAUSES],
        "cases": [{**row, "violations": list(CLAUSES)} for row in report["cases"]],
    }
    failing.write_text(json.dumps(report))
    return export, audit, failing


MEASURES = {
    measure.__name__: measure
    for measure in (memento, waiting, other_waits, postgres, adapters, workers, scale, overhead, commands)
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"any of {', '.join(MEASURES)}")
arguments = parser.parse_args()
for chosen in arguments.measures or MEASURES:
    MEASURES[chosen](arguments.rounds)

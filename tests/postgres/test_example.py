"""The PostgreSQL example, on the server that DSH_TEST_POSTGRES names. `.ci/with-postgres` starts one."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import pytest

from dsh_conformance.cli import main

SERVER = os.environ.get("DSH_TEST_POSTGRES")
pytestmark = pytest.mark.skipif(not SERVER, reason="DSH_TEST_POSTGRES names no server")
RUN = [sys.executable, "-m", "pytest", "--impl=python:postgres_provider.py:make_provider", "--impl-strict"]
ROWS = "SELECT (SELECT count(*) FROM dsh_memory_entries) + (SELECT count(*) FROM dsh_memory_audit)"


def value_of(url, statement):
    import asyncpg

    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            with suppress(asyncpg.UndefinedTableError):
                return await connection.fetchval(statement)
        finally:
            await connection.close()

    return asyncio.run(fetch())


@pytest.fixture
def database(tmp_path, monkeypatch):
    """The URL of a new database, with the example in the current folder."""
    name = f"dsh_test_{uuid.uuid4().hex}"
    url = urlsplit(SERVER)._replace(path=f"/{name}").geturl()
    monkeypatch.setenv("MEMORY_DATABASE_URL", url)
    monkeypatch.chdir(tmp_path)
    assert main(["init", "postgres"]) == 0
    value_of(SERVER, f"CREATE DATABASE {name}")
    yield url
    value_of(SERVER, f"DROP DATABASE {name} WITH (FORCE)")


def statuses_after(tmp_path, *options):
    ended = subprocess.run([*RUN, *options], capture_output=True, text=True)
    report = json.loads((tmp_path / "conformance-report" / "report.json").read_bytes())
    return ended, report["verdict"], {row["id"]: row["status"] for row in report["clauses"]}


def test_it_is_conformant_through_reopening_races_and_kills_and_leaves_no_row(database, tmp_path):
    ended, verdict, statuses = statuses_after(tmp_path)
    assert (ended.returncode, verdict) == (0, "conformant"), ended.stdout
    assert "passed" in (tmp_path / "conformance-report" / "badge-persistence.svg").read_text()
    for clause in ("store.reopen", "store.two-writers", "store.crash", "concurrency.order"):
        assert statuses[clause] == "passed", clause
    assert statuses["store.corrupt"] == "not-claimed"
    assert value_of(database, ROWS) == 0


def test_an_interrupted_run_leaves_no_row(database):
    # A background job would inherit an ignored SIGINT.
    hears_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*RUN, "-v"], stdout=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=hears_ctrl_c
    ) as run:
        next(line for line in run.stdout if "PASSED" in line)
        while not value_of(database, ROWS):
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGINT)
        run.communicate()
    assert run.returncode == pytest.ExitCode.INTERRUPTED
    assert value_of(database, ROWS) == 0


def test_without_its_lock_it_is_nonconformant(database, tmp_path):
    source = tmp_path / "postgres_provider.py"
    source.write_text(source.read_text().replace("await db.execute(LOCK, self.key)", "pass"))
    _, verdict, statuses = statuses_after(tmp_path, "-k", "race/0-to")
    assert (verdict, statuses["concurrency.order"]) == ("nonconformant", "failed")
    assert value_of(database, ROWS) == 0


def test_with_no_url_it_gives_a_hint_that_masking_leaves_whole(database, monkeypatch):
    monkeypatch.delenv("MEMORY_DATABASE_URL")
    ended = subprocess.run(RUN, capture_output=True, text=True)
    assert ended.returncode != 0
    assert "set MEMORY_DATABASE_URL, as in postgresql://127.0.0.1/DATABASE" in ended.stdout

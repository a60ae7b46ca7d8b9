"""Runs the suite on one mutant, in a forked process of its own."""

import multiprocessing
import resource
from contextlib import closing
from importlib import import_module
from itertools import islice
from tempfile import TemporaryDirectory

from benchmarks.mutation.mutants import PACKAGE
from dsh_adapters.base import Settings
from dsh_conformance.options import Options
from dsh_conformance.runner.needs import needs
from dsh_conformance.session import Session
from dsh_conformance.suite import Part
from dsh_fixtures.ledger import CLAUSES

CALL_SECONDS = 10
FIRST_USE_SECONDS = 10
RUN_SECONDS = 300
MEMORY_BYTES = 4 << 30
CASES_AT_ONCE = 5
# Only cases that need one of these capabilities reach these modules, so the rest are left out to save time.
REACHED_BY = {
    "converters": {"formats"},
    "formats": {"formats"},
    "documents": {"validator", "envelope"},
    "provider": {"versioning", "envelope", "validator", "formats", "proposals"},
}


def try_mutant(mutant, cases):
    """The outcome: its `status`, and the `clause` and `case` that caught the mutant."""
    if not in_child(FIRST_USE_SECONDS, survives_first_use, mutant):
        return {"status": "crashed"}
    return in_child(RUN_SECONDS, judge, mutant, cases) or {"status": "stopped"}


def in_child(seconds, function, mutant, *args):
    """What the function returns, or None if it fails or takes too long."""

    def work():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        mutant.install()
        sender.send(function(mutant, *args))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else None
    except EOFError:
        return None
    finally:
        child.kill()
        child.join()


def survives_first_use(mutant):
    entry = {"track": "user", "scope": "user-global", "text": "first"}
    try:
        make_provider = import_module(PACKAGE).make_provider
        with (
            TemporaryDirectory() as folder,
            closing(make_provider({"dbPath": f"{folder}/memory.db"})) as store,
        ):
            store.add(entry, {"agent": {"session": {"id": "first"}}})
            store.list_entries()
    except Exception:
        return False
    return True


def session_with_store():
    options = Options("standard", settings=Settings(CALL_SECONDS))
    return closing(Session(import_module(PACKAGE).make_provider, options))


def standard_cases():
    """The cases of a standard run, and what each needs. They are made once, and every fork inherits them."""
    with session_with_store() as session:
        session.start()
        session.queue(session.parts)
        return [(case, needs(case)) for part in session.parts for case in part.cases()]


def judge(mutant, cases):
    """A standard run that ends at the first failed MUST."""
    outcome = {"status": "survived"}
    with session_with_store() as session:
        session.start()
        # The cases that kill a store would run in a child process, on code that is not mutated.
        claimed = set(session.claims.capabilities if session.claims else ()) - {"restart"}
        reached_by = REACHED_BY.get(mutant.module, claimed)
        left = iter([case for case, needed in cases if needed <= claimed and needed & reached_by])
        while True:
            for witness in session.tally.to_show():
                clause = witness.clause
                outcome = {"status": CLAUSES[clause].level, "clause": clause, "case": witness.case["id"]}
                if outcome["status"] == "MUST":
                    return outcome
            if session.stopped or session.tally.problems:
                return {"status": "stopped"}
            if not (batch := list(islice(left, CASES_AT_ONCE))):
                return outcome
            part = Part(f"from {batch[0]['id']}", "generated", batch.copy)
            session.record(part, *session.run(part))

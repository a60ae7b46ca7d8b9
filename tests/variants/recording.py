"""Runs a case and records the store's replies, in a form that is the same on every run."""

import json
import random
import re
import time
from itertools import groupby
from unittest import mock

from dsh_conformance.reference.store import Store
from dsh_conformance.runner.single_case import run_case

START_MS = time.time_ns() // 1_000_000
# These members hold wording and file names, which differ without any choice being made.
INCIDENTAL = ("message", "stack", "path")
LOWER_CASE_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
CLOCK_READING = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+")


def record(link, case):
    """The result of the case, and its replies. The store must be in this process.

    The store's clock moves only when the case sleeps. Masking times afterwards would not do, since they
    decide the order of a query's hits.
    """
    replies, now_ms, exchange = [], START_MS, link.exchange

    def recording_exchange(store, calls):
        nonlocal now_ms
        first = len(replies)
        for _, group in groupby(calls, key=lambda call: call["op"] == "sleep"):
            batch = list(group)
            replies.extend(exchange(store, batch))
            now_ms += sum(call["ms"] for call in batch if call["op"] == "sleep")
        return replies[first:]

    # Some variants shuffle.
    random.seed(case["id"])
    with (
        mock.patch.object(link, "exchange", recording_exchange),
        mock.patch.object(Store, "now", lambda store: now_ms),
    ):
        result = run_case(link, case, javascript=False)
    return result, replies


def normalized(replies):
    """The replies as text. Each id becomes a number in order of appearance, and a date keeps its layout."""
    numbers = {}
    kept = json.loads(json.dumps(replies), object_hook=without_incidentals)
    text = json.dumps(kept, sort_keys=True)
    text = LOWER_CASE_UUID.sub(lambda found: f"id-{numbers.setdefault(found[0], len(numbers))}", text)
    return CLOCK_READING.sub(lambda found: re.sub(r"\d", "0", found[0]), text)


def without_incidentals(members):
    return {name: None if name in INCIDENTAL else value for name, value in members.items()}

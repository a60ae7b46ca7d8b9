"""The reference store with faults added, for `--impl=python:`."""

import signal

import psutil

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.provider import Provider
from tests.reports.build import HOSTILE


class KeepsTags(Provider):
    """Breaks replace.clears-tags."""

    def replace(self, given, write):
        if isinstance(given, dict) and given.get("tags") == []:
            given = {name: value for name, value in given.items() if name != "tags"}
        return super().replace(given, write)


class AlsoForgetsSource(KeepsTags):
    """Breaks entry.source too."""

    def add(self, given, write):
        return super().add({**given, "source": "other"} if isinstance(given, dict) else given, write)


class ReturnsNoSource(Provider):
    capabilities = ("core", "concurrency")

    def add(self, given, write):
        result = super().add(given, write)
        return {**result, "entry": {**result["entry"], "source": ""}}


class Hostile(Provider):
    name = version = HOSTILE

    def add(self, given, write):
        return super().add({**given, "text": "<b>x</b> **y** \x1b[2J"}, write)

    def remove(self, given, write):
        raise StoreError(HOSTILE, HOSTILE)

    def list_entries(self):
        return [{**entry, "source": HOSTILE} for entry in super().list_entries()]


class Interrupted(KeepsTags):
    def remove(self, given, write):
        signal.raise_signal(signal.SIGINT)


class Dies(Provider):
    def remove(self, given, write):
        psutil.Process().kill()

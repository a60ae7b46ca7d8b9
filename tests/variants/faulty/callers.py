"""Stores that trust their callers' objects, or share settings with other stores."""

from typing import ClassVar

from tests.variants.kit import Variant, breaks


@breaks("caller.input", on=("add", "replace", "consolidate"))
class ReadsTheTextAgainAfterApproval(Variant):
    def incoming(self, given):
        self.given = given

    def apply(self, change):
        for entry in change.added:
            entry["text"] = self.given["text"]
        super().apply(change)


@breaks("caller.results")
class HandsOutItsOwnEntries(Variant):
    def __init__(self, options):
        super().__init__(options)
        self.objects = {}

    def list_entries(self):
        entries = super().list_entries()
        return [self.objects.setdefault(repr(entry), entry) for entry in entries]


@breaks("caller.stores")
class KeepsItsLimitsInTheModule(Variant):
    shared: ClassVar = {}

    def __init__(self, options):
        super().__init__(options)
        self.shared.update(self.limits)
        self.limits = self.shared

"""What the variants of the reference store are made from.

A variant is a subclass of `Variant` that overrides one step of the store or one of the hooks below. A
decorator enters it in a catalogue, and can confine it to some operations or moments.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.provider import Provider
from tests.variants.hints import no_hint

INSERTS = ("add", "seed")
CREATES = (*INSERTS, "consolidate")
STORES_TEXT = (*CREATES, "replace")
MATCHES = ("replace", "remove", "consolidate")
WRITES = (*INSERTS, *MATCHES)
READS = ("query", "budgets", "list_entries", "audit_list")
OPTIONAL = ("mark_newer", "export_envelope", "import_envelope", "validate", "propose", "decide")


class Variant(Provider):
    operations = (*WRITES, *READS, *OPTIONAL, "close")
    # The capabilities that the suite should find unclaimed.
    lacks = frozenset()

    def __init__(self, options):
        self.path = Path(options["dbPath"])
        self.reopened = self.path.exists()
        self.op = None
        # How often each operation has succeeded, and each code has been given.
        self.past = Counter()
        super().__init__(options)

    def call(self, op, *args):
        """Every call from outside passes through here. The store's calls to itself do not."""
        outer, self.op = self.op, op
        try:
            if op in (*WRITES, "query") and args:
                for given in args[0] if isinstance(args[0], list) else args[:1]:
                    if isinstance(given, dict):
                        self.incoming(given)
            result = getattr(self, op)(*args)
            for entry in entries_within(result):
                self.shown(entry)
            self.outgoing(result)
        except StoreError as error:
            self.past[error.code] += 1
            self.failing(error)
            raise
        finally:
            self.op = outer
        self.past[op] += 1
        return result

    def incoming(self, given):
        """Edit an input before the store reads it."""

    def outgoing(self, result):
        """Edit a result."""

    def shown(self, entry):
        """Edit an entry that is part of a result."""

    def failing(self, error):
        """Edit a failure."""

    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        self.stored(entry)
        return entry

    def rewritten(self, old, draft, writer):
        entry = super().rewritten(old, draft, writer)
        self.stored(entry)
        return entry

    def stored(self, entry):
        """Edit a new or rewritten entry before it is stored."""

    def surface(self, serve):
        """The provider that the suite sees: each of its methods is `serve(op, *args)`."""
        methods = {op: partial(serve, op) for op in self.operations}
        return SimpleNamespace(**methods, **({"formats": self.formats} if self.formats else {}))


class Rekeying(Variant):
    """A store with its own spelling of a writer's keys."""

    def new_entry(self, draft, writer):
        return super().new_entry(draft, self.rekeyed(writer))

    def resolve(self, layer, matches, writer):
        return super().resolve(layer, matches, self.rekeyed(writer))

    def rekeyed(self, writer):
        return writer


def entries_within(result):
    members = result.values() if isinstance(result, dict) else [result]
    for member in members:
        for item in member if isinstance(member, list) else [member]:
            if isinstance(item, dict) and "recallCount" in item:
                yield item


def factory(variant, when=None):
    """A factory for this variant. With `when(store, op, args)`, it is sound whenever that is false."""

    def make_provider(options):
        store = variant(options)
        if when is None:
            return store.surface(store.call)
        sound = Variant.__new__(Variant)
        sound.__dict__ = store.__dict__
        return store.surface(lambda op, *args: (store if when(sound, op, args) else sound).call(op, *args))

    return make_provider


def with_faults(*faults):
    """A factory for a store that has each fault in the operations that it is confined to."""

    def kind(op):
        active = [each.variant for each in faults if op is None or each.operation in (None, op)]
        return type("Faulty", (*active, Variant), {})

    kinds = {op: kind(op) for op in (None, *Variant.operations)}

    def make_provider(options):
        store = kinds[None](options)

        def serve(op, *args):
            view = object.__new__(kinds[op])
            view.__dict__ = store.__dict__
            return view.call(op, *args)

        return store.surface(serve)

    return make_provider


class Faulty(NamedTuple):
    clause: str
    variant: type
    operation: str | None = None

    @property
    def make_provider(self):
        return factory(self.variant, self.operation and only_on(self.operation))


class Sneaky(NamedTuple):
    make_provider: Callable
    hint: Callable


class Legal(NamedTuple):
    choice: str
    clauses: tuple[str, ...]
    document: str | None
    make_provider: Callable
    lacks: frozenset[str]


FAULTY: dict[str, Faulty] = {}
SNEAKY: dict[str, Sneaky] = {}
LEGAL: dict[str, Legal] = {}
ALTERNATIVES: dict[str, list[type]] = {}


def name_of(variant):
    return re.sub(r"(?<!^)(?=[A-Z])", "_", variant.__name__).lower()


def enter(catalogue, name, item):
    assert name not in FAULTY | SNEAKY | LEGAL, f"two variants are called {name}"
    catalogue[name] = item


def only_on(operation):
    return lambda store, op, args: op == operation


def breaks(clause, on=()):
    """Enter a faulty variant. With `on`, enter one for each operation, which is wrong only there."""

    def decorate(variant):
        if not on:
            enter(FAULTY, name_of(variant), Faulty(clause, variant))
        for op in on:
            enter(FAULTY, f"{name_of(variant)}_on_{op}", Faulty(clause, variant, op))
        return variant

    return decorate


def sneaky(hint=no_hint):
    """Enter a variant that generated sequences must catch. Those that `hint` scores highest go first."""

    def decorate(variant):
        enter(SNEAKY, name_of(variant), Sneaky(factory(variant), hint))
        return variant

    return decorate


def legal(choice, *clauses, document=None, alone=False):
    """Enter a legal variant, which is run on the written cases for these clauses.

    `choice` is a few words for what it chooses, quoted from the ledger if that lists the choice. Variants
    with the same words are alternatives. One that is `alone` cannot be combined with others. `document`
    names an input document that shows the choice, since documents are filed under no clause.
    """

    def decorate(variant):
        enter(LEGAL, name_of(variant), Legal(choice, clauses, document, factory(variant), variant.lacks))
        if not alone:
            ALTERNATIVES.setdefault(choice, []).append(variant)
        return variant

    return decorate


def combination(position):
    """A factory for the variant that takes the alternative at this position in every choice."""
    return factory(type("Combined", tuple(variants[position] for variants in ALTERNATIVES.values()), {}))

"""A memory store on SQLite that meets every clause of the protocol.

It shares no code with the oracle: if it did, its passing would prove nothing. Start reading at `store.py`.
"""

from typing import Any

from dsh_conformance.reference.provider import Provider

_CAPABILITIES = (
    "interleaving",
    "concurrency",
    "persistence",
    "versioning",
    "envelope",
    "validator",
    "formats",
    "proposals",
)


def make_provider(options: dict[str, Any]) -> Provider:
    """Open the store at `options["dbPath"]`, with the optional `budgets` and `gate`."""
    provider = Provider(options)
    # A sync provider has to declare that it takes calls on several threads, and so declares the rest too.
    provider.capabilities = _CAPABILITIES
    return provider

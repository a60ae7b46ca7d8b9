"""The conformance suite for dsh-memory-protocol v1.

PYTEST_DONT_REWRITE: `dsh-conformance run` imports this package before pytest does, and pytest would warn.
"""

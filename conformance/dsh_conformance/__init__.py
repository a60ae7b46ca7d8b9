"""The conformance suite for dsh-memory-protocol v1."""

"""The harness for a Python provider."""

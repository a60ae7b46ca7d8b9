"""Generates cases from a seed: call sequences, kills during writes, and inputs fuzzed from the schema."""

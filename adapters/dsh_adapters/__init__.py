"""The ways in which the suite reaches a store."""

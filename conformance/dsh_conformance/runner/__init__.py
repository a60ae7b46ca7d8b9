"""Takes cases to a store and transcripts to the oracle."""

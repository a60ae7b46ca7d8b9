"""Decides how many cases run at once. A job is one link to the store, with a thread that keeps it busy."""

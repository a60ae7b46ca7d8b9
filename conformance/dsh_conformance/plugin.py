"""Options of the pytest plugin."""

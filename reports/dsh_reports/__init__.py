"""Everything that is drawn from report.json."""

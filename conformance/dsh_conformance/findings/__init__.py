"""From the cases that failed to the findings and causes of a report."""

"""Turns a report into the text of each file: JSON, Markdown, HTML, badges and the matrix."""

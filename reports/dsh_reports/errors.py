class ReportError(Exception):
    """A report or a baseline cannot be used. The message names the file and the cause."""

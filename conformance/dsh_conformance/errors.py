"""The errors that are shown to a user as one message, with no traceback."""

from dsh_adapters.base import AdapterError
from dsh_fixtures.errors import FixtureError
from dsh_reports.errors import ReportError
from dsh_reports.text import printable


class CannotRun(Exception):
    """The job cannot be done as asked. The message names the cause."""


EXPLAINED = (CannotRun, AdapterError, FixtureError, ReportError, OSError)


def explain(error: BaseException) -> str:
    return "\n".join(printable(line) for line in str(error).split("\n"))

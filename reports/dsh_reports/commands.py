"""The commands that reports tell the user to run, in the form that works where the suite was started."""

import json
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from dsh_reports.model import Report
from dsh_reports.shell import command_line
from dsh_reports.text import printable

_DISTRIBUTION, _PROGRAM = "dsh-memory-conformance", "dsh-conformance"


def command(*words: str) -> str:
    """The line for one of our commands, such as `replay`."""
    return printable(command_line([*_launcher(), _PROGRAM, *words]))


def run_command(*options: str) -> str:
    """The line for a run. An environment that uv or pipx made for our command puts no pytest on PATH."""
    is_for_a_tool = any(Path(sys.prefix, name).exists() for name in ("pipx_metadata.json", "uv-receipt.toml"))
    if is_for_a_tool or _launcher():
        return command("run", *options)
    return printable(command_line(["pytest", *options]))


def replay_command(report: Report, *path: str) -> str:
    return command("replay", f"--impl={report['implementation']['impl']}", *path)


def whole_run_command(report: Report) -> str:
    # A quick profile may come from a configuration file, which only the option overrides.
    profile = ["--impl-profile=standard"] if report["run"]["profile"] == "quick" else []
    return run_command(f"--impl={report['implementation']['impl']}", *profile)


def _launcher() -> list[str]:
    """`uvx` and `pipx run` keep their environments in a cache, so our command is not on the user's PATH."""
    prefix = Path(sys.prefix)
    if (prefix / "pipx_metadata.json").exists() and (prefix.parent / "CACHEDIR.TAG").exists():
        return ["pipx", "run", "--spec", _installed_from()]
    if prefix.parent.name.startswith("archive-v") and (prefix.parent.parent / "CACHEDIR.TAG").exists():
        return ["uvx", "--from", _installed_from()]
    return []


def _installed_from() -> str:
    """The requirement that installed the suite. Reports get published, so any token is left out."""
    installed = distribution(_DISTRIBUTION)
    record = installed.read_text("direct_url.json")
    if record is None:
        return f"{_DISTRIBUTION}=={installed.version}"
    origin = json.loads(record)
    url: str = origin["url"]
    if (parts := urlsplit(url)).scheme in ("http", "https"):
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
    if vcs := origin.get("vcs_info"):
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        return f"{vcs['vcs']}+{url}{revision}"
    return url

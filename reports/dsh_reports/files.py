"""Reading a user's file within a limit, and writing one in a single step."""

from __future__ import annotations

import os
from pathlib import Path

from dsh_reports.errors import ReportError


def read_text(path: Path, kind: str, max_megabytes: int) -> str:
    limit = max_megabytes * 2**20
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise ReportError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ReportError(f"the {kind} {path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise ReportError(f"the {kind} {path} is larger than the limit of {max_megabytes} MB")
    return text


def write_text(path: Path, text: str) -> None:
    """Whoever reads the file, and however this process ends, it is the old text or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def as_typed(path: Path) -> Path:
    """Relative to the current folder where it lies within it, so that reports name no machine's paths."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def holds(path: Path, signature: str) -> bool:
    """Whether this is a file with the text by which we know our own output."""
    return path.is_file() and signature.encode() in path.read_bytes()


def refuse_if_foreign(path: Path, signature: str) -> None:
    if path.exists() and not holds(path, signature) and not (path.is_file() and path.stat().st_size == 0):
        raise ReportError(
            f"{path} was not written by this suite, so it is left alone; move it, or write somewhere else"
        )

"""Reading a user's file within a limit, and writing one in a single step."""

import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path
from secrets import token_hex

from dsh_reports.errors import ReportError


def read_text(path: Path, kind: str, max_megabytes: int) -> str:
    limit = max_megabytes * 2**20
    try:
        with path.open(encoding="utf-8-sig") as file:
            # In pieces, because one read would first allocate the whole limit.
            text = "".join(islice(iter(lambda: file.read(2**20), ""), max_megabytes + 1))
    except OSError as error:
        raise ReportError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ReportError(f"the {kind} {path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise ReportError(f"the {kind} {path} is larger than the limit of {max_megabytes} MB")
    return text


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, so that no reader and no crash finds half of it. It keeps its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{token_hex(8)}.tmp")
    draft.touch(exist_ok=False)
    try:
        with draft.open("wb") as file:
            # The mode comes first, so that the text of a private file is never open to others.
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def as_typed(path: Path) -> Path:
    """Relative to the current folder where it lies within it, so that reports name no machine's paths."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path

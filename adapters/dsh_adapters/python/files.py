"""Finds and damages the files in a store's own folder."""

import os
import stat
from collections.abc import Iterator
from math import ceil
from pathlib import Path

_BLOCK = 4096
_SMALLEST_GARBAGE = 512
_GARBAGE = b"\xff\xfe\xc0\xde"


def files_in(folder: Path) -> Iterator[Path]:
    """Every regular file below the folder. Links are not followed, as they may lead to someone's data."""
    if folder.is_symlink() or not folder.is_dir():
        return
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISREG(mode):
            yield path
        elif stat.S_ISDIR(mode):
            yield from files_in(path)


def holds_data(path: Path) -> bool:
    """Whether the path is a file that is not empty, or a folder with such a file."""
    files = [path] if path.is_file() and not path.is_symlink() else files_in(path)
    return any(file.stat().st_size for file in files)


def damage(folder: Path, start: float, end: float) -> int:
    """Overwrite the same fraction of each file with garbage, and return how many files changed."""
    return sum(overwrite(path, start, end, _GARBAGE) for path in files_in(folder))


def overwrite(path: Path, start: float, end: float, filler: bytes) -> bool:
    """From 0 to 1 means the whole file. Any other range is rounded to whole blocks after the first."""
    size = path.stat().st_size
    blocks = size // _BLOCK
    if (start, end) == (0, 1):
        offset, length = 0, max(size, _SMALLEST_GARBAGE)
    elif blocks >= 3:
        first = min(max(int(start * blocks), 1), blocks - 1)
        offset, length = first * _BLOCK, max(ceil(end * blocks) - first, 1) * _BLOCK
    else:
        return False
    new = (filler * ceil(length / len(filler)))[:length]
    with path.open("r+b") as file:
        file.seek(offset)
        old = file.read(length)
        file.seek(offset)
        file.write(new)
    return old != new


def cut_short(path: Path, kept: float) -> bool:
    """Keep this fraction of the file, in whole blocks if it has three or more."""
    size = path.stat().st_size
    unit = _BLOCK if size >= 3 * _BLOCK else 1
    length = int(size * kept) // unit * unit
    os.truncate(path, length)
    return length < size

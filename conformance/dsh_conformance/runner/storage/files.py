"""Copies the files of a store, and puts a copy back in their place."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dsh_adapters.process.folders import remove_folder

MOST_MIB = 32
MOST_FILES = 5000

Survey = dict[Path, os.stat_result]
"""Each folder comes before what it holds."""


class Item(NamedTuple):
    mode: int
    content: bytes
    """Of a symbolic link, its target."""
    same_as: Path | None
    """An earlier hard link to the same file."""


class Image(NamedTuple):
    items: dict[Path, Item]
    survey: Survey

    @property
    def size(self) -> int:
        return sum(len(item.content) for item in self.items.values())


class StoreFiles:
    """The run's whole folder but for the other stores, since a harness lays it out as it likes.

    Make this before the store is first opened.
    """

    def __init__(self, root: Path, store: str) -> None:
        self.root = root
        run, _, number = store.rpartition("-")
        self._another_store = re.compile(rf"{re.escape(run)}-(?!{number}(?!\d))")
        self._shared = {path for path, status in self.survey().items() if not stat.S_ISDIR(status.st_mode)}
        self._store = store

    def survey(self) -> Survey:
        return dict(self._walk(self.root))

    def folders(self, survey: Survey) -> list[Path]:
        return [self.root, *(path for path, status in survey.items() if stat.S_ISDIR(status.st_mode))]

    def named_for_the_store(self) -> list[Path]:
        """The regular files that are surely this store's own."""
        return [
            path
            for path, status in self.survey().items()
            if stat.S_ISREG(status.st_mode) and self._store in str(path.relative_to(self.root))
        ]

    def copy(self, survey: Survey) -> Image | None:
        """None if the files are too large, or cannot be read."""
        if len(survey) > MOST_FILES or sum(status.st_size for status in survey.values()) > MOST_MIB * 2**20:
            return None
        first_links: dict[int, Path] = {}
        items = {}
        try:
            for path, status in survey.items():
                first = first_links.setdefault(status.st_ino, path)
                is_second = status.st_nlink > 1 and first != path and stat.S_ISREG(status.st_mode)
                items[path] = Item(
                    status.st_mode, _content(path, status.st_mode), first if is_second else None
                )
        except OSError:
            return None
        return Image(items, survey)

    def is_still(self, image: Image) -> bool:
        """Whether the files are as they were copied. A process that escaped the freeze may be writing."""
        again = self.copy(self.survey())
        return again is not None and again.items == image.items

    def changes_shared_files(self, image: Image) -> bool:
        """Whether restoring it would touch a file that is older than the store, and so may be in use."""
        return not all(_matches(path, image.items.get(path)) for path in self._shared)

    def restore(self, image: Image) -> None:
        kept = {path for path in self._shared if _matches(path, image.items.get(path))}
        for path, status in self.survey().items():
            if not stat.S_ISDIR(status.st_mode):
                if path not in kept:
                    path.unlink(missing_ok=True)
            elif path not in image.items or not stat.S_ISDIR(image.items[path].mode):
                remove_folder(path)
        for path, item in image.items.items():
            if path not in kept:
                _create(path, item)
        # A store may tell a stale lock by its age. A folder comes last, since filling it changes its time.
        for path, status in reversed(image.survey.items()):
            if path not in kept and not stat.S_ISLNK(status.st_mode):
                path.chmod(stat.S_IMODE(status.st_mode))
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _walk(self, folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
        with suppress(OSError):
            for path in sorted(folder.iterdir()):
                if not self._another_store.search(path.name):
                    yield path, (status := path.lstat())
                    if stat.S_ISDIR(status.st_mode):
                        yield from self._walk(path)


def _content(path: Path, mode: int) -> bytes:
    if stat.S_ISLNK(mode):
        return os.readlink(os.fsencode(path))  # noqa: PTH115 (Path would tidy the target)
    return path.read_bytes() if stat.S_ISREG(mode) else b""


def _matches(path: Path, item: Item | None) -> bool:
    try:
        mode = path.lstat().st_mode
        return item is not None and (mode, _content(path, mode)) == (item.mode, item.content)
    except OSError:
        return item is None


def _create(path: Path, item: Item) -> None:
    if stat.S_ISDIR(item.mode):
        path.mkdir(exist_ok=True)
    elif stat.S_ISLNK(item.mode):
        path.symlink_to(os.fsdecode(item.content))
    elif item.same_as:
        path.hardlink_to(item.same_as)
    elif stat.S_ISREG(item.mode):
        path.write_bytes(item.content)
    elif sys.platform == "linux":
        # A kill leaves a socket or a pipe behind, with nobody at its other end.
        os.mknod(path, item.mode)

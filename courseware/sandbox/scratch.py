"""Inside the kernel: the files in its folder, which every copy of the kernel shares.

Each copy remembers them as they were after its last cell. So a test finds them as they stood at
its own place in the notebook, and what a test writes reaches nothing else.
"""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

ALWAYS_READ = 2**16  # bytes: a small file can change twice within one tick of the clock
MAX_OPEN = 64


class _File(NamedTuple):
    size: int
    changed: int
    data: bytes


class Scratch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._laid_out: dict[str, bytes] = {}
        self._files: dict[str, _File] = {}
        self._folders: set[str] = set()
        self._positions: dict[int, int] = {}  # in open files, which the copies share too

    def lay_out(self, files: dict[str, bytes]) -> None:
        self._laid_out = files
        for name, data in files.items():
            with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                self._write(name, data)
        self.remember()

    def made(self) -> dict[str, bytes]:
        """The files that the notebook wrote, which the next one may read."""
        found = self._files.items()
        return {name: file.data for name, file in found if file.data != self._laid_out.get(name)}

    def remember(self) -> None:
        self._files, self._folders = self._look()
        self._positions = {}
        for descriptor in range(3, MAX_OPEN):
            with contextlib.suppress(OSError):
                self._positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)

    def restore(self) -> None:
        files, folders = self._look()
        for name in files.keys() - self._files.keys():
            os.unlink(self._folder / name)
        for name in sorted(folders - self._folders, reverse=True):
            with contextlib.suppress(OSError):  # it holds a link
                os.rmdir(self._folder / name)
        for name in sorted(self._folders - folders):
            os.mkdir(self._folder / name)
        for name, file in self._files.items():
            if name not in files or files[name].data != file.data:
                self._write(name, file.data)
        for descriptor, position in self._positions.items():
            with contextlib.suppress(OSError):
                os.lseek(descriptor, position, os.SEEK_SET)

    def _look(self) -> tuple[dict[str, _File], set[str]]:
        files, folders = {}, [""]
        for folder in folders:  # which grows
            with contextlib.suppress(OSError), os.scandir(self._folder / folder) as entries:
                for entry in entries:
                    name = os.path.join(folder, entry.name)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(name)
                    elif entry.is_file(follow_symlinks=False):
                        files[name] = self._read(name, entry.stat())
        return files, set(folders[1:])

    def _read(self, name: str, status: os.stat_result) -> _File:
        size, changed, known = status.st_size, status.st_ctime_ns, self._files.get(name)
        if known and size > ALWAYS_READ and (known.size, known.changed) == (size, changed):
            return known
        return _File(size, changed, (self._folder / name).read_bytes())

    def _write(self, name: str, data: bytes) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o755 if data.startswith(b"#!") else 0o644  # it cannot be changed afterwards
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)

"""Read and replace files so that an interruption never leaves half of one."""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".courseware-partial-"


def write(path: Path, data: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        with replacing(path) as file:
            file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write under a hidden name, and then rename. What a kill leaves, the next try writes over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{zlib.crc32(os.fsencode(path.name)):08x}")
    try:
        with open(partial, "wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        write(folder / name, data)


def read_all(folder: Path) -> dict[str, bytes]:
    """Read a folder of the course's own, without caches and hidden files."""
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if not path.is_dir() and not any(p.startswith((".", "__pycache__")) for p in name.parts)
    }


def private_folder(folder: Path) -> None:
    """Make a folder for students' data, which git ignores together with all that is put in it.

    One that already holds other things, such as the course's own, is left as it is.
    """
    if not any(folder.glob("*")):
        write(folder / ".gitignore", b"# Students' data: never to be committed.\n*\n")

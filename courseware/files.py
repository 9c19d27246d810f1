"""Read and replace files so that an interruption never leaves half of one."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".courseware-partial-"


def write(path: Path, data: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        with replacing(path) as file:
            file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """On Linux the file has no name until it is whole, so that even a kill leaves nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep(path.parent)
    partial = path.with_name(f"{PARTIAL}{os.getpid()}-{threading.get_ident()}")
    try:
        nameless = _nameless(path.parent)
        with open(partial if nameless is None else nameless, "wb") as file:
            yield file
            file.flush()
            if nameless is not None:
                # Giving a folder's descriptor, though it goes unused, makes Python follow the link.
                os.link(f"/proc/self/fd/{nameless}", partial, src_dir_fd=nameless)
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


def _nameless(folder: Path) -> int | None:
    with suppress(AttributeError, OSError):  # macOS and network disks have no such files
        os.stat("/proc/self/fd")
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


@lru_cache(maxsize=64)
def _sweep(folder: Path) -> None:
    """Remove the partial files of processes that have ended."""
    for partial in folder.glob(f"{PARTIAL}[0-9]*") if os.name == "posix" else []:
        try:
            os.kill(int(partial.name.removeprefix(PARTIAL).partition("-")[0]), 0)
        except ProcessLookupError:
            partial.unlink(missing_ok=True)
        except (PermissionError, ValueError, OverflowError):
            pass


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

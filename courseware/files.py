"""Read and replace files so that an interruption never leaves half of one."""

import os
from collections.abc import Mapping
from pathlib import Path


def write(path: Path, data: bytes) -> None:
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".courseware-partial-{os.getpid()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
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

"""Write release/NAME/ and solutions/NAME/ again, sparing whatever the lecturer has put there.

The last build's zip file says what that build made, in any version of this package.
"""

import zipfile
from contextlib import suppress
from pathlib import Path

from courseware import files
from courseware.course import Course

OURS = "courseware_solutions"  # in the metadata of the solutions that we make


def last_release(course: Course, name: str) -> dict[str, bytes]:
    with (
        suppress(FileNotFoundError, zipfile.BadZipFile),
        zipfile.ZipFile(course.release / f"{name}.zip") as archive,
    ):
        undated = [e for e in archive.infolist() if e.date_time == zipfile.ZipInfo().date_time]
        return {e.filename.removeprefix(f"{name}/"): archive.read(e) for e in undated}
    return {}


def rewrite(folder: Path, contents: dict[str, bytes], last: dict[str, bytes]) -> list[str]:
    """Return the files that stay although they are no part of it."""
    files.write_all(folder, contents)
    for name in last.keys() - contents.keys():
        if (path := folder / name).is_file() and _is_as_made(name, path.read_bytes(), last):
            path.unlink()
            with suppress(OSError):  # it is not empty
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
    return sorted(files.read_all(folder).keys() - contents.keys())


def in_the_way(folder: Path, contents: dict[str, bytes], last: dict[str, bytes]) -> list[str]:
    """The lecturer's own files among the solutions that have the name of one of ours."""
    present = files.read_all(folder)
    return [
        name
        for name in sorted(contents.keys() & present.keys())
        if present[name] != contents[name] and not _is_as_made(name, present[name], last)
    ]


def _is_as_made(name: str, data: bytes, last: dict[str, bytes]) -> bool:
    if data == last.get(name):
        return True
    if "/" in name or not name.endswith(".ipynb"):
        return not last  # with no zip file to go by, it is taken for an older copy
    # Earlier versions left examined solutions unlabelled, but Jupyter always saves the language.
    return f'"{OURS}"'.encode() in data or b'"language_info"' not in data

"""The students' package, `checks`: the files for a release, and a course's own copy of them."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from courseware import files
from courseware.errors import CourseError

PACKAGE = Path(__file__).parents[2] / "checks"
# The digest and name of each file that `init` has ever copied into a course.
COPIED = dict(
    map(str.split, Path(__file__).with_name("copied_checks.txt").read_text().splitlines())
)
IMPORT = re.compile(r"(?m)^\s*(import +([\w. ]+, *)*|from +)checks\b")
BARRED = re.compile(rb"(?m)^BARRED\b.*")


def for_release(barred: Iterable[str]) -> dict[str, bytes]:
    """The current package, with its rule on libraries made to agree with `barred_packages`."""
    line = f"BARRED: tuple[str, ...] = {tuple(barred)!r}".encode()
    return {name: BARRED.sub(lambda _: line, data) for name, data in _current().items()}


@cache
def _current() -> dict[str, bytes]:
    return {f"checks/{name}": data for name, data in files.read_all(PACKAGE).items()}


def is_the_lecturers(folder: Path) -> bool:
    """Whether the folder has a module of that name which was never ours."""
    modules = [folder / "checks.py", folder / "checks/__init__.py"]
    texts = [path.read_bytes() for path in modules if path.is_file()]
    return bool(texts) and not any(b"def criterion(" in text for text in texts)


def copy_in(folder: Path) -> list[Path]:
    """The files and links in a folder that make up a copy of the package."""
    if is_the_lecturers(folder):
        return []
    package = folder / "checks"
    found = [folder / name for name in set(COPIED.values()) if "/" not in name]
    found += [package] if package.is_symlink() else package.rglob("*.py")
    return sorted(path for path in found if path.is_file() or path.is_symlink())


def require_untouched(folders: Iterable[Path]) -> None:
    """Stop at an edited copy of `checks`, whose changes marking would ignore."""
    copies = {path.resolve() for folder in folders for path in copy_in(folder)}
    if edited := sorted(path for path in copies if path.is_file() and not _is_untouched(path)):
        raise CourseError(
            "`checks` now comes with courseware, but you have edited your course's copy of it:\n  "
            + "\n  ".join(map(str, edited))
            + "\nMove what you added into a module of your own, such as source/helpers.py. Then "
            "delete these files, and build again."
        )


def _is_untouched(path: Path) -> bool:
    data = BARRED.sub(b"", path.read_bytes().replace(b"\r\n", b"\n"))
    is_current = any(data == BARRED.sub(b"", ours) for ours in _current().values())
    return is_current or hashlib.sha256(data).hexdigest()[:32] in COPIED

"""Read untrusted folders and archives into memory, within stated limits."""

import gzip
import hashlib
import io
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from courseware.errors import Unmarkable

MAX_MB = 200  # for one student, unpacked
MAX_FILES = 5000
MAX_NESTING = 3
LITTER = re.compile(
    r"(^|/)(__MACOSX|__pycache__|\.git|\.?venv|\.virtual_documents)/"
    r"|(^|/)(\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)
DAMAGED = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError)
ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"  # how each begins
PACKED = (".zip", ".tar", ".tgz", ".tar.gz", ".ipynb", ".ipynb.gz")
DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".pages", ".npz")
MAX_NAME = 255  # characters on a student's computer, but bytes on Linux
SHORTENED = "…"

Files = dict[str, bytes]
Choice = TypeVar("Choice")


class Allowance:
    """What is left of one student's limits."""

    def __init__(self) -> None:
        self.bytes, self.files = MAX_MB * 2**20, MAX_FILES

    def spend(self, size: int) -> None:
        self.bytes, self.files = self.bytes - size, self.files - 1
        if self.bytes < 0:
            raise Unmarkable(f"It is larger than {MAX_MB} MB when unpacked.")
        if self.files < 0:
            raise Unmarkable(f"It has more than {MAX_FILES} files.")


def read_folder(folder: Path) -> dict[str, bytes]:
    """What `collect` copied out of upload/ is counted apart, or it would be counted twice."""
    found, own = {}, Allowance()
    uploaded = Allowance() if (folder / "receipt.json").is_file() else own
    for parent, folders, names in os.walk(folder):
        prefix = Path(parent).relative_to(folder)
        allowance = uploaded if prefix.parts[:1] == ("upload",) else own
        folders[:] = [name for name in folders if not LITTER.search(f"{name}/")]
        for name in sorted(names + folders):
            path, shown = Path(parent, name), _readable((prefix / name).as_posix())
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode) and not LITTER.search(name):
                _require_plain(shown, stat.S_ISREG(status.st_mode))
                allowance.spend(status.st_size)
                found[shown] = path.read_bytes()
    return found


def search(
    files: Files,
    choose: Callable[[Files], Choice],
    is_enough: Callable[[Choice], bool],
    given: Collection[bytes] = (),
) -> tuple[Choice, list[Files]]:
    """Choose among the files, with each archive opened as a folder of its name.

    An archive inside another may be data, and is opened only while the choice is not enough.
    The course's own `given` data never is. Also return the files as they stood at each depth.
    """
    depths, allowance = [files], Allowance()
    while shut := _archives_among(files, given):
        if len(depths) > 1:
            with suppress(Unmarkable):
                if is_enough(choice := choose(files)):
                    return choice, depths
        if len(depths) > MAX_NESTING:
            raise Unmarkable(f"Its archives are nested more than {MAX_NESTING} deep.")
        files = dict(files)
        for name in shut:
            files |= _opened(name, files.pop(name), allowance)
        depths.append(files)
    return choose(files), depths


def open_zip(file: Path | BinaryIO) -> zipfile.ZipFile:
    """Open a zip file, whose names macOS and `zip` write in UTF-8 without the flag for that."""
    archive = zipfile.ZipFile(file)
    for entry in archive.infolist():
        if not entry.flag_bits & 0x800:
            with suppress(UnicodeError):
                entry.filename = entry.filename.encode("cp437").decode()
    return archive


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, allowance: Allowance) -> bytes:
    _require_plain(entry.filename, stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG))
    allowance.spend(entry.file_size)
    # Python puts no bound on unpacking the other methods.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unmarkable(f"{entry.filename} is encrypted, or compressed in an unusual way.")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except (*DAMAGED, NotImplementedError):
        raise Unmarkable(f"{entry.filename} is damaged.") from None


def safe_name(name: str) -> str:
    parts = name.replace("\\", "/").split("/")
    if ".." in parts or not parts[0] or re.fullmatch("[A-Za-z]:", parts[0]):
        raise Unmarkable(f"The path {name} leads outside its folder.")
    if len(parts) > 30 or max(map(len, parts)) > MAX_NAME:
        raise Unmarkable(f"The path {name[:80]}... is too long.")
    return "/".join(_shortened(part) for part in parts if part not in ("", "."))


def _shortened(name: str) -> str:
    if len(data := name.encode()) <= MAX_NAME:
        return name
    start, end = data[:200].decode(errors="ignore"), data[-20:].decode(errors="ignore")
    return f"{start}{SHORTENED}{hashlib.sha256(data).hexdigest()[:8]}{end}"


def _archives_among(files: Files, given: Collection[bytes]) -> list[str]:
    """The files to unpack. Beside a notebook, one such as model.pt or mine.csv.gz is data."""
    packed = {
        name: name.lower()
        for name, data in files.items()
        if data.startswith((ZIP, GZIP)) or _is_tar(data)
    }
    has_notebook = any(name.lower().endswith(".ipynb") for name in files.keys() - packed.keys())
    return [
        name
        for name, lower in packed.items()
        if (lower.endswith(PACKED) if has_notebook else not lower.endswith(DOCUMENTS))
        and files[name] not in given
    ]


def _opened(name: str, data: bytes, allowance: Allowance) -> Files:
    try:
        entries = list((_zip_files if data.startswith(ZIP) else _tar_files)(data, allowance))
    except (*DAMAGED, NotImplementedError):
        raise Unmarkable(f"The archive {name} is damaged.") from None
    inner: Files = {}
    for path, content in entries:
        if inner.setdefault(f"{name}/{path}", content) != content:
            raise Unmarkable(f"The archive {name} has two different files called {path}.")
    return inner


def _zip_files(data: bytes, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    if data.count(b"PK\x01\x02") > 20 * MAX_FILES:  # even listing them would be slow
        raise Unmarkable(f"It has more than {MAX_FILES} files.")
    with open_zip(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            name = safe_name(entry.filename)
            if not entry.filename.endswith(("/", "\\")) and not LITTER.search(name):
                yield name, read_entry(archive, entry, allowance)


def _tar_files(data: bytes, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    if not _is_tar(data):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(allowance.bytes + 1)
        allowance.spend(len(data))
    if not _is_tar(data):
        yield "unpacked", data
        return
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for member in archive:
            name = safe_name(_readable(member.name))
            allowance.spend(member.size if member.issparse() else 0)
            if not member.isdir() and not LITTER.search(name):
                _require_plain(name, member.isfile())
                yield name, (archive.extractfile(member) or io.BytesIO()).read()


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _require_plain(name: str, is_plain: bool) -> None:
    if not is_plain:
        raise Unmarkable(f"{name} is a link or a special file.")


def _readable(name: str) -> str:
    return name.encode(errors="replace").decode()

"""Read untrusted folders and archives into memory, within stated limits."""

import gzip
import io
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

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


def unpack(files: dict[str, bytes]) -> dict[str, bytes]:
    """Replace each archive by its files, named as if it were a folder."""
    return dict(_unpack(files, Allowance(), 0))


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, allowance: Allowance) -> bytes:
    safe_name(entry.filename)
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
    if len(parts) > 30 or max(len(part.encode()) for part in parts) > 255:
        raise Unmarkable(f"The path {name[:80]}... is too long.")
    return "/".join(part for part in parts if part not in ("", "."))


def _unpack(
    files: dict[str, bytes], allowance: Allowance, depth: int
) -> Iterator[tuple[str, bytes]]:
    for name, data in files.items():
        is_zip, is_gzip = data.startswith(b"PK\x03\x04"), data.startswith(b"\x1f\x8b")
        is_document = name.lower().endswith((".docx", ".xlsx", ".pptx", ".odt", ".pages", ".npz"))
        if is_document or not (is_zip or is_gzip or _is_tar(data)):
            yield name, data
            continue
        if depth == MAX_NESTING:
            raise Unmarkable(f"Its archives are nested more than {MAX_NESTING} deep.")
        try:
            entries = list((_zip_files if is_zip else _tar_files)(data, allowance))
        except (*DAMAGED, NotImplementedError):
            raise Unmarkable(f"The archive {name} is damaged.") from None
        inner: dict[str, bytes] = {}
        for path, content in entries:
            if inner.setdefault(f"{name}/{path}", content) != content:
                raise Unmarkable(f"The archive {name} has two different files called {path}.")
        yield from _unpack(inner, allowance, depth + 1)


def _zip_files(data: bytes, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    if data.count(b"PK\x01\x02") > 20 * MAX_FILES:  # even listing them would be slow
        raise Unmarkable(f"It has more than {MAX_FILES} files.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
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

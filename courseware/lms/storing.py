"""Write one student's part of a download into submitted/, never losing what was there."""

import itertools
import shutil
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path

from courseware import files
from courseware.course import Course
from courseware.errors import Unmarkable
from courseware.lms.downloads import Upload
from courseware.lms.roster import as_in_zip
from courseware.model.coursework import Coursework, digest, digest_files
from courseware.submissions import archives
from courseware.submissions.gathering import gather
from courseware.submissions.submission import (
    DOWNLOADED,
    EARLIER,
    RECEIPT,
    SECRET,
    TIMESTAMP,
    UPLOAD,
    Receipt,
    read_receipt,
)

Entries = list[tuple[zipfile.ZipInfo, Upload]]


class Stored(Enum):
    NEW = "new"
    UNCHANGED = "unchanged"
    UPDATED = f"updated (the earlier files are kept in {EARLIER}/)"
    BESIDE = "kept beside work that was put there by hand"
    ERASED = "left out, as you erased them"
    OF_AN_EARLIER_YEAR = "left out, as from before the last archive"
    SET_ASIDE = "set aside before, for work that was put there by hand"


def store(
    course: Course,
    coursework: Coursework,
    archive: zipfile.ZipFile,
    entries: Entries,
    before_replacing: Callable[[Path], None],
    erased: Collection[str],
) -> Stored:
    """Store one student's uploads, and say what became of them.

    `before_replacing` is told where the student's last upload is about to be moved. `erased` has
    the digests of their uploads that must not come back.
    """
    receipt = receipt_of(entries)
    try:
        uploaded = _read_uploads(archive, entries)
        receipt = replace(receipt, digest=digest_files(uploaded))
    except Unmarkable as problem:
        uploaded, sent = {}, digest([(upload.path, entry.CRC) for entry, upload in entries])
        receipt = replace(receipt, digest=sent, refusal=f"It was refused. {problem}")

    folder = course.submitted / receipt.student / coursework.name
    if receipt.digest in erased and _digest_of(folder) != receipt.digest:  # a team's work stays
        return Stored.ERASED
    downloaded, before = folder.with_name(folder.name + DOWNLOADED), read_receipt(folder)
    if before and as_in_zip(before.name) == as_in_zip(receipt.name):  # as a worksheet spelt it
        receipt = replace(receipt, name=before.name, team=before.team)
    shutil.rmtree(staging_of(folder), ignore_errors=True)
    if _digest_of(downloaded) == receipt.digest:  # and written again below, wherever it now belongs
        shutil.rmtree(downloaded)
    elif downloaded.exists():
        downloaded.rename(unused_place(folder))
    if (last := _digest_of(folder)) == receipt.digest:  # and whatever a person has settled stays
        files.write(folder / RECEIPT, receipt.encode())
        return Stored.UNCHANGED

    contents = {f"{UPLOAD}/{path}": data for path, data in uploaded.items()}
    with suppress(Unmarkable):  # copies under the names that nbgrader looks for
        contents |= gather(uploaded, coursework, course.outlines).copies
    contents[RECEIPT] = receipt.encode()
    if not folder.exists():
        _write(folder, contents).rename(folder)
        return Stored.NEW
    if receipt.digest in map(_digest_of, (folder.parent / EARLIER).glob(f"{downloaded.name}*")):
        return Stored.SET_ASIDE
    if _has_other_work(folder, set(contents.values())):
        (folder.parent / EARLIER).mkdir(exist_ok=True)
        _write(folder, contents).rename(downloaded)
        return Stored.BESIDE
    staging, unused = _write(folder, contents), unused_place(folder)
    if last:
        before_replacing(unused)
    folder.rename(unused)
    staging.rename(folder)
    return Stored.UPDATED


def _read_uploads(archive: zipfile.ZipFile, entries: Entries) -> dict[str, bytes]:
    uploaded: dict[str, bytes] = {}
    allowance = archives.Allowance()
    for entry, upload in entries:
        if upload.path:
            data, path = (
                archives.read_entry(archive, entry, allowance),
                archives.safe_name(upload.path),
            )
            # Names may clash, in letter case alone or as a file and a folder.
            if not path or any(_clash(path, other) for other in uploaded):
                path = f"copy-{len(uploaded)}-{path.rpartition('/')[2][-60:]}"
            uploaded[path] = data
    return uploaded


def _clash(path: str, other: str) -> bool:
    shorter, longer = sorted([f"{path.casefold()}/", f"{other.casefold()}/"], key=len)
    return longer.startswith(shorter)


def receipt_of(entries: Entries) -> Receipt:
    """The receipt for some uploads. It names a notebook if it can, for Canvas's feedback."""
    uploads = [upload for _, upload in entries]
    ranks = [(".ipynb",), (".zip", ".html"), ("",)]
    fits = (u for ends in ranks for u in uploads if u.path and u.path.lower().endswith(ends))
    best, late = next(fits, uploads[0]), any(upload.late for upload in uploads)
    return Receipt(
        best.platform, best.key, best.name, best.prefix, late, "", upload=best.path or ""
    )


def _digest_of(folder: Path) -> str | None:
    """The digest of what was uploaded, from the files if the receipt is damaged."""
    if receipt := read_receipt(folder):
        return receipt.digest
    with suppress(Unmarkable):
        if uploaded := archives.read_folder(folder / UPLOAD):
            return digest_files(uploaded)
    return None


def _has_other_work(folder: Path, downloaded: set[bytes]) -> bool:
    """Whether it holds a file that came neither in its own upload nor in this download."""
    try:
        held = archives.read_folder(folder)
    except Unmarkable:
        return True
    uploaded = {path: data for path, data in held.items() if path.startswith(f"{UPLOAD}/")}
    skipped = {*uploaded, RECEIPT, SECRET, TIMESTAMP}
    others = {data for path, data in held.items() if path not in skipped and path[0] != "."}
    others -= {*downloaded, *uploaded.values()}

    def unexplained(opened: archives.Files) -> set[bytes]:
        return others - set(opened.values())

    with suppress(Unmarkable):
        others, _ = archives.search(uploaded, unexplained, lambda left: not left)
    return bool(others)


def staging_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.unfinished")


def _write(folder: Path, contents: dict[str, bytes]) -> Path:
    try:
        files.write_all(staging := staging_of(folder), contents)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    return staging


def unused_place(folder: Path) -> Path:
    (earlier := folder.parent / EARLIER).mkdir(exist_ok=True)
    paths = (earlier / f"{folder.name}-{n}" for n in itertools.count(1))
    return next(path for path in paths if not path.exists())

"""`courseware collect`: unpack a download into submitted/, accounting for every entry."""

import itertools
import shutil
import zipfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from courseware import files
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError, Unmarkable
from courseware.lms import spreadsheet
from courseware.lms.downloads import Upload, parse_entry
from courseware.model.coursework import Coursework, digest, digest_files
from courseware.submissions import archives
from courseware.submissions.locating import find_notebook
from courseware.submissions.submission import RECEIPT, UPLOAD, Receipt, Submission, read_receipt

MAX_ENTRIES = 200_000
COLLECTED, IGNORED, ATTENTION = "collected", "ignored", "needs attention"

Entries = list[tuple[zipfile.ZipInfo, Upload]]


@dataclass(frozen=True)
class Line:
    entry: str
    student: str
    outcome: str
    reason: str


def collect(course: Course, name: str, download: Path) -> bool:
    """Return whether every entry could be handled."""
    coursework = course.coursework(name)
    try:
        archive = zipfile.ZipFile(download)
    except (FileNotFoundError, IsADirectoryError, zipfile.BadZipFile, UnicodeDecodeError) as error:
        cause = (
            "does not exist" if isinstance(error, FileNotFoundError) else "is not a whole zip file"
        )
        raise CourseError(
            f"{download} {cause}. Give the platform's zip of all submissions."
        ) from None
    with archive:
        students, lines = _sort_entries(archive)
        if not students:
            raise CourseError(f"No file in {download} is named as Moodle or Canvas names them.")
        changes: Counter[str] = Counter()
        for number, (student, entries) in enumerate(students.items(), start=1):
            changes[_store(course, coursework, archive, entries)] += 1
            lines += _account_for(Submission(course, coursework, student), entries)
            if number % 50 == 0:
                say(f"[{number}/{len(students)}]")

    log = course.reports / f"{name}-collected.csv"
    rows = [[spreadsheet.as_text(cell) for cell in vars(line).values()] for line in lines]
    files.write(log, spreadsheet.encode([["Entry", "Student", "Outcome", "Reason"], *rows]))
    attention = {
        f"{x.student or x.entry}: {x.reason}": None for x in lines if x.outcome == ATTENTION
    }
    counts = Counter(line.outcome for line in lines)
    say(f"{plural(len(students), 'submission')}: {_counted(changes)}.")
    say(f"{plural(len(lines), 'file')}: {_counted(counts)}. See {log.relative_to(course.root)}.")
    say("These need attention:", list(attention))
    if attention:
        say(f"\nTo settle one, save the right notebook as submitted/STUDENT/{name}/{name}.ipynb.")
    say(f"Next: run `courseware mark {name}`.")
    return not attention


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


def _sort_entries(archive: zipfile.ZipFile) -> tuple[dict[str, Entries], list[Line]]:
    if len(archive.infolist()) > MAX_ENTRIES:
        raise CourseError(f"The download has more than {MAX_ENTRIES:,} entries.")
    students: dict[str, Entries] = {}
    lines = []
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if name.endswith("/"):
            continue
        upload = parse_entry(name) if len(name) < 2000 else None
        if archives.LITTER.search(name) or (upload and archives.LITTER.search(upload.path or "")):
            lines.append(Line(name, "", IGNORED, "Left by an operating system or a tool."))
        elif upload:
            students.setdefault(upload.student, []).append((entry, upload))
        else:
            lines.append(Line(name, "", ATTENTION, "Its name does not say which student sent it."))
    return students, lines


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


def _store(
    course: Course, coursework: Coursework, archive: zipfile.ZipFile, entries: Entries
) -> str:
    """Write one student's folder, and say whether it is new, updated or unchanged."""
    upload = next((upload for _, upload in entries if upload.path), entries[0][1])
    late = any(upload.late for _, upload in entries)
    receipt = Receipt(upload.platform, upload.key, upload.name, upload.prefix, late, "")
    try:
        uploaded = _read_uploads(archive, entries)
        receipt = replace(receipt, digest=digest_files(uploaded))
    except Unmarkable as problem:
        uploaded, sent = {}, digest([(upload.path, entry.CRC) for entry, upload in entries])
        receipt = replace(receipt, digest=sent, refusal=f"It was refused. {problem}")

    folder = course.submitted / upload.student / coursework.name
    before = read_receipt(folder)
    if before and before.digest == receipt.digest:  # and whatever a person has settled stays
        files.write(folder / RECEIPT, receipt.encode())
        return "unchanged"

    contents = {f"{UPLOAD}/{path}": data for path, data in uploaded.items()}
    try:  # a copy under the name that nbgrader looks for
        courseworks = [course.coursework(name) for name in course.names]
        contents[f"{coursework.name}.ipynb"] = find_notebook(uploaded, coursework, courseworks).data
    except Unmarkable:
        pass
    staging = folder.with_name(".courseware-partial")
    shutil.rmtree(staging, ignore_errors=True)
    files.write_all(staging, {**contents, RECEIPT: receipt.encode()})
    existed = folder.exists()
    if existed:
        earlier = (folder.parent / "earlier" / f"{folder.name}-{n}" for n in itertools.count(1))
        unused = next(path for path in earlier if not path.exists())
        unused.parent.mkdir(exist_ok=True)
        folder.rename(unused)
    staging.rename(folder)
    return "updated (the earlier files are kept in earlier/)" if existed else "new"


def _account_for(submission: Submission, entries: Entries) -> list[Line]:
    label = f"{entries[0][1].name} ({submission.student})"
    try:
        found = submission.find()
    except Unmarkable as problem:
        return [Line(entry.filename, label, ATTENTION, str(problem)) for entry, _ in entries]
    lines = []
    for entry, upload in entries:
        if not upload.path:
            outcome, reason = IGNORED, "Text typed into the platform, not a file."
        elif f"{found.path}/".startswith(f"{upload.path}/"):
            outcome, reason = COLLECTED, f"The notebook is {found.path}."
        else:
            outcome, reason = IGNORED, "Kept, but not the notebook to mark."
        lines.append(Line(entry.filename, label, outcome, reason))
    return lines

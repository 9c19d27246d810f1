"""`courseware collect`: unpack a download into submitted/, accounting for every entry."""

import itertools
import shutil
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from courseware import files
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError, Unmarkable
from courseware.lms.canvas import CANVAS, users_of
from courseware.lms.downloads import CANVAS_NUMBERED, Upload, parse_entry
from courseware.lms.moodle import MOODLE
from courseware.lms.roster import ALIKE, Roster, as_in_zip
from courseware.marks import lateness
from courseware.marks.lateness import late_table
from courseware.marks.lateness.late_table import LATE, Status
from courseware.model.coursework import Coursework, digest, digest_files
from courseware.submissions import archives
from courseware.submissions.gathering import gather
from courseware.submissions.submission import RECEIPT, UPLOAD, Receipt, Submission, read_receipt
from courseware.text import spreadsheet
from courseware.text.spreadsheet import Spreadsheet

MAX_ENTRIES = 200_000
COLLECTED, IGNORED, ATTENTION = "collected", "ignored", "needs attention"

Entries = list[tuple[zipfile.ZipInfo, Upload]]


@dataclass(frozen=True)
class LoggedFile:
    entry: str
    student: str
    outcome: str
    reason: str


def collect(course: Course, name: str, download: Path, worksheet: Path | None = None) -> bool:
    """Return whether every entry could be handled."""
    coursework = course.coursework(name)
    sheet = spreadsheet.read(worksheet, [MOODLE, CANVAS]) if worksheet else None
    moodles = sheet if sheet and sheet.column("Identifier") is not None else None
    late_table.read(course, name)  # so that a damaged table is refused before anything changes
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
        students, lines = _sort_entries(archive, users_of(sheet) if sheet and not moodles else {})
        if not students:
            raise CourseError(
                f"No file in {download} is named as Moodle or Canvas names them, beyond doubt. "
                "For Canvas, give its gradebook as --worksheet."
            )
        if moodles:  # likewise a worksheet for another assignment
            Roster(moodles, {student: _receipt(entries) for student, entries in students.items()})
        changes: Counter[str] = Counter()
        for number, (student, entries) in enumerate(students.items(), start=1):
            changes[_store(course, coursework, archive, entries)] += 1
            lines += _account_for(Submission(course, coursework, student), entries)
            if number % 50 == 0:
                say(f"[{number}/{len(students)}]")

    refused, moved = _note_lateness(course, coursework, moodles)
    log = course.reports / f"{name}-collected.csv"
    rows = [[spreadsheet.as_text(cell) for cell in vars(line).values()] for line in lines]
    files.write(log, spreadsheet.encode([["Entry", "Student", "Outcome", "Reason"], *rows]))
    attention = {
        f"{x.student or x.entry}: {x.reason}": None for x in lines if x.outcome == ATTENTION
    }
    counts = Counter(line.outcome for line in lines)
    say(f"{plural(len(students), 'submission')}: {_counted(changes)}.")
    say(f"{plural(len(lines), 'file')}: {_counted(counts)}. See {log.relative_to(course.root)}.")
    say("Lateness that has changed:", moved)
    say(ALIKE, refused)
    say("These need attention:", list(attention))
    if attention:
        right = f"submitted/STUDENT/{name}/{coursework.notebooks[0]}.ipynb"
        say(f"\nTo settle one, save the right notebook under its own name, such as {right}.")
    if not moodles and lateness.policy_of(course).is_on:
        say("A download does not say how late work was: give Moodle's --worksheet, or fill it in.")
    say(f"Lateness, extensions and waivers go in {late_table.path_of(course, name).name}.")
    say(f"Next: run `courseware mark {name}`.")
    return not (attention or refused)


def _note_lateness(
    course: Course, coursework: Coursework, worksheet: Spreadsheet | None
) -> tuple[list[str], list[str]]:
    """Fill in the table. Return the teams that cannot be told apart, and what changed."""
    name, students = coursework.name, course.students(coursework)
    receipts = {student: read_receipt(course.submitted / student / name) for student in students}
    names = {student: receipt.name if receipt else "" for student, receipt in receipts.items()}
    statuses = {
        student: Status(LATE if receipt.late else "")
        for student, receipt in receipts.items()
        if receipt and receipt.platform != "moodle"
    }
    roster = worksheet and Roster(worksheet, receipts)
    if roster:
        roster.update_receipts(course, name)
        for student, (called, status) in roster.statuses().items():
            names[student], statuses[student] = called or names.get(student, ""), status
    return roster.refused if roster else [], late_table.fill(course, name, names, statuses)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


def _sort_entries(
    archive: zipfile.ZipFile, users: dict[int, str]
) -> tuple[dict[str, Entries], list[LoggedFile]]:
    if len(archive.infolist()) > MAX_ENTRIES:
        raise CourseError(f"The download has more than {MAX_ENTRIES:,} entries.")
    students: dict[str, Entries] = {}
    lines, known = [], set(users.values())
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if name.endswith("/"):
            continue
        upload = parse_entry(name, known) if len(name) < 2000 else None
        if archives.LITTER.search(name) or (upload and archives.LITTER.search(upload.path or "")):
            lines.append(LoggedFile(name, "", IGNORED, "Left by an operating system or a tool."))
        elif upload:
            students.setdefault(upload.student, []).append((entry, upload))
        else:
            hint = " Give Canvas's gradebook as --worksheet." * bool(
                CANVAS_NUMBERED.fullmatch(name)
            )
            lines.append(
                LoggedFile(
                    name, "", ATTENTION, f"Its name does not say which student sent it.{hint}"
                )
            )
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


def _receipt(entries: Entries) -> Receipt:
    """Canvas returns feedback under the name of one upload, so a notebook suits best."""
    uploads = [upload for _, upload in entries]
    ranks = [(".ipynb",), (".zip", ".html"), ("",)]
    fits = (u for ends in ranks for u in uploads if u.path and u.path.lower().endswith(ends))
    best, late = next(fits, uploads[0]), any(upload.late for upload in uploads)
    return Receipt(
        best.platform, best.key, best.name, best.prefix, late, "", upload=best.path or ""
    )


def _store(
    course: Course, coursework: Coursework, archive: zipfile.ZipFile, entries: Entries
) -> str:
    """Write one student's folder, and say whether it is new, updated or unchanged."""
    receipt = _receipt(entries)
    try:
        uploaded = _read_uploads(archive, entries)
        receipt = replace(receipt, digest=digest_files(uploaded))
    except Unmarkable as problem:
        uploaded, sent = {}, digest([(upload.path, entry.CRC) for entry, upload in entries])
        receipt = replace(receipt, digest=sent, refusal=f"It was refused. {problem}")

    folder = course.submitted / entries[0][1].student / coursework.name
    before = read_receipt(folder)
    if before and as_in_zip(before.name) == as_in_zip(receipt.name):  # as a worksheet spelt it
        receipt = replace(receipt, name=before.name, team=before.team, members=before.members)
    staging = folder.with_name(f"{folder.name}.unfinished")
    shutil.rmtree(staging, ignore_errors=True)
    if before and before.digest == receipt.digest:  # and whatever a person has settled stays
        files.write(folder / RECEIPT, receipt.encode())
        return "unchanged"

    contents = {f"{UPLOAD}/{path}": data for path, data in uploaded.items()}
    with suppress(Unmarkable):  # copies under the names that nbgrader looks for
        contents |= gather(uploaded, coursework, course.outlines).copies
    try:
        files.write_all(staging, {**contents, RECEIPT: receipt.encode()})
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    existed = folder.exists()
    if existed:
        earlier = (folder.parent / "earlier" / f"{folder.name}-{n}" for n in itertools.count(1))
        unused = next(path for path in earlier if not path.exists())
        unused.parent.mkdir(exist_ok=True)
        folder.rename(unused)
    staging.rename(folder)
    return "updated (the earlier files are kept in earlier/)" if existed else "new"


def _account_for(submission: Submission, entries: Entries) -> list[LoggedFile]:
    label = f"{entries[0][1].name} ({submission.student})"
    try:
        used = submission.used()
    except Unmarkable as problem:
        return [LoggedFile(entry.filename, label, ATTENTION, str(problem)) for entry, _ in entries]
    lines = []
    for entry, upload in entries:
        if not upload.path:
            outcome, reason = IGNORED, "Text typed into the platform, not a file."
        elif within := [path for path in used if f"{path}/".startswith(f"{upload.path}/")]:
            outcome, reason = COLLECTED, f"Marking uses {', '.join(within[:5])}."
        else:
            outcome, reason = IGNORED, "Kept, but not used in marking."
        lines.append(LoggedFile(entry.filename, label, outcome, reason))
    return lines

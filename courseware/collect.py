"""`courseware collect`: bring the work in a download, or in the exchange, into submitted/."""

import zipfile
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from courseware import files
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError, Unmarkable
from courseware.lms import classes, exchange, filling, storing
from courseware.lms.canvas import users_of
from courseware.lms.downloads import CANVAS_NUMBERED, MOODLE_TEAMLESS, parse_entry
from courseware.lms.roster import ALIKE, Roster, folder_for
from courseware.lms.storing import Entries, Stored
from courseware.marks import people, sittings
from courseware.marks.erased import Erased
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.lateness import late_table
from courseware.marks.lateness.late_table import LATE, Entry, Status
from courseware.marks.lateness.policy import policy_of
from courseware.model.coursework import Coursework
from courseware.submissions import archives
from courseware.submissions.submission import Submission, read_receipt
from courseware.text import spreadsheet
from courseware.text.spreadsheet import Spreadsheet

MAX_ENTRIES = 200_000
COLLECTED, IGNORED, ATTENTION = "collected", "ignored", "needs attention"
RESITS = "These have handed in again since they were exported. Each earlier sitting is kept:"


@dataclass(frozen=True)
class LoggedFile:
    entry: str
    student: str
    outcome: str
    reason: str


class Resits:
    """Ends the sitting of each exported student who has handed in again."""

    def __init__(self, gradebook: Gradebook, coursework: Coursework) -> None:
        self.gradebook, self.coursework = gradebook, coursework
        self.exports = sittings.exports_of(gradebook, coursework.name)
        self.exported = {student for export in self.exports for student in export["students"]}
        self.labels: list[str] = []

    def note(self, student: str, moved_to: Path | None = None) -> None:
        if student in self.exported:
            submission = Submission(self.gradebook.course, self.coursework, student)
            if sittings.end(submission, self.gradebook, self.exports, moved_to):
                self.gradebook.commit()
                receipt = submission.receipt
                self.labels.append(f"{receipt.name} ({student})" if receipt else student)


def collect(
    course: Course,
    name: str,
    download: Path | None = None,
    worksheet: Path | None = None,
    same_class: bool = False,
) -> bool:
    """With no download, collect from nbgrader's exchange. Return whether all could be handled."""
    coursework = course.coursework(name)
    if worksheet and not download:
        raise CourseError("--worksheet goes with the platform's zip of all submissions. Give both.")
    sheet = filling.read_worksheet(worksheet) if worksheet else None
    with course.lock():
        late_table.read(course, name)  # so that a damaged table is refused before anything changes
        if download:
            is_handled = _from_download(course, coursework, download, sheet, same_class)
        else:
            is_handled = _from_exchange(course, coursework)
    say(f"Lateness, extensions, waivers and caps go in {late_table.path_of(course, name).name}.")
    say(f"Next: run `courseware mark {name}`.")
    return is_handled


def _from_exchange(course: Course, coursework: Coursework) -> bool:
    changes, doubts = Counter[str](), []
    with open_gradebook(course) as gradebook, exchange.fetched(course, coursework.name) as folders:
        resits = Resits(gradebook, coursework)
        files.private_folder(course.submitted)
        for folder in folders:
            student = folder.parent.name
            how = exchange.store(gradebook, folder, partial(resits.note, student))
            changes[how.value] += 1
            if how is Stored.BESIDE:
                doubts.append(Submission(course, coursework, student).doubt)
        _note_lateness(course, coursework, None, resits)
    say(f"{plural(len(folders), 'submission')} in the exchange: {_counted(changes) or 'none'}.")
    say(RESITS, resits.labels)
    say("These need attention:", doubts)
    return not doubts


def _from_download(
    course: Course,
    coursework: Coursework,
    download: Path,
    sheet: Spreadsheet | None,
    same_class: bool,
) -> bool:
    name = coursework.name
    moodles = sheet if sheet and sheet.column("Identifier") is not None else None
    with _open(download) as archive, open_gradebook(course) as gradebook:
        users = users_of(sheet) if sheet and not moodles else {}
        students, lines = _sort_entries(archive, users, coursework)
        if not students:
            raise CourseError(
                f"No file in {download} is named as Moodle or Canvas names them, beyond doubt. "
                "For Canvas, give its gradebook as --worksheet."
            )
        receipts = {student: storing.receipt_of(entries) for student, entries in students.items()}
        if moodles:  # likewise a worksheet for another assignment
            Roster(moodles, receipts)
        names = {student: receipt.name for student, receipt in receipts.items()}
        resits = Resits(gradebook, coursework)
        if not same_class:
            listed, before = (
                people.identities(sheet) if sheet else {},
                people.recall(gradebook, name),
            )
            classes.require_same(course, coursework, resits.exported, names, listed, before)
        changes, erased = Counter[str](), Erased(gradebook)
        files.private_folder(course.submitted)
        for number, (student, entries) in enumerate(students.items(), start=1):
            note, gone = partial(resits.note, student), erased.uploads(name, student)
            how = storing.store(course, coursework, archive, entries, note, gone)
            changes[how.value] += 1
            if how is Stored.ERASED:  # nor are their stray files logged
                lines = [line for line in lines if f"_{receipts[student].key}_" not in line.entry]
            else:
                lines += _account_for(Submission(course, coursework, student), entries, how)
            if number % 50 == 0:
                say(f"[{number}/{len(students)}]")
        refused, moved = _note_lateness(course, coursework, moodles, resits)
        if sheet:
            people.remember(gradebook, name, sheet)

    files.private_folder(course.reports)
    log = course.reports / f"{name}-collected.csv"
    rows = [[spreadsheet.as_text(cell) for cell in vars(line).values()] for line in lines]
    files.write(log, spreadsheet.encode([["Entry", "Student", "Outcome", "Reason"], *rows]))
    attention = {
        f"{x.student or x.entry}: {x.reason}": None for x in lines if x.outcome == ATTENTION
    }
    counts = Counter(line.outcome for line in lines)
    say(f"{plural(len(students), 'submission')}: {_counted(changes)}.")
    say(f"{plural(len(lines), 'file')}: {_counted(counts)}. See {log.relative_to(course.root)}.")
    say(RESITS, resits.labels)
    say("Lateness that has changed:", moved)
    say(ALIKE, refused)
    say("These need attention:", list(attention))
    if any(f"{course.submitted.name}/" not in item for item in attention):  # it names no folder
        right = f"submitted/STUDENT/{name}/{coursework.notebooks[0]}.ipynb"
        say(f"\nTo settle one, save the right notebook under its own name, such as {right}.")
    if not moodles and policy_of(course).is_on:
        say("A download does not say how late work was: give Moodle's --worksheet, or fill it in.")
    return not (attention or refused)


def _open(download: Path) -> zipfile.ZipFile:
    try:
        return archives.open_zip(download)
    except (FileNotFoundError, IsADirectoryError, zipfile.BadZipFile, UnicodeDecodeError) as error:
        cause = (
            "does not exist" if isinstance(error, FileNotFoundError) else "is not a whole zip file"
        )
        raise CourseError(
            f"{download} {cause}. Give the platform's zip of all submissions."
        ) from None


def _note_lateness(
    course: Course, coursework: Coursework, worksheet: Spreadsheet | None, resits: Resits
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
        roster.respell(course, name)
        table, erased = late_table.read(course, name), Erased(resits.gradebook)
        for student, (called, status) in roster.statuses().items():
            if erased.covers(name, student):
                continue
            before = table.get(student.casefold(), Entry()).status
            if student in resits.exported and not status.late:  # reopened, with nothing new yet
                status = replace(status, late=before.late)
            if status.delay and before.delay is not None and status.delay > before.delay:
                resits.note(student)  # even if with the very same files
            names[student], statuses[student] = called or names.get(student, ""), status
    return roster.refused if roster else [], late_table.fill(course, name, names, statuses)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


def _sort_entries(
    archive: zipfile.ZipFile, users: dict[int, str], coursework: Coursework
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
            lines.append(LoggedFile(name, "", ATTENTION, _why_nameless(name, coursework)))
    return students, lines


def _why_nameless(entry: str, coursework: Coursework) -> str:
    if teamless := MOODLE_TEAMLESS.search(entry):
        path = f"{folder_for(teamless['name'])}/{coursework.name}/{coursework.notebooks[0]}.ipynb"
        return f"Moodle does not number students in no team. Save the notebook as submitted/{path}."
    hint = " Give Canvas's gradebook as --worksheet." if CANVAS_NUMBERED.fullmatch(entry) else ""
    return f"Its name does not say which student sent it.{hint}"


def _account_for(submission: Submission, entries: Entries, how: Stored) -> list[LoggedFile]:
    label = f"{storing.receipt_of(entries).name} ({submission.student})"

    def all_are(outcome: str, reason: str) -> list[LoggedFile]:
        return [LoggedFile(entry.filename, label, outcome, reason) for entry, _ in entries]

    if how is Stored.BESIDE:
        return all_are(ATTENTION, submission.doubt)
    if how is Stored.SET_ASIDE:
        return all_are(IGNORED, "You set it aside, for other work.")
    try:
        used = submission.used()
    except Unmarkable as problem:
        return all_are(ATTENTION, str(problem))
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

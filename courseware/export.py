"""`courseware export`: the marks and the feedback, ready to upload."""

import zipfile
from pathlib import Path

from courseware import files
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms import feedback_files, filling, late_lists, past_exports, returning
from courseware.lms.canvas import canvas
from courseware.lms.filling import Choices, Filled
from courseware.lms.moodle import moodle
from courseware.lms.roster import Roster
from courseware.lms.table import plain
from courseware.marks import attention, lateness, people
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.lateness import late_table
from courseware.marks.results import Result, result_of
from courseware.marks.upload import Gate, Reason
from courseware.model.coursework import Coursework
from courseware.submissions.submission import Submission, read_receipt
from courseware.text import spreadsheet
from courseware.text.spreadsheet import Spreadsheet


def export(
    course: Course,
    name: str,
    out: Path,
    worksheet: Path | None = None,
    column: str | None = None,
    teams: str | None = None,
    overwrite: bool = False,
    not_uploaded: bool = False,
    pages_now: bool = False,
) -> bool:
    """Return whether every submission could be handled. Awaiting a person counts as handled."""
    coursework = course.coursework(name)
    if out.exists() and not out.is_dir():
        raise CourseError(f"{out} is a file. --out must be a folder.")
    marks = out / (worksheet.name if worksheet else f"{name}-marks.csv")
    if worksheet and marks.resolve() == worksheet.resolve():
        raise CourseError(f"{worksheet} would be overwritten. Choose another folder for --out.")
    sheet = filling.read_worksheet(worksheet) if worksheet else None
    choices = Choices(column, teams, overwrite, not_uploaded, pages_now)
    with course.lock():
        if not course.students(coursework):
            raise CourseError(f"There are no submissions. Run `courseware collect {name}` first.")
        with open_gradebook(course) as gradebook:
            return _export(gradebook, coursework, sheet, marks, choices)


def _export(
    gradebook: Gradebook,
    coursework: Coursework,
    sheet: Spreadsheet | None,
    marks: Path,
    choices: Choices,
) -> bool:
    course, name = gradebook.course, coursework.name
    roster = _roster(course, coursework, sheet)
    returning.require_fit(choices.teams, roster)
    results, past = _settled(gradebook, coursework), past_exports.ExportLog(gradebook, coursework)
    outdated = past.retire_outdated(results)  # first, in case this export is refused or stopped
    statuses = {s: listed.status for s, listed in roster.statuses().items()} if roster else None
    gate = Gate(gradebook, coursework, statuses, choices.pages_now)
    if roster:
        filled = moodle(roster.sheet, results, gate, past, choices)
    elif sheet:
        filled = canvas(sheet, results, gate, past, choices)
    else:
        filled = plain(results, gate)
    is_known = bool(sheet or people.recall(gradebook, name))
    names = returning.entry_names(filled, results, roster, choices.teams, is_known)

    pages = marks.with_name(f"{name}-feedback.zip")
    past.make_way(pages)
    digests = feedback_files.renew(results, filled.final_pages)
    files.private_folder(marks.parent)
    # Canvas's importer takes a byte-order mark for part of the first heading.
    files.write(marks, spreadsheet.encode(filled.rows, for_excel=bool(roster or not sheet)))
    written = (
        [marks, _write_zip(pages, filled, names)] if names and any(names.values()) else [marks]
    )
    digests = {student: digests[student] for student in names or {}}
    changes = past.changes(results, filled, digests)
    past.add(filled, digests, written)
    if sheet:
        people.remember(gradebook, name, sheet)
    late_table.fill(course, name, {r.submission.student: r.name for r in results}, {})

    for heading, items in (gate.describe(filled.held) | filled.lists).items():
        say(heading, items)
    say(returning.BY_HAND, returning.left_out(filled, names))
    late_lists.announce(results, gate)
    if sheet and any(result.lateness.for_lateness for result in filled.exported.values()):
        say(f"\n{late_lists.TWICE}")
    attention.announce(results, exporting=True)
    say(feedback_files.ORPHANS, feedback_files.withdraw_orphans(course, coursework))
    say("Changed since the last export:", changes)
    say(past_exports.OUTDATED, [f for f in outdated if not marks.parent.samefile(course.root / f)])
    say(f"\n{len(filled.exported)} of {plural(len(results), 'submission')} exported.")
    if not is_known and returning.is_from_moodle(results):
        say(returning.MAY_BE_TEAMS)
    if roster and changes and filled.exported:
        say(past_exports.NEWER_RECORDS)
    if names is None:
        say(f"{returning.WHICH_MOODLE}\nNext: export again with --teams.")
    else:
        _say_next(filled, _upload_step(written, roster, sheet))
    unclear = any(result.lateness.problem for result in results)
    return not (filled.needs_attention or names is None or unclear)


def _roster(course: Course, coursework: Coursework, sheet: Spreadsheet | None) -> Roster | None:
    """Who is in the worksheet, if that is Moodle's."""
    if not sheet or sheet.column("Identifier") is None:
        return None
    folders = {s: course.submitted / s / coursework.name for s in course.students(coursework)}
    roster = Roster(sheet, {student: read_receipt(folder) for student, folder in folders.items()})
    roster.respell(course, coursework.name)
    return roster


def _settled(gradebook: Gradebook, coursework: Coursework) -> list[Result]:
    """Every result, with its late penalty written where formgrader shows it."""
    gradebook.require_built(coursework)
    gradebook.add_indexes()
    results = []
    for student in gradebook.course.students(coursework):
        result = result_of(Submission(gradebook.course, coursework, student), gradebook)
        results.append(result)
        if result.record:
            lateness.settle(result.submission, gradebook)
            gradebook.commit()
    return results


def _write_zip(path: Path, filled: Filled, names: dict[str, list[str]]) -> Path:
    with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for student, entries in names.items():
            page = feedback_files.page_of(result := filled.exported[student]).read_bytes()
            for entry in entries:
                returning.add(archive, entry, returning.wrapped(entry, result, page))
    return path


def _upload_step(written: list[Path], roster: Roster | None, sheet: Spreadsheet | None) -> str:
    marks, *pages = written
    if roster:
        return f"in Moodle, upload {marks}" + (f" first and {pages[0]} second." if pages else ".")
    if sheet:
        then = f", and re-upload {pages[0]} as submissions." if pages else "."
        return f"in Canvas, import {marks} in the gradebook{then}"
    return f"keep or pass on {' and '.join(map(str, written))}."


def _say_next(filled: Filled, upload: str) -> None:
    reasons = {hold.reason for _, hold in filled.held}
    first = [r for r in Reason if r in reasons and r.holds_mark]
    first = [r for r in first if r.needs_attention or r.awaits_marker]
    if not first and not filled.has_faults:
        then = (
            " Then deal with the pages that are held."
            if any(not r.holds_mark for r in reasons)
            else ""
        )
        say(f"Next: {upload}{then}")
        return
    step = first[0].way_on if first else "settle what is listed above"
    others = f" Or, for those done,\n{upload}" if filled.exported else ""
    say(f"Next: {step.format(name=filled.gate.coursework.name)}, and export again.{others}")

"""`courseware export`: the marks and the feedback, ready to upload."""

import hashlib
import zipfile
from pathlib import Path

from courseware import files
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms import feedback_files, filling, history, late_lists, returning
from courseware.lms.canvas import canvas
from courseware.lms.filling import Filled
from courseware.lms.moodle import moodle
from courseware.lms.roster import Roster
from courseware.lms.table import plain
from courseware.marks import attention, lateness, people, sittings
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.lateness import late_table
from courseware.marks.results import Result, State, result_of
from courseware.model.coursework import Coursework
from courseware.submissions.submission import Submission, read_receipt
from courseware.text import spreadsheet


def export(
    course: Course,
    name: str,
    out: Path,
    worksheet: Path | None = None,
    column: str | None = None,
    teams: str | None = None,
    overwrite: bool = False,
) -> bool:
    """Return whether every submission could be handled. Awaiting a person counts as handled."""
    coursework = course.coursework(name)
    if not (students := course.students(coursework)):
        raise CourseError(f"There are no submissions. Run `courseware collect {name} ZIP` first.")
    if out.exists() and not out.is_dir():
        raise CourseError(f"{out} is a file. --out must be a folder.")
    marks = out / (worksheet.name if worksheet else f"{name}-marks.csv")
    pages = out / f"{name}-feedback.zip"
    if worksheet and marks.resolve() == worksheet.resolve():
        raise CourseError(f"{worksheet} would be overwritten. Choose another folder for --out.")
    sheet = filling.read_worksheet(worksheet) if worksheet else None
    roster = None
    if sheet and sheet.column("Identifier") is not None:
        roster = Roster(sheet, {s: read_receipt(course.submitted / s / name) for s in students})
        roster.respell(course, name)
    returning.require_fit(teams, roster)

    with open_gradebook(course) as gradebook:
        results = _settled(gradebook, coursework, students)
        past = history.ExportLog(gradebook, coursework)
        past.flag(results)  # in case this export is refused or stopped
        if roster:
            filled = moodle(roster.sheet, results, past, overwrite)
            step = f"in Moodle, upload {marks} first and {pages} second."
        elif sheet:
            filled = canvas(sheet, coursework, results, column)
            step = (
                f"in Canvas, import {marks} in the gradebook, and re-upload {pages} as submissions."
            )
        else:
            filled, step = plain(coursework, results), f"keep or pass on {marks} and {pages}."
        receipts = [r for result in results if (r := result.submission.receipt)]
        in_teams = roster.has_teams if roster else not sheet and any(r.team for r in receipts)
        names = (
            None
            if in_teams and not teams
            else returning.entry_names(filled, teams if in_teams else None)
        )

        past.retire(results, pages)
        digests = _write_pages(results, filled)
        files.write(marks, spreadsheet.encode(filled.rows))
        written = [marks] if names is None else [marks, _write_zip(pages, filled, names)]
        changes, stale = past.changes(results, digests), past.stale_rows(filled)
        past.add(filled, digests, written)
        if sheet:
            people.remember(gradebook, name, sheet)
        resits = {
            r.submission.student for r in results if sittings.earlier(r.submission, gradebook)
        }
        due = gradebook.book.find_assignment(name).duedate
    late_table.fill(course, name, {r.submission.student: _name(r) for r in results}, {})

    for heading, items in filled.lists.items():
        say(heading, items)
    late_lists.announce(results, due, roster.statuses() if roster else {}, resits)
    if sheet and any(result.lateness.for_lateness for result in filled.exported.values()):
        say(f"\n{late_lists.TWICE}")
    say(returning.AT_RISK, roster.clashes() if roster and in_teams else [])
    attention.announce(results, exporting=True)
    say(feedback_files.ORPHANS, feedback_files.withdraw_orphans(course, coursework))
    say("Changed since the last export:", changes)
    say("This worksheet is no newer than one that was exported with other marks for:", stale)
    history.flag_outdated(course, coursework, results)
    say(f"\n{len(filled.exported)} of {plural(len(results), 'submission')} exported.")
    if not sheet and not in_teams and any(r.platform == "moodle" for r in receipts):
        say("If these are teams, give --worksheet: this zip could reach the wrong ones.")
    if roster and changes and not stale:
        say(history.NEWER_RECORDS)
    states = {result.state for result in results}
    if names is None:
        say(f"{returning.WHICH_MOODLE}\nNext: export again with --teams.")
    elif State.STALE in states:
        say(f"Next: run `courseware mark {name}`, then export again.")
    elif stale:
        say(history.FRESH_WORKSHEET)
    elif states - {State.COMPLETE}:
        say(f"Next: run `courseware review {name}` and export again. Or, for those done,\n{step}")
    elif filled.needs_attention:
        others = f" Or, for those done,\n{step}" if filled.exported else ""
        say(f"Next: settle what is listed above, and export again.{others}")
    else:
        say(f"Next: {step}")
    unclear = any(result.lateness.problem for result in results)
    unhandled = states & {State.STALE, State.UNREADABLE}
    return not (filled.needs_attention or names is None or unclear or unhandled)


def _settled(gradebook: Gradebook, coursework: Coursework, students: list[str]) -> list[Result]:
    gradebook.require_built(coursework)
    gradebook.add_indexes()
    results = []
    for student in students:
        results.append(
            result := result_of(Submission(gradebook.course, coursework, student), gradebook)
        )
        if result.record:
            lateness.settle(result.submission, gradebook)
            gradebook.commit()
    return results


def _name(result: Result) -> str:
    return result.submission.receipt.name if result.submission.receipt else ""


def _write_pages(results: list[Result], filled: Filled) -> dict[str, str]:
    """Renew or withdraw every page in feedback/. Return a digest of those that go out."""
    digests = {}
    for number, result in enumerate(results, start=1):
        if (student := result.submission.student) in filled.exported:
            page = feedback_files.write_page(result).read_bytes()
            digests[student] = hashlib.sha256(page).hexdigest()[:32]
        elif result.state is State.STALE:
            feedback_files.withdraw(feedback_files.page_of(result))
        elif feedback_files.page_of(result).exists():
            feedback_files.write_page(result)
        if number % 200 == 0:
            say(f"[{number}/{len(results)}]")
    return digests


def _write_zip(path: Path, filled: Filled, names: dict[str, list[str]]) -> Path:
    with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for student, result in filled.exported.items():
            page = feedback_files.page_of(result)
            for name in names[student]:
                returning.add(archive, name, returning.wrapped(name, result, page.read_bytes()))
            if not names[student]:
                shown = page.relative_to(result.submission.course.root)
                filled.lists[returning.BY_HAND].append(f"{result.label}: {shown}")
    return path

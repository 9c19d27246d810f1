"""`courseware export`: the marks and the feedback, ready to upload."""

import tempfile
import zipfile
from pathlib import Path

from courseware import files
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms import filling, spreadsheet
from courseware.lms.canvas import CANVAS, canvas
from courseware.lms.moodle import MOODLE, moodle
from courseware.lms.table import plain
from courseware.marks import attention
from courseware.marks.results import Result, State, cohort
from courseware.pages.feedback_page import write_page


def export(
    course: Course, name: str, out: Path, worksheet: Path | None = None, column: str | None = None
) -> bool:
    """Return whether every submission could be handled. Awaiting a person counts as handled."""
    coursework = course.coursework(name)
    results = list(cohort(course, coursework))
    if not results:
        raise CourseError(f"There are no submissions. Run `courseware collect {name} ZIP` first.")
    if out.exists() and not out.is_dir():
        raise CourseError(f"{out} is a file. --out must be a folder.")
    marks = out / (worksheet.name if worksheet else f"{name}-marks.csv")
    pages = out / f"{name}-feedback.zip"
    if not worksheet:
        filled, step = plain(coursework, results), "keep or pass on {marks} and {pages}."
    elif marks.resolve() == worksheet.resolve():
        raise CourseError(f"{worksheet} would be overwritten. Choose another folder for --out.")
    elif (sheet := spreadsheet.read(worksheet, [MOODLE, CANVAS])).column("Identifier") is not None:
        filled = moodle(sheet, results)
        step = "in Moodle, upload {marks} first and {pages} second."
    else:
        filled = canvas(sheet, coursework, results, column)
        step = "in Canvas, import {marks} in the gradebook, and re-upload {pages} as submissions."

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".courseware-") as scratch:
        partial = Path(scratch, pages.name)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for result in filled.exported.values():
                archive.write(write_page(result), _page_name(result))
        partial.replace(pages)
    files.write(marks, spreadsheet.encode(filled.rows))

    for heading, items in filled.lists.items():
        say(heading, items)
    attention.announce(results)
    say(f"\n{len(filled.exported)} of {plural(len(results), 'submission')} exported.")
    states = {result.state for result in results}
    if State.STALE in states:
        say(f"Next: run `courseware mark {name}`, then export again.")
    elif states - {State.COMPLETE}:
        say("Next: enter the remaining marks in formgrader and export again. Or, for those done,")
        say(step.format(marks=marks, pages=pages))
    else:
        say("Next: " + step.format(marks=marks, pages=pages))
    lost = filled.lists[filling.UNMATCHED] or filled.lists[filling.UNCOLLECTED]
    return not (lost or states & {State.STALE, State.UNREADABLE})


def _page_name(result: Result) -> str:
    receipt, student = result.submission.receipt, result.submission.student
    if receipt and receipt.prefix:
        return f"{receipt.prefix}feedback.html"
    if student.startswith("moodle-"):  # put there by hand
        return f"Participant_{student.removeprefix('moodle-')}_assignsubmission_file_feedback.html"
    return f"{student}_feedback.html"

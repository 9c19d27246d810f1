"""Keep the pages in feedback/ up to date, and only the final ones where nbgrader releases them."""

import hashlib
import secrets
from collections.abc import Collection
from pathlib import Path

from courseware import files
from courseware.console import say
from courseware.course import Course
from courseware.marks.results import Result, State
from courseware.model.coursework import Coursework
from courseware.pages import feedback_page
from courseware.submissions.submission import SECRET, TIMESTAMP, copy_stamps

ORPHANS = "These submissions are gone, so their pages have been removed:"
HELD = "held"  # a subfolder, into which `nbgrader release_feedback` does not look
MAX_PAGES = 20  # for notebooks under a student's own names


def folder_of(result: Result) -> Path:
    submission = result.submission
    return submission.course.feedback / submission.student / submission.coursework.name


def page_of(result: Result) -> Path:
    folder = folder_of(result)
    held = folder / HELD / f"{folder.name}.html"
    return held if held.exists() else folder / held.name


def renew(results: list[Result], final: Collection[str], every: bool = False) -> dict[str, str]:
    """Write the final students' pages, and return a digest of each.

    The others are renewed if they exist, or if `every` is given. A page takes milliseconds.
    """
    files.private_folder(results[0].submission.course.feedback)
    digests = {}
    for number, result in enumerate(results, start=1):
        student = result.submission.student
        if result.state is State.STALE:
            withdraw(folder_of(result))
        elif student in final:
            digests[student] = hashlib.sha256(_write(result, True)).hexdigest()[:32]
        elif every or page_of(result).exists():
            _write(result, False)
        if number % 100 == 0:
            say(f"[{number}/{len(results)}]")
    return digests


def _write(result: Result, is_final: bool) -> bytes:
    folder, page = folder_of(result), feedback_page.render(result)
    withdraw(folder)
    if result.submission.receipt:  # it came from a platform, and goes back by `export` alone
        files.write(folder / f"{folder.name}.html", page)
    elif is_final:
        _write_for_the_exchange(result, page)
    else:
        files.write(folder / HELD / f"{folder.name}.html", page)
    return page


def _write_for_the_exchange(result: Result, page: bytes) -> None:
    submission, folder = result.submission, folder_of(result)
    copy_stamps(submission, folder)
    # One folder without these, such as emailed work's, stops nbgrader releasing the others.
    for name, stand_in in {TIMESTAMP: "", SECRET: secrets.token_hex(64)}.items():
        if not (folder / name).exists():
            files.write(folder / name, stand_in.encode())
    # A student fetches one page for each notebook that they sent, by that notebook's name.
    names = [folder.name, *submission.coursework.notebooks]
    if submission.is_from_the_exchange:
        names += sorted(path.stem for path in submission.folder.glob("*.ipynb"))[:MAX_PAGES]
    for old in list(folder.glob("*.html")):
        old.unlink()
    files.write_all(folder, {f"{name}.html": page for name in names})


def withdraw_orphans(course: Course, coursework: Coursework) -> list[str]:
    """Remove the pages of submissions that have been deleted, and return their students."""
    students = set(course.students(coursework))
    gone = sorted(folder for folder in course.feedback.glob("*/") if folder.name not in students)
    return [folder.name for folder in gone if withdraw(folder / coursework.name)]


def withdraw(folder: Path) -> bool:
    """Remove our pages from a student's folder, but not nbgrader's. Say whether there were any."""
    ours = [page for page in folder.rglob("*.html") if b"<title>Feedback on " in page.read_bytes()]
    for page in ours:
        page.unlink()
    return bool(ours)

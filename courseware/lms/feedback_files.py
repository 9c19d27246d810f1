"""Keep the pages in feedback/ up to date."""

from pathlib import Path

from courseware import files
from courseware.course import Course
from courseware.lms import exchange
from courseware.marks.results import Result
from courseware.model.coursework import Coursework
from courseware.pages import feedback_page

ORPHANS = "These submissions are gone, so their pages have been removed:"


def page_of(result: Result) -> Path:
    submission, name = result.submission, result.submission.coursework.name
    return submission.course.feedback / submission.student / name / f"{name}.html"


def write_page(result: Result) -> Path:
    """A page takes milliseconds, so it is always made afresh."""
    files.write(path := page_of(result), feedback_page.render(result))
    exchange.prepare(result)
    return path


def withdraw_orphans(course: Course, coursework: Coursework) -> list[str]:
    """Remove the pages of submissions that have been deleted, and return their students."""
    name, students = coursework.name, set(course.students(coursework))
    gone = sorted(folder for folder in course.feedback.glob("*") if folder.name not in students)
    return [folder.name for folder in gone if withdraw(folder / name / f"{name}.html")]


def withdraw(path: Path) -> bool:
    """Remove the page and its copies, but none of nbgrader's own. Return whether there was one."""
    if not path.is_file() or b"<title>Feedback on " not in (page := path.read_bytes()):
        return False
    for copy in list(path.parent.glob("*.html")):
        if copy.read_bytes() == page:
            copy.unlink()
    return True

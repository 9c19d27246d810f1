"""`courseware explain`: how one student's marks came about, to answer an appeal."""

import difflib
import html
import re
import textwrap
import unicodedata

from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.results import State, result_of
from courseware.model.coursework import Coursework, Exercise
from courseware.pages import templates
from courseware.pages.accounts import accounts_of
from courseware.pages.work import work_by_exercise
from courseware.submissions.submission import Submission, read_receipt
from courseware.text import formulas


def explain(course: Course, name: str, student: str, exercise: str | None = None) -> bool:
    coursework = course.coursework(name)
    chosen = _exercise(coursework, exercise) if exercise else None
    submission = Submission(course, coursework, _student(course, coursework, student))
    with open_gradebook(course) as gradebook:
        gradebook.require_built(coursework)
        result = result_of(submission, gradebook)
    if result.state is State.STALE:
        raise CourseError(f"{result.label} is {result.reason}. Run `courseware mark {name}` first.")
    text = (
        templates()
        .get_template("explain.txt")
        .render(
            result=result,
            coursework=coursework,
            accounts=[a for a in accounts_of(result) if chosen in (None, a.exercise)],
            work={}
            if result.record["problem"]
            else work_by_exercise(read_marked(submission), coursework),
            block=_block,
            plain=_plain,
        )
    )
    say(text.rstrip())
    return True


def _student(course: Course, coursework: Coursework, asked: str) -> str:
    """By id, or by any whole words of the id and name, whatever their case, accents and order."""
    students = course.students(coursework)
    if asked in students:
        return asked
    receipts = {s: read_receipt(course.submitted / s / coursework.name) for s in students}
    names = {s: receipt.name if receipt else "" for s, receipt in receipts.items()}
    labels = {s: f"{name} ({s})" if name else s for s, name in names.items()}
    words = _words(asked)
    found = [s for s in students if words and words <= _words(labels[s])]
    if len(found) == 1:
        return found[0]
    if found:
        some = "; ".join(labels[s] for s in found[:10]) + "; ..." * (len(found) > 10)
        raise CourseError(f"{asked!r} fits {len(found)} students: {some}. Give the id.")
    spellings = {spelling: s for s in students for spelling in (s, names[s])}
    near = dict.fromkeys(labels[spellings[s]] for s in difflib.get_close_matches(asked, spellings))
    advice = (
        f"Did you mean {' or '.join(near)}?" if near else "The ids are the folders' names there."
    )
    raise CourseError(
        f"No {coursework.name} from {asked!r} is in {course.submitted.name}/. {advice}"
    )


def _words(text: str) -> set[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return set(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def _exercise(coursework: Coursework, asked: str) -> Exercise:
    """The number is the one in its title or, unless each has its own there, its place."""
    exercises = coursework.exercises
    titled = [re.search(r"(?i)\b(?:exercise|question) (\d[\w.]*\b)", e.title) for e in exercises]
    numbers = [found[1].lower() for found in titled if found]
    if len(set(numbers)) < len(exercises):
        numbers = [str(place) for place in range(1, len(exercises) + 1)]
    known = dict(zip(numbers, exercises)) | {e.id: e for e in exercises}
    if chosen := known.get(asked) or known.get(asked.lower()):
        return chosen
    listed = "".join(f"\n  {n:>2}  {e.id}: {e.title}" for n, e in zip(numbers, exercises))
    raise CourseError(f"{coursework.name} has no exercise {asked!r}. Give a number or id:{listed}")


def _block(text: str) -> str:
    return textwrap.indent(textwrap.dedent(text.expandtabs(4)).strip("\n"), "    ")


def _plain(page: str) -> str:
    page = re.sub(r"<br>|</p>(?!\n)", "\n", formulas.for_jupyter(page)).replace("<li>", "- ")
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<img\b[^>]*>", "[a picture]", page)))

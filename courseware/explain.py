"""`courseware explain`: how one student's marks came about, to answer an appeal."""

import difflib
import re
from contextlib import suppress

from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.keeping.years import NOTICE, archives_of, explanation_path
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State, result_of
from courseware.pages.explanation import Explainer
from courseware.submissions.submission import Submission, read_receipt
from courseware.text.personal_names import name_words

HEADING = re.compile(r"(?m)^== (.*) \[(.*?)\]: ")  # of an exercise, with its title and id


def explain(
    course: Course, name: str, student: str, exercise: str | None = None, questions: bool = False
) -> bool:
    is_archive = (course.root / NOTICE).exists()
    if not is_archive or name not in course.names:
        course.coursework(name)  # which says so if there is none
    student = _student(course, name, student)
    if questions:
        from courseware.similarity.conversation import questions_text  # it is slow to load

        coursework = course.coursework(name)
        chosen = _chosen(name, {e.id: e.title for e in coursework.exercises}, exercise)
        say(questions_text(Submission(course, coursework, student), chosen))
    elif is_archive and (saved := explanation_path(course.root, student, name)).is_file():
        say(_as_archived(course, name, student, exercise, saved.read_text("utf-8")))
    else:
        say(_as_it_stands(course, name, student, exercise))
    return True


def _as_it_stands(course: Course, name: str, student: str, exercise: str | None) -> str:
    coursework = course.coursework(name)
    chosen = _chosen(name, {e.id: e.title for e in coursework.exercises}, exercise)
    with open_gradebook(course) as gradebook:
        gradebook.require_built(coursework)
        result = result_of(Submission(course, coursework, student), gradebook)
        explainer = Explainer(gradebook, coursework)
        if result.state is not State.STALE:
            return explainer.explain(result, chosen)
        problem = f"{result.label} is {result.reason}. Run `courseware mark {name}` first."
        if earlier := explainer.earlier_sittings(result.submission):
            return f"{problem}\n\n{earlier}"
        raise CourseError(problem)


def _as_archived(course: Course, name: str, student: str, exercise: str | None, text: str) -> str:
    """The explanation that was saved with the archive, and after it any mark changed since."""
    titles = {id_: title for title, id_ in HEADING.findall(text)}
    chosen = _chosen(name, titles, exercise)
    parts = ((HEADING.match(part), part) for part in re.split(r"(?m)^(?=== )", text))
    text = "".join(part for found, part in parts if not (chosen and found and found[2] != chosen))
    with suppress(CourseError):
        today = _as_it_stands(course, name, student, exercise)
        if _total(today) not in ([], _total(text)):
            return f"{text}\nThat is how it stood when it was archived. It now reads:\n\n{today}"
    return text.rstrip()


def _total(explanation: str) -> list[str]:
    return re.findall(r"([\d.]+) / ", explanation.partition("\n")[0])[-1:]


def _student(course: Course, name: str, asked: str) -> str:
    """Find a student by id, or by whole words of id and name, in any case, accents and order."""
    students = sorted(f.name for f in course.submitted.glob("*") if (f / name).is_dir())
    if asked in students:
        return asked
    receipts = {s: read_receipt(course.submitted / s / name) for s in students}
    names = {s: receipt.name if receipt else "" for s, receipt in receipts.items()}
    labels = {s: f"{called} ({s})" if called else s for s, called in names.items()}
    words = name_words(asked)
    found = [s for s in students if words and words <= name_words(labels[s])]
    if len(found) == 1:
        return found[0]
    if found:
        some = "; ".join(labels[s] for s in found[:10])
        if len(found) > 10:
            some += "; ..."
        raise CourseError(f"{asked!r} fits {len(found)} students: {some}. Give the id.")
    spellings = {spelling: s for s in students for spelling in (s, names[s])}
    near = dict.fromkeys(labels[spellings[s]] for s in difflib.get_close_matches(asked, spellings))
    advice = (
        f"Did you mean {' or '.join(near)}?" if near else "The ids are the folders' names there."
    )
    if years := [path.name for path in archives_of(course)]:
        advice += f" For a past year, run this in its folder in archive/: {', '.join(years)}."
    raise CourseError(f"No {name} from {asked!r} is in {course.submitted.name}/. {advice}")


def _chosen(name: str, titles: dict[str, str], asked: str | None) -> str | None:
    """An exercise's id. Its number is the one in its title or, failing that, its place."""
    if not asked:
        return None
    titled = [re.search(r"(?i)\b(?:exercise|question) (\d[\w.]*\b)", t) for t in titles.values()]
    numbers = [found[1].lower() for found in titled if found]
    if len(set(numbers)) < len(titles):
        numbers = [str(place) for place in range(1, len(titles) + 1)]
    known = dict(zip(numbers, titles)) | {id_: id_ for id_ in titles}
    if chosen := known.get(asked) or known.get(asked.lower()):
        return chosen
    listed = "".join(f"\n  {n:>2}  {id_}: {titles[id_]}" for n, id_ in zip(numbers, titles))
    raise CourseError(f"{name} has no exercise {asked!r}. Give a number or id:{listed}")

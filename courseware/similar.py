"""`courseware similar`: a shortlist of work that may be copied, for a person to weigh."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm
from traitlets.config import Config

from courseware import files, pages
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError, Unmarkable
from courseware.marks.gradebook import open_gradebook
from courseware.marks.people import recall
from courseware.model.coursework import Coursework
from courseware.similarity import shortlist_table, works
from courseware.similarity.passages import Handout
from courseware.similarity.side_by_side import Viewer, groups
from courseware.similarity.weighing import Pair, PairWeigher, traces_of
from courseware.similarity.works import SOLUTIONS, People, Work

Counted = TypeVar("Counted")


def similar(
    course: Course, name: str, against: Sequence[Path] = (), hide_names: bool = False
) -> bool:
    coursework = course.coursework(name)
    if not course.students(coursework):
        raise CourseError(f"Nothing has been collected. Run `courseware collect {name}` first.")
    with course.lock():
        _make_shortlist(course, coursework, against, hide_names)
    return True


def _make_shortlist(
    course: Course, coursework: Coursework, against: Sequence[Path], hide_names: bool
) -> None:
    name = coursework.name
    given, unread = Handout(coursework), dict[Work, str]()
    waiting = works.to_read(course, coursework, _years(course, name), list(map(Path, against)))
    for work, pieces in _counted(waiting, "Reading"):
        try:
            works.fill(work, pieces(), given)
        except Unmarkable as problem:
            unread[work] = str(problem)
        if work.is_in_class:
            work.mistakes = works.mistakes(course, coursework, work.label)
    unread = {work: why for work, why in unread.items() if not work.passages}
    compared = list(dict.fromkeys(work for work, _ in waiting if work not in unread))
    compared.append(Work(SOLUTIONS, passages=given.model_answers()))
    traces = [traces_of(work, given) for work in _counted(compared, "Comparing")]
    weigher = PairWeigher(
        compared, traces, [e.answer.cell_type != "code" for e in coursework.exercises]
    )
    pairs, own = _without_own_work(weigher.pairs())

    students = sum(work.is_in_class for work in compared)
    others = len(compared) - students - 1
    summary = f"{plural(len(compared), 'work')} compared: {students} from the class, "
    if others:
        summary += f"{others} from archives and other folders, "
    summary += "and our solutions."
    page = pages.render(
        "similar.html",
        name=name,
        compared=summary,
        unread=unread.items(),
        groups=(found := groups(pairs)),
        viewer=Viewer(given, weigher, hide_names),
    )
    files.private_folder(course.reports)
    shortlist_table.write(course, coursework, pairs)
    files.write(path := course.reports / f"{name}-similar.html", page)
    say(f"{summary} Listed: {plural(len(pairs), 'pair')}, in {plural(len(found), 'group')}.")
    say("Left out, as probably a student's own earlier work:", own)
    say("Not compared:", [f"{work.label}: {why}" for work, why in unread.items()])
    if pairs:
        say("Likeness is evidence for a person to weigh. No mark has changed.")
        say(f"Next: open {path.relative_to(course.root)} in a browser.")


def _without_own_work(found: list[Pair]) -> tuple[list[Pair], list[str]]:
    """The pairs to list, and a line for each that is left out on no sure sign of one author."""
    pairs, doubted = [], []
    for pair in found:
        likeness = pair.student.likeness(pair.other)
        if likeness.is_doubtful and not pair.other.is_in_class:
            doubted.append(f"{pair.student.label} and {pair.other.label}: {likeness.value}")
        elif not likeness.is_sure:
            pairs.append(pair)
    return pairs, doubted


def _years(course: Course, name: str) -> dict[Path, People]:
    years: dict[Path, People] = {}
    for folder in [
        course.submitted,
        *sorted(course.root.glob(f"archive/[!.]*/{course.submitted.name}")),
    ]:
        year = course if folder == course.submitted else Course(folder.parent, Config())
        years[folder] = {}
        if (year.root / "gradebook.db").is_file() or not year.db_url.startswith("sqlite"):
            with open_gradebook(year) as gradebook:
                years[folder] = recall(gradebook, name)
    return years


def _counted(items: Sequence[Counted], doing: str) -> Iterable[Counted]:
    shape = "{desc} {bar:20} {n}/{total}, {elapsed} so far, {remaining} left"
    return tqdm(items, doing, bar_format=shape, leave=False, disable=None)

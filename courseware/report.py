"""`courseware report`: what to teach again and which tests to doubt, or the pack for an external
examiner."""

from pathlib import Path

from courseware import files, pages
from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.keeping import giveaways
from courseware.marks import moderation
from courseware.marks.gradebook import open_gradebook
from courseware.marks.moderation import sample
from courseware.marks.results import Result, State, cohort, no_marks
from courseware.pages.pack import TITLE, Pack
from courseware.pages.tallies import Spread, is_final, topics_of
from courseware.text import spreadsheet


def report(course: Course, name: str, pack: Path | None = None) -> bool:
    coursework = course.coursework(name)
    with course.lock():
        results = list(cohort(course, coursework))
        if all(result.state is State.STALE for result in results):
            raise no_marks(results, name)
        if pack:
            _write_pack(course, name, results, pack)
        else:
            _write_report(course, name, results)
    return True


def _write_report(course: Course, name: str, results: list[Result]) -> None:
    coursework = course.coursework(name)
    marked = [result for result in results if result.state is not State.STALE]
    topics = topics_of(marked)
    page = pages.render(
        "report.html",
        coursework=coursework,
        submissions=len(results),
        marked=len(marked),
        spread=Spread([result.total for result in marked if is_final(result)], coursework.points),
        topics=topics,
        attention=[r for r in results if r.state in (State.STALE, State.UNREADABLE) or r.matters],
    )
    files.private_folder(course.reports)
    files.write(path := course.reports / f"{name}.html", page)
    doubts = [
        f"{t.exercise.id} ({c.name}): {c.doubt}" for t in topics for c in t.criteria if c.doubt
    ]
    say("These tests may be faulty:", doubts)
    say(f"Next: open {path.relative_to(course.root)} in a browser.")


def _write_pack(course: Course, name: str, results: list[Result], folder: Path) -> None:
    key, index = course.reports / f"{name}-key.csv", folder / "index.html"
    if key.resolve().is_relative_to(folder.resolve()):
        raise CourseError(f"The key to the codes would be in {folder}. Choose another folder.")
    is_ours = index.is_file() and f"<title>{TITLE}: {name}<".encode() in index.read_bytes()
    if folder.is_file() or not is_ours and any(folder.glob("[!.]*")):
        raise CourseError(f"{folder} holds something other than this pack. Choose a new folder.")
    with open_gradebook(course) as gradebook:
        record = moderation.read(gradebook, course.coursework(name))
        coverage = sample.coverage(gradebook, course.coursework(name)) if record else None
        pack = Pack(results, record, coverage, giveaways.known_as(gradebook, name, results))
    rows = [
        (pack.codes[s], s, r.label) for r in results if (s := r.submission.student) in pack.codes
    ]
    cells = [list(map(spreadsheet.as_text, row)) for row in sorted(rows)]
    files.private_folder(course.reports)
    files.private_folder(folder)
    files.write(key, spreadsheet.encode([["Code", "Student", "Name"], *cells]))
    old = set(folder.glob("work/S*.html"))
    for path, page in pack.pages():
        files.write(folder / path, page)
        old.discard(folder / path)
    for gone in old:
        gone.unlink()
    say("These marks are not final:", [r.label for r in results if not is_final(r)])
    if not record:
        say(f"No second marking is recorded. To begin, run `courseware review {name} --moderator`.")
    elif record.unsettled or record.waiting:
        say("The second marking is not finished, and the pack says so.")
    say(f"The key to the students' codes is {key.relative_to(course.root)}. Keep it to yourself.")
    say(f"Next: open {index}, and look through the work for names in pictures before you send it.")

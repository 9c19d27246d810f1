"""`courseware forget`: list all that is held on one student and, when told to, remove it."""

import shlex
import shutil
from contextlib import ExitStack

from traitlets.config import Config

from courseware.console import say
from courseware.course import Course
from courseware.keeping import matching, unfinished_erasure, years
from courseware.keeping.erasure import Erasure, spellings
from courseware.keeping.student_data import exports_of, student_data_in
from courseware.lms import exchange
from courseware.marks.gradebook import open_gradebook

DOUBTFUL = (
    "Are these the same person? Nothing says so for sure, so they stay. For each that is, run:"
)
NAMELESS = (
    "These courseworks hold work under no name, so the student cannot be looked for there. "
    "Get their number from the platform, and forget that too:"
)
LEFT = [
    "the downloads and worksheets from the platform, and its own copies",
    "any export, pack for an external examiner or backup that you have made",
]


def forget(course: Course, student: str, yes: bool = False) -> bool:
    """Return whether nothing is in doubt."""
    # An archive has the usual layout, so its configuration, which may no longer run, is not read.
    usual = Config(CourseDirectory={"course_id": course.directory.course_id})
    courses = {f"archive/{p.name}/": Course(p, usual) for p in years.archives_of(course)}
    courses[""] = course
    with ExitStack() as stack:
        for year in courses.values():
            stack.enter_context(year.lock())
        books = {place: stack.enter_context(open_gradebook(c)) for place, c in courses.items()}
        exports = {place: exports_of(book, course.root) for place, book in books.items()}
        everyone = [data for place, book in books.items() for data in student_data_in(book, place)]
        everyone = unfinished_erasure.restore(books[""], courses, everyone)
        theirs = matching.person(student, everyone)
        others = [data for data in everyone if data not in theirs]
        erasures = {place: Erasure(book, theirs, others) for place, book in books.items()}
        held = [place + item for place, erasure in erasures.items() for item in erasure.items()]
        say("This student is known as:", [data.label for data in theirs])
        if yes:
            years.discard_unfinished(course)
            shutil.rmtree(course.root / exchange.ARRIVING, ignore_errors=True)
            unfinished_erasure.begin(books[""], theirs)
            for erasure in erasures.values():
                erasure.carry_out()
            unfinished_erasure.finish(books[""], theirs)
        say("Removed:" if yes else "We hold:", held)
    teams = [
        f"their team's shared work: {data.handle}" for data in matching.teams_of(theirs, everyone)
    ]
    sent = {
        path.resolve() for data in theirs for path in exports[data.place].get(data.coursework, [])
    }
    packs = [f"their pages as {c} in a pack" for one in erasures.values() for c in one.codes]
    left = [*teams, *LEFT, *packs, *(f"the export {path}" for path in sorted(sent))]
    if folder := exchange.folder_of(course):
        left.append(
            f"their work and feedback in nbgrader's exchange, {folder}. `courseware collect` "
            "leaves that work out, but `nbgrader collect` would bring it back"
        )
    say("Left to you:", left)
    say(NAMELESS, matching.nameless(theirs, everyone))
    doubtful = matching.doubtful(theirs, everyone)
    say(
        DOUBTFUL,
        [f"courseware forget {shlex.quote(data.handle)} # {data.label}" for data in doubtful],
    )
    if not yes:
        say("\nNothing has been removed. Next: run this again with --yes, which cannot be undone.")
    elif not doubtful:
        words = spellings(theirs)
        mentions = [place + path for place, one in erasures.items() for path in one.mentions(words)]
        say("The name or address still stands in these, which are about other people:", mentions)
    return not doubtful

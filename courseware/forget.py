"""`courseware forget`: list all that is held on one student and, when told to, remove it."""

import shlex
from contextlib import ExitStack

from traitlets.config import Config

from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.keeping import matching, years
from courseware.keeping.erasure import Erasure, spellings
from courseware.keeping.holdings import exports_of, holdings_in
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
    with course.lock(), ExitStack() as stack:
        books = {
            p: stack.enter_context(open_gradebook(c)) for p, c in (courses | {"": course}).items()
        }
        if stopped := years.under_way(books[""]):
            raise CourseError(f"First finish archiving, with `courseware archive {stopped}`.")
        exports = {place: exports_of(book, course.root) for place, book in books.items()}
        everyone = [h for place in books for h in holdings_in(books[place], place)]
        theirs = matching.person(student, everyone)
        others = [holding for holding in everyone if holding not in theirs]
        erasures = {place: Erasure(book, theirs, others) for place, book in books.items()}
        held = [place + item for place, erasure in erasures.items() for item in erasure.items()]
        say("This student is known as:", [holding.label for holding in theirs])
        if yes:
            years.discard_unfinished(course)
            for erasure in erasures.values():
                erasure.carry_out()
        say("Removed:" if yes else "We hold:", held)
    teams = [f"their team's shared work: {h.handle}" for h in matching.teams_of(theirs, everyone)]
    sent = {path.resolve() for h in theirs for path in exports[h.place].get(h.coursework, [])}
    packs = [f"their pages as {c} in a pack" for one in erasures.values() for c in one.codes]
    say("Left to you:", [*teams, *LEFT, *packs, *(f"the export {path}" for path in sorted(sent))])
    say(NAMELESS, matching.nameless(theirs, everyone))
    doubtful = matching.doubtful(theirs, everyone)
    say(DOUBTFUL, [f"courseware forget {shlex.quote(h.handle)} # {h.label}" for h in doubtful])
    if not yes:
        say("\nNothing has been removed. Next: run this again with --yes, which cannot be undone.")
    elif not doubtful:
        words = spellings(theirs)
        mentions = [place + path for place, one in erasures.items() for path in one.mentions(words)]
        say("The name or address still stands in these, which are about other people:", mentions)
    return not doubtful

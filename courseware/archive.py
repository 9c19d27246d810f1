"""`courseware archive`: put this year's work away, and leave the course ready for a new class."""

import re

from courseware.console import say
from courseware.course import Course, past_builds
from courseware.errors import CourseError
from courseware.keeping import years
from courseware.lms import exchange
from courseware.marks.gradebook import open_gradebook

OUTDATED = (
    "These were not marked, or their work, tests or settings had changed since. "
    "Whatever marks they had are archived as they stood:"
)


def archive(course: Course, label: str) -> bool:
    if not re.fullmatch(r"\w([\w. -]{0,58}\w)?", label):
        raise CourseError(f"The label {label!r} cannot name a folder. Use one such as 2025-26.")
    if (course.root / years.NOTICE).exists():
        raise CourseError("This folder is an archive already. Change to the course's own folder.")
    target = years.folder_of(course) / label
    with course.lock(to_archive=True):
        with open_gradebook(course) as gradebook:
            stopped, students = (
                past_builds.unfinished_archive(course.db_url),
                years.students_of(gradebook),
            )
            if stopped and stopped != label:
                raise CourseError(
                    f"First finish the last one, with `courseware archive {stopped}`."
                )
            if not stopped:
                if target in years.archives_of(course) and not students:
                    say(f"archive/{label} is complete, and there is nothing more to archive.")
                    return True
                if target.exists():
                    raise CourseError(f"archive/{label} exists already. Choose another label.")
                if not students:
                    raise CourseError("There is nothing to archive: nobody has handed anything in.")
                say(OUTDATED, years.begin(gradebook, label))
        years.finish(course, label)
    say(f"The year is in archive/{label}. For an appeal, run `courseware explain` in that folder.")
    say("Its students, due dates and markers' links have left the live gradebook.")
    say("Downloads, exports and packs are where you put them.")
    if folder := exchange.folder_of(course):
        say(f"So is nbgrader's exchange, {folder}, which has this year's work and feedback.")
        say("`courseware collect` leaves those out, but `nbgrader collect` would bring them back.")
    say("Next: edit the sources for the new class, and run `courseware build`.")
    return True

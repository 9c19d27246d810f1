"""Notice a download from another class, before it is pooled with the one that was exported."""

import re
from collections.abc import Collection, Mapping

from courseware.console import plural
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms.roster import as_in_zip
from courseware.marks.lateness import late_table
from courseware.model.coursework import Coursework
from courseware.submissions.submission import read_receipt

NAMELESS = ("", "participant", "anon")


def require_same(
    course: Course,
    coursework: Coursework,
    exported: Collection[str],
    downloaded: Mapping[str, str],
    listed: Mapping[str, str],
    listed_before: Mapping[str, str],
) -> None:
    """The last three hold names by id: in the download, in its worksheet and in earlier ones.

    A few may take the module again, and a few may hand in late, so it is the majority that counts.
    """
    name, students = coursework.name, course.students(coursework)
    if not (exported := set(exported) & set(students)):
        return
    known = {student: entry.name for student, entry in late_table.read(course, name).items()}
    known |= {student.casefold(): called for student, called in listed_before.items()}
    for student in students:
        receipt = read_receipt(course.submitted / student / name)
        known[student.casefold()] = receipt.name if receipt else ""

    def is_known(student: str, called: str) -> bool:
        return student.casefold() in known and _may_be_one(known[student.casefold()], called)

    everyone = {**listed, **downloaded}
    present = {student for student, called in everyone.items() if is_known(student, called)}
    strangers = downloaded.keys() - present
    is_back = 2 * len(present & exported) > len(exported)
    is_alone = len(everyone) - len(present) == 1 < len(students)  # late, or under a new name
    if 2 * len(strangers) > len(downloaded) and not (is_back or is_alone):
        raise CourseError(
            f"This download seems to be of another class: {len(strangers)} of its "
            f"{plural(len(downloaded), 'submission')} came from outside the class whose marks for "
            f"{name} were exported. Nothing has been changed.\n"
            "For a new year, first put the last one away with `courseware archive LABEL`. "
            "If it is the same class, collect again with --same-class."
        )


def _may_be_one(name: str, other: str) -> bool:
    """Another site, or one that was reset, gives the same numbers to other people."""
    spellings = [as_in_zip(text) for text in (name, other)]
    if any(spelling in NAMELESS for spelling in spellings):
        return True
    # The worksheet and the download order, join and prefix the words in different ways.
    pairs = (spellings, spellings[::-1])
    return any(all(word in whole for word in re.findall(r"\w+", part)) for part, whole in pairs)

"""Notice a download from another class, before it is pooled with the one that was exported."""

from collections.abc import Collection, Mapping

from courseware.console import plural
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms.roster import compare_names
from courseware.marks.lateness import late_table
from courseware.model.coursework import Coursework
from courseware.model.stored import Identity
from courseware.submissions.submission import read_receipt


def require_same(
    course: Course,
    coursework: Coursework,
    exported: Collection[str],
    downloaded: Mapping[str, str],
    listed: Mapping[str, Identity],
    listed_before: Mapping[str, Identity],
) -> None:
    """Stop if most of a download is from outside the class that was exported.

    The last three arguments are by id: the names in the download, its worksheet, and earlier ones.
    A few may take the module again, and a few may hand in late, so the majority counts.
    """
    name, students = coursework.name, course.students(coursework)
    if not (exported := set(exported) & set(students)):
        return
    known = {student: entry.name for student, entry in late_table.read(course, name).items()}
    known |= {student.casefold(): who["name"] for student, who in listed_before.items()}
    for student in students:
        receipt = read_receipt(course.submitted / student / name)
        known[student.casefold()] = receipt.name if receipt else ""

    def is_known(student: str, called: str) -> bool:
        """Whether we know this id under this name. Another site gives our numbers to others."""
        before = known.get(student.casefold())
        return before is not None and not compare_names(before, called).is_somebody_else

    everyone = {student: who["name"] for student, who in listed.items()} | dict(downloaded)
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

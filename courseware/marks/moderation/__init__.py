"""The record of moderation: the sample, and how its second marks compare with the first.

Reading it writes nothing.
"""

from dataclasses import dataclass
from functools import cached_property

from courseware.marks import rubric
from courseware.marks import sheet as mark_sheets
from courseware.marks.gradebook import Gradebook
from courseware.marks.moderation import sample as samples
from courseware.marks.moderation import second_marks
from courseware.marks.moderation.agreement import Agreements
from courseware.marks.moderation.comparing import Comparison, SampledStudent, UnseenOverride
from courseware.marks.review_settings import review_settings
from courseware.marks.sheet import MarkSheet
from courseware.model.coursework import Coursework, Exercise
from courseware.model.sampled import SECOND, Member, Return
from courseware.submissions.submission import Submission


@dataclass(frozen=True)
class Moderation:
    coursework: Coursework
    drawn: str
    rule: str
    tolerance_percent: float
    drawn_from: int  # students
    marked_since: int  # students whom no drawing has considered
    members: dict[str, Member]  # by student
    comparisons: list[Comparison]
    due: int  # answers that the moderator has to see, as they stand today
    waiting: int  # of those, the unfinished
    unseen_overrides: list[UnseenOverride]
    returns: list[Return]

    @property
    def differences(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.is_difference]

    @property
    def unsettled(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.is_unsettled]

    @property
    def superseded(self) -> list[Comparison]:
        """The answers with no difference that have a superseded second mark."""
        agreed = (comparison for comparison in self.comparisons if not comparison.is_difference)
        return [c for c in agreed if c.lapse or len(c.marks) > 1]

    @cached_property
    def agreement(self) -> Agreements:
        return Agreements(self.comparisons)


def read(
    gradebook: Gradebook, coursework: Coursework, sheets: dict[str, MarkSheet] | None = None
) -> Moderation | None:
    """The record, once a sample is drawn. Give the sheets, by student, if they are at hand."""
    if not (sample := samples.stored(gradebook, coursework)):
        return None
    members, considered = sample["members"], set(sample["considered"])
    sheets = sheets or dict(mark_sheets.read_all(coursework, gradebook))
    sheets = {s: sheets[s] for s in gradebook.course.students(coursework) if s in sheets}
    marks = second_marks.read_many(gradebook, members)
    rubrics = rubric.stored(gradebook, coursework)
    sampled = [
        SampledStudent(student, sheet, marks[sheet.key], coursework, rubrics)
        for student, sheet in sheets.items()
        if sheet.key in members
    ]
    sampled.sort(key=lambda one: one.sheet.key)  # the order of ids would give names away
    percent = review_settings(gradebook.course).tolerance_percent
    places = {exercise.id: place for place, exercise in enumerate(coursework.exercises)}
    comparisons = [comparison for one in sampled for comparison in one.comparisons(percent)]
    comparisons.sort(key=lambda comparison: places.get(comparison.exercise.id, len(places)))
    done = [one.marks.is_done(*answer) for one in sampled for answer in one.subjects.items()]
    return Moderation(
        coursework,
        drawn=sample["drawn"],
        rule=sample["rule"],
        tolerance_percent=percent,
        drawn_from=len(considered),
        marked_since=sum(not s.awaiting and s.key not in considered for s in sheets.values()),
        members={one.student: members[one.sheet.key] for one in sampled},
        comparisons=comparisons,
        due=len(done),
        waiting=done.count(False),
        unseen_overrides=[override for one in sampled for override in one.unseen_overrides()],
        returns=sample["returns"],
    )


def disputed(submission: Submission, gradebook: Gradebook) -> list[Exercise]:
    """The exercises whose marks the moderator disputes, and which nobody has settled."""
    notebook, coursework = gradebook.notebook(submission), submission.coursework
    is_sampled = notebook and gradebook.get(SECOND.of(notebook.id))
    if not (is_sampled and (sheet := mark_sheets.read(submission, gradebook))):
        return []
    marks, rubrics = second_marks.read(gradebook, sheet.key), rubric.stored(gradebook, coursework)
    student = SampledStudent(submission.student, sheet, marks, coursework, rubrics)
    comparisons = student.comparisons(review_settings(gradebook.course).tolerance_percent)
    unsettled = {comparison.exercise.id for comparison in comparisons if comparison.is_unsettled}
    return [exercise for exercise in coursework.exercises if exercise.id in unsettled]

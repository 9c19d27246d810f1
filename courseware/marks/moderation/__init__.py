"""The record of moderation: the sample, and how its second marks compare with the first.

Reading it writes nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean

from courseware.marks import rubric
from courseware.marks.gradebook import Gradebook
from courseware.marks.moderation import sample as samples
from courseware.marks.moderation import second_marks
from courseware.marks.moderation.second_marks import TESTS
from courseware.marks.review_settings import review_settings
from courseware.marks.sheet import MarkSheet, read_all
from courseware.marks.sheet import read as read_sheet
from courseware.model.coursework import Coursework, Exercise
from courseware.model.second_marks import SECOND, Return, SecondMark, Settlement
from courseware.submissions.submission import Submission


@dataclass(frozen=True)
class Member:
    student: str
    reasons: list[str]
    added: str


@dataclass(frozen=True)
class Comparison:
    """One answer that the moderator has finished with."""

    student: str
    exercise: Exercise
    marker: str
    first: float  # when the moderator came to it
    moderator: str
    second: float | None  # None for an automatic mark, which gets agreement or an objection
    comment: str
    when: str
    differs: bool  # by more than the tolerance, or by an objection
    now: float  # the student's mark today
    settlement: Settlement | None
    is_unsettled: bool

    @property
    def gap(self) -> float:
        return 0 if self.second is None else self.second - self.first


@dataclass(frozen=True)
class Agreement:
    count: int
    agreed: int  # within the tolerance, or with no objection
    mean_gap: float | None  # second mark less first; None for automatic marks


@dataclass(frozen=True)
class Moderation:
    coursework: Coursework
    drawn: str
    rule: str
    tolerance_percent: float
    drawn_from: int  # students
    marked_since: int  # students whom no drawing has considered
    members: list[Member]
    comparisons: list[Comparison]
    waiting: int  # answers that the moderator has still to finish
    returns: list[Return]

    @property
    def differences(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.differs]

    @property
    def unsettled(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.is_unsettled]

    @property
    def by_question(self) -> dict[Exercise, Agreement]:
        return self._agreement(lambda c: c.exercise)

    @property
    def by_marker(self) -> dict[str, Agreement]:
        return self._agreement(lambda c: c.marker)

    @property
    def by_question_and_marker(self) -> dict[tuple[Exercise, str], Agreement]:
        return self._agreement(lambda c: (c.exercise, c.marker))

    def _agreement(self, group_of: Callable[[Comparison], object]) -> dict:
        groups = defaultdict(list)
        for comparison in self.comparisons:
            groups[group_of(comparison)].append(comparison)
        return {name: _agreement(group) for name, group in groups.items()}


def _agreement(group: list[Comparison]) -> Agreement:
    gaps = [comparison.gap for comparison in group if comparison.second is not None]
    return Agreement(len(group), sum(not c.differs for c in group), mean(gaps) if gaps else None)


def read(
    gradebook: Gradebook, coursework: Coursework, sheets: dict[str, MarkSheet] | None = None
) -> Moderation | None:
    """None until a sample has been drawn. Give the sheets, by student, if they are at hand."""
    if not (sample := samples.stored(gradebook, coursework)):
        return None
    places, considered = sample["members"], set(sample["considered"])
    students, rubrics = gradebook.course.students(coursework), rubric.stored(gradebook, coursework)
    sheets = sheets or dict(read_all(coursework, gradebook))
    sheets = {student: sheets[student] for student in students if student in sheets}
    sampled = {student: sheet for student, sheet in sheets.items() if sheet.key in places}
    stored = dict(gradebook.get_many(SECOND, places))
    marks = {
        student: second_marks.current(
            stored.get(sheet.key, {}), second_marks.due(sheet.record, coursework).bases
        )
        for student, sheet in sampled.items()
    }
    percent = review_settings(gradebook.course).tolerance_percent
    comparisons = [
        _compare(student, sheet, exercise, items, mark, percent)
        for exercise in coursework.exercises
        for items in [rubrics.get(exercise.id, [])]
        for student, sheet in sampled.items()
        if (mark := marks[student].get(exercise.id)) and second_marks.is_done(mark, items)
    ]
    return Moderation(
        coursework,
        sample["drawn"],
        sample["rule"],
        percent,
        len(considered),
        sum(not sheet.awaiting and sheet.key not in considered for sheet in sheets.values()),
        [Member(student, **places[sheet.key]) for student, sheet in sampled.items()],
        comparisons,
        sum(map(len, marks.values())) - len(comparisons),
        sample["returns"],
    )


def disputed(submission: Submission, gradebook: Gradebook) -> list[Exercise]:
    """The exercises whose marks the moderator disputes, and which nobody has settled."""
    notebook, coursework = gradebook.notebook(submission), submission.coursework
    if not (notebook and second_marks.stored(gradebook, notebook.id)):
        return []
    sheet = read_sheet(submission, gradebook)
    record = read(gradebook, coursework, {submission.student: sheet}) if sheet else None
    return [comparison.exercise for comparison in record.unsettled] if record else []


def _compare(
    student: str,
    sheet: MarkSheet,
    exercise: Exercise,
    items: list[rubric.Item],
    mark: SecondMark,
    tolerance_percent: float,
) -> Comparison:
    now, settlement = sheet.mark(exercise), mark.get("settlement")
    if entry := mark["entry"]:
        second = second_marks.score(entry, exercise, items)
        was = mark["first"] or second_marks.first_entry(sheet, exercise)
        marker, first = (was["who"], second_marks.score(was, exercise, items)) if was else ("", now)
        tolerance = exercise.points * tolerance_percent / 100 + 1e-6
        differed, differs = (abs(second - other) > tolerance for other in (first, now))
    else:
        marker, first, second = TESTS, sheet.automatic(exercise) or 0, None
        differed = differs = mark["objects"]
    is_in_queue = any(cell.name in sheet.awaiting for cell in exercise.graded_cells)
    is_settled = settlement is not None and settlement["mark"] == now
    return Comparison(
        student,
        exercise,
        marker or "Nobody yet",
        first,
        mark["who"],
        second,
        mark["comment"],
        mark["when"],
        differed or differs,
        now,
        settlement,
        not is_settled and (differs or differed and is_in_queue),
    )

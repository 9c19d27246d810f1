"""Compare one student's second marks with their first, and with the marks that count today."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from courseware.marks import rubric
from courseware.marks.moderation import second_marks
from courseware.marks.moderation.second_marks import SecondMarks
from courseware.marks.sheet import MarkSheet
from courseware.model.coursework import Coursework, Exercise
from courseware.model.sampled import SecondMark, Settlement, Subject


class Question(NamedTuple):
    """An exercise that may since have left the coursework."""

    id: str
    title: str


class Lapse(Enum):
    """Why an answer's last second mark no longer stands."""

    RESAT = "the student has since sat the coursework again"
    REMOVED = "the question has since been removed"
    CHANGED = "the answer, its points or its automatic marks have since changed"
    NEW_ITEM = "the mark scheme has since gained an item"


@dataclass(frozen=True)
class Comparison:
    """All that the moderator has said of one answer in one sitting."""

    student: str
    exercise: Question
    marks: list[SecondMark]  # oldest first; each supersedes the one before
    tolerance_percent: float
    lapse: Lapse | None
    now: float | None = None  # the mark that counts; None if the sitting or the question is over
    second_now: float | None = None  # the last second mark, by today's scheme
    is_in_queue: bool = False

    @property
    def settlement(self) -> Settlement | None:
        return second_marks.settlement_of(self.marks)

    def differed(self, mark: SecondMark) -> bool:
        """Whether this second mark, when it was given, disagreed with the first."""
        entry = mark["entry"]
        return self._are_apart(entry["score"], mark["first"], mark) if entry else mark["objects"]

    @property
    def is_difference(self) -> bool:
        """Whether there is, or ever was, something to settle."""
        return self.is_unsettled or any(self.differed(m) or m["settlements"] for m in self.marks)

    @property
    def is_unsettled(self) -> bool:
        """Whether a difference is open. It outlasts any change, until a person has looked."""
        last, settlement = self.marks[-1], self.settlement
        if self.now is None or (self.lapse and (settlement or not self.differed(last))):
            return False
        if settlement and settlement["mark"] == self.now:
            return False
        if last["objects"] or self._are_apart(self.second_now, self.now, last):
            return True
        return self.differed(last) and self.is_in_queue

    def _are_apart(self, one: float | None, other: float | None, mark: SecondMark) -> bool:
        if one is None or other is None:
            return False
        return abs(one - other) > mark["points"] * self.tolerance_percent / 100 + 1e-6


@dataclass(frozen=True)
class UnseenOverride:
    """A person's mark in place of an automatic one, which is all that a moderator is shown."""

    student: str
    exercise: Exercise
    automatic: float
    mark: float


@dataclass(frozen=True)
class SampledStudent:
    student: str
    sheet: MarkSheet
    marks: SecondMarks
    coursework: Coursework
    rubrics: rubric.Rubrics

    @property
    def subjects(self) -> dict[str, Subject]:
        """What the moderator has to see today, by exercise."""
        bases = second_marks.due(self.sheet.record, self.coursework).bases
        return {
            name: self.marks.subject(basis, self.rubrics.get(name, []))
            for name, basis in bases.items()
        }

    def comparisons(self, tolerance_percent: float) -> Iterator[Comparison]:
        exercises, subjects = {e.id: e for e in self.coursework.exercises}, self.subjects
        for name in self.marks.exercises:
            exercise = exercises.get(name)
            for sitting in range(1, self.marks.sitting + 1):
                if not (history := self.marks.history(name, sitting)):
                    continue
                last, is_resat = history[-1], sitting < self.marks.sitting
                question = Question(name, exercise.title if exercise else last["title"])
                if is_resat or not exercise:
                    over = Lapse.RESAT if is_resat else Lapse.REMOVED
                    yield Comparison(self.student, question, history, tolerance_percent, over)
                    continue
                entry, items = last["entry"], self.rubrics.get(name, [])
                yield Comparison(
                    self.student,
                    question,
                    history,
                    tolerance_percent,
                    _lapse(last["subject"], subjects.get(name)),
                    now=self.sheet.mark(exercise),
                    second_now=second_marks.score(entry, exercise, items) if entry else None,
                    is_in_queue=second_marks.is_waiting(self.sheet, exercise),
                )

    def unseen_overrides(self) -> Iterator[UnseenOverride]:
        marked_again = second_marks.due(self.sheet.record, self.coursework).by_hand
        for exercise in self.coursework.exercises:
            automatic, mark = self.sheet.automatic(exercise), self.sheet.mark(exercise)
            if exercise.id not in marked_again and automatic is not None and automatic != mark:
                yield UnseenOverride(self.student, exercise, automatic, mark)


def _lapse(then: Subject, today: Subject | None) -> Lapse | None:
    if not (today and second_marks.is_same_answer(then, today)):
        return Lapse.CHANGED
    return None if second_marks.covers(then, today) else Lapse.NEW_ITEM

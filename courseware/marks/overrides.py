"""The marks that a person gave in place of the tests', each with its reason."""

from dataclasses import dataclass

from courseware.marks.gradebook import by_a_person
from courseware.marks.sheet import FORMGRADER, MarkSheet
from courseware.model.coursework import Coursework, Exercise


@dataclass(frozen=True)
class Override:
    mark: float
    automatic: float | None  # None where the tests gave no mark
    is_whole: bool  # one mark for the exercise, so its spread over the tests means nothing
    reason: str  # the student reads it; formgrader does not insist on one
    who: str
    when: str  # empty where that was not recorded


def overrides(sheet: MarkSheet, coursework: Coursework) -> dict[str, Override]:
    """The overrides, by exercise. The sheet must have been read with its comments."""
    return {e.id: found for e in coursework.exercises if (found := _override(sheet, e))}


def _override(sheet: MarkSheet, exercise: Exercise) -> Override | None:
    if not any(by_a_person(sheet.grades[test.name]) for test in exercise.tests):
        return None
    mark, automatic = sheet.mark(exercise), sheet.automatic(exercise)
    last = sheet.last_given(exercise)
    is_whole = last["who"] != FORMGRADER
    if is_whole and mark == automatic:  # only confirmed
        return None
    reason = sheet.comment(exercise.answer) or sheet.record["problem"] or ""
    return Override(mark, automatic, is_whole, reason, last["who"], last["when"])

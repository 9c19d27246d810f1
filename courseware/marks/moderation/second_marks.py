"""A sampled student's second marks. They lie apart from the first, and change none of them."""

from dataclasses import dataclass

from courseware.marks import rubric
from courseware.marks.gradebook import Gradebook
from courseware.marks.sheet import MarkSheet, answer_digest
from courseware.model.coursework import Coursework, Exercise, digest
from courseware.model.record import Record
from courseware.model.second_marks import SECOND, SecondMark
from courseware.model.stored import Scoring

TESTS = "The tests"  # in the place of a first marker


SecondMarks = dict[str, SecondMark]  # by exercise


@dataclass(frozen=True)
class Due:
    """What a moderator has to see of one student: by exercise, a digest of the answer."""

    by_hand: dict[str, str]  # to mark again; a blank answer has 0, and is left out
    automatic: dict[str, str]  # to agree with or object to

    @property
    def bases(self) -> dict[str, str]:
        return self.by_hand | self.automatic


def stored(gradebook: Gradebook, key: str) -> SecondMarks:
    return gradebook.get(SECOND.of(key)) or {}


def store(gradebook: Gradebook, key: str, marks: SecondMarks) -> None:
    gradebook.put(SECOND.of(key), marks)


def due(record: Record, coursework: Coursework) -> Due:
    found = Due({}, {})
    for exercise in coursework.exercises:
        outcome = record["exercises"].get(exercise.id)
        basis = [answer_digest(record, exercise), exercise.points]
        if outcome and exercise.tests:
            found.automatic[exercise.id] = digest([*basis, outcome["scores"]])
        elif exercise.points and not (outcome and outcome["scores"].get(exercise.id) == 0):
            found.by_hand[exercise.id] = digest(basis)
    return found


def current(marks: SecondMarks, bases: dict[str, str]) -> dict[str, SecondMark | None]:
    """None where there is no mark, or it was given for something that has since changed."""
    return {
        name: marks[name] if name in marks and marks[name]["basis"] == basis else None
        for name, basis in bases.items()
    }


def begin(sheet: MarkSheet, exercise: Exercise, basis: str, who: str) -> SecondMark:
    return SecondMark(
        basis=basis,
        items=[],
        entry=None,
        objects=False,
        first=first_entry(sheet, exercise),
        comment="",
        is_finished=False,
        who=who,
        when="",
    )


def is_done(mark: SecondMark | None, items: list[rubric.Item]) -> bool:
    """As with a first mark, a new item sends it back to the queue."""
    return bool(mark and mark["is_finished"] and all(item.id in mark["items"] for item in items))


def first_entry(sheet: MarkSheet, exercise: Exercise) -> Scoring | None:
    """The first mark as it stands. One without ticks has its score as its adjustment."""
    if not (who := sheet.marker(exercise)):
        return None
    mark = sheet.mark(exercise)
    return sheet.entry(exercise) or Scoring(ticks=[], adjustment=mark, score=mark, who=who)


def score(entry: Scoring, exercise: Exercise, items: list[rubric.Item]) -> float:
    """By today's scheme, since a reweighted item applies to everyone."""
    if not (items and entry["ticks"]):
        return entry["score"]
    return rubric.score(exercise, items, entry["ticks"], entry["adjustment"])

"""A sampled student's second marks. They lie apart from the first, and change none of them."""

from typing import NotRequired, TypedDict, cast

from courseware.marks import rubric
from courseware.marks.gradebook import Gradebook
from courseware.marks.sheet import Entry, MarkSheet, answer_digest
from courseware.model.coursework import Exercise, digest
from courseware.model.record import Record

TESTS = "The tests"  # in the place of a first marker


class Settlement(TypedDict):
    mark: float
    reason: str
    when: str


class SecondMark(TypedDict):
    basis: str  # see `basis`
    items: list[int]  # those that the scheme then had
    entry: Entry | None  # None for an automatic mark, and until there is a mark
    objects: bool  # to an automatic mark
    first: Entry | None  # as it stood when the moderator came to it
    comment: str  # for the lecturer
    is_finished: bool
    who: str
    when: str
    settlement: NotRequired[Settlement]


SecondMarks = dict[str, SecondMark]  # by exercise


def stored(gradebook: Gradebook, key: str) -> SecondMarks:
    return cast(SecondMarks, gradebook.get(f"second/{key}") or {})


def store(gradebook: Gradebook, key: str, marks: SecondMarks) -> None:
    gradebook.put(f"second/{key}", marks)


def is_automatic(record: Record, exercise: Exercise) -> bool:
    """Then the moderator agrees or objects."""
    return bool(exercise.tests) and exercise.id in record["exercises"]


def is_by_hand(record: Record, exercise: Exercise) -> bool:
    """Then the moderator gives a mark. A blank answer has 0, and needs none."""
    if not (outcome := record["exercises"].get(exercise.id)):
        return exercise.points > 0
    return exercise.by_person and outcome["scores"].get(exercise.id) is None


def basis(record: Record, exercise: Exercise) -> str:
    """What a second mark is given for. When this changes, the moderator looks again."""
    scores = record["exercises"][exercise.id]["scores"] if is_automatic(record, exercise) else None
    return digest([answer_digest(record, exercise), scores, exercise.points])


def current(marks: SecondMarks, record: Record, exercise: Exercise) -> SecondMark | None:
    mark = marks.get(exercise.id)
    return mark if mark and mark["basis"] == basis(record, exercise) else None


def is_done(mark: SecondMark | None, items: list[rubric.Item]) -> bool:
    """As with a first mark, a new item sends it back to the queue."""
    return bool(mark and mark["is_finished"] and all(item.id in mark["items"] for item in items))


def first_entry(sheet: MarkSheet, exercise: Exercise) -> Entry | None:
    """The first mark as it stands. One without ticks has its score as its adjustment."""
    if not (who := sheet.marker(exercise)):
        return None
    mark = sheet.mark(exercise)
    return sheet.entry(exercise) or Entry(ticks=[], adjustment=mark, score=mark, who=who)


def score(entry: Entry, exercise: Exercise, items: list[rubric.Item]) -> float:
    """By today's scheme, since a reweighted item applies to everyone."""
    if not (items and entry["ticks"]):
        return entry["score"]
    return rubric.score(exercise, items, entry["ticks"], entry["adjustment"])

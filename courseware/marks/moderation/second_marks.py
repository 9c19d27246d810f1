"""A sampled student's second marks. They lie apart from the first, and change none of them."""

from collections.abc import Collection
from dataclasses import dataclass

from courseware.marks import rubric
from courseware.marks.gradebook import Gradebook
from courseware.marks.sheet import MarkSheet, answer_digest, now
from courseware.model.coursework import Coursework, Exercise, digest
from courseware.model.record import Record
from courseware.model.sampled import (
    SECOND,
    DraftMark,
    FirstMark,
    SecondMark,
    SecondRecord,
    Settlement,
    Subject,
)
from courseware.model.stored import SITTINGS, Scoring


@dataclass(frozen=True)
class Due:
    """What a moderator has to see of one student: by exercise, a digest of the answer."""

    by_hand: dict[str, str]  # to mark again; a blank answer has 0, and is left out
    automatic: dict[str, str]  # to agree with or object to

    @property
    def bases(self) -> dict[str, str]:
        return self.by_hand | self.automatic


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


class SecondMarks:
    """One student's record. Nothing here changes or removes a finished mark or a settlement."""

    def __init__(self, key: str, stored: SecondRecord | None, sitting: int) -> None:
        self.key, self.sitting = key, sitting
        self._stored = stored or SecondRecord(first_marks={}, drafts={}, marks={})

    @property
    def exercises(self) -> list[str]:
        """The exercises that have ever had a second mark."""
        return list(self._stored["marks"])

    def subject(self, basis: str, items: list[rubric.Item]) -> Subject:
        return Subject(sitting=self.sitting, basis=basis, items=[item.id for item in items])

    def history(self, exercise: str, sitting: int | None = None) -> list[SecondMark]:
        """The finished marks of one sitting, by default the present one, oldest first."""
        marks = self._stored["marks"].get(exercise, [])
        return [mark for mark in marks if mark["subject"]["sitting"] == (sitting or self.sitting)]

    def entered(self, exercise: str, subject: Subject) -> DraftMark | None:
        """What the moderator last entered for this very answer, finished or not."""
        history = self.history(exercise)
        for entered in [self._stored["drafts"].get(exercise), *history[-1:]]:
            if entered and is_same_answer(entered["subject"], subject):
                return entered
        return None

    def is_done(self, exercise: str, subject: Subject) -> bool:
        """Whether it is marked. As with a first mark, a new item sends it back to the queue."""
        history = self.history(exercise)
        if not history or self.entered(exercise, subject) is not history[-1]:
            return False
        return covers(history[-1]["subject"], subject)

    def enter(self, exercise: str, draft: DraftMark) -> None:
        """Keep a draft, unless it only repeats the last finished mark."""
        self._stored["drafts"][exercise] = draft
        for last in self.history(exercise)[-1:]:
            if is_same_verdict(last, draft) and last["comment"] == draft["comment"]:
                del self._stored["drafts"][exercise]

    def finish(self, sheet: MarkSheet, exercise: Exercise, items: list[rubric.Item]) -> None:
        """Add the draft, if there is one, to the record, beside the first mark."""
        if not (draft := self._stored["drafts"].pop(exercise.id, None)):
            return
        marker, first = "", sheet.automatic(exercise)
        if draft["entry"]:
            entry = self.keep_first_mark(sheet, exercise, draft["subject"])
            marker, first = (entry["who"], score(entry, exercise, items)) if entry else ("", None)
        mark = SecondMark(
            **draft,
            when=now(),
            title=exercise.title,
            points=exercise.points,
            marker=marker,
            first=first,
            settlements=[],
        )
        self._stored["marks"].setdefault(exercise.id, []).append(mark)

    def settle(self, exercise: str, settlement: Settlement) -> None:
        self.history(exercise)[-1]["settlements"].append(settlement)

    def keep_first_mark(
        self, sheet: MarkSheet, exercise: Exercise, subject: Subject
    ) -> Scoring | None:
        """Return the first mark of this answer. Once one is kept, no later change replaces it."""
        kept = self._stored["first_marks"].get(exercise.id)
        if kept and covers(kept["subject"], subject):
            return kept["entry"]
        if not (who := sheet.marker(exercise)) or is_waiting(sheet, exercise):
            return None
        mark = sheet.mark(exercise)
        entry = sheet.entry(exercise) or Scoring(ticks=[], adjustment=mark, score=mark, who=who)
        self._stored["first_marks"][exercise.id] = FirstMark(subject=subject, entry=entry)
        return entry

    def store(self, gradebook: Gradebook) -> None:
        gradebook.put(SECOND.of(self.key), self._stored)


def read_many(gradebook: Gradebook, keys: Collection[str]) -> dict[str, SecondMarks]:
    stored = dict(gradebook.get_many(SECOND, keys))
    ended = {key: len(kept["earlier"]) for key, kept in gradebook.get_many(SITTINGS, keys)}
    return {key: SecondMarks(key, stored.get(key), ended.get(key, 0) + 1) for key in keys}


def read(gradebook: Gradebook, key: str) -> SecondMarks:
    return read_many(gradebook, [key])[key]


def keep_first_marks(gradebook: Gradebook, coursework: Coursework, sheet: MarkSheet) -> None:
    """Note a sampled student's first marks, before anything can change them."""
    marks, rubrics = read(gradebook, sheet.key), rubric.stored(gradebook, coursework)
    bases = due(sheet.record, coursework).by_hand
    for exercise in coursework.exercises:
        if exercise.id in bases:
            subject = marks.subject(bases[exercise.id], rubrics.get(exercise.id, []))
            marks.keep_first_mark(sheet, exercise, subject)
    marks.store(gradebook)


def is_waiting(sheet: MarkSheet, exercise: Exercise) -> bool:
    return any(cell.name in sheet.awaiting for cell in exercise.graded_cells)


def is_same_answer(then: Subject, today: Subject) -> bool:
    return then["sitting"] == today["sitting"] and then["basis"] == today["basis"]


def covers(then: Subject, today: Subject) -> bool:
    """Whether a mark given then was for today's answer, by every item of today's scheme."""
    return is_same_answer(then, today) and set(today["items"]) <= set(then["items"])


def is_same_verdict(earlier: DraftMark, later: DraftMark) -> bool:
    """Whether two entries differ in no more than their comments and who made them."""

    def verdict(draft: DraftMark) -> object:
        entry = draft["entry"]
        return (entry["ticks"], entry["adjustment"]) if entry else draft["objects"]

    return covers(earlier["subject"], later["subject"]) and verdict(earlier) == verdict(later)


def score(entry: Scoring, exercise: Exercise, items: list[rubric.Item]) -> float:
    """An entry's mark by today's scheme, since a reweighted item applies to everyone."""
    if not (items and entry["ticks"]):
        return entry["score"]
    return rubric.score(exercise, items, entry["ticks"], entry["adjustment"])


def settlement_of(history: list[SecondMark]) -> Settlement | None:
    """The last settlement of what the moderator now says."""
    alike = [mark for mark in history if is_same_verdict(mark, history[-1])]
    settlements = [settlement for mark in alike for settlement in mark["settlements"]]
    return settlements[-1] if settlements else None

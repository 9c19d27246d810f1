"""The moderator's queues. Nothing that they show comes from a first mark, and names are hidden."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from markupsafe import Markup

from courseware.marks import entering
from courseware.marks.moderation import sample, second_marks
from courseware.marks.moderation.second_marks import Due, SecondMarks
from courseware.marks.sheet import MarkSheet
from courseware.model.coursework import Coursework, Exercise, Json, digest
from courseware.model.sampled import DraftMark, Subject
from courseware.model.stored import MARKED
from courseware.pages.hiding_names import NameHider, signatures, text_of
from courseware.reviewing import answers
from courseware.reviewing.desk import CHANGED, Conflict, Desk, Refusal
from courseware.reviewing.queues import MOST_COMMENTS, Marks, Queue
from courseware.submissions.submission import Submission

CODE = "/code"  # no exercise can have this id


@dataclass(frozen=True)
class SecondTask:
    """What one queue asks of the moderator for one student."""

    marks: SecondMarks
    subjects: dict[str, Subject]  # by exercise

    @property
    def entered(self) -> dict[str, DraftMark | None]:
        return {name: self.marks.entered(name, subject) for name, subject in self.subjects.items()}

    @property
    def comment(self) -> str:
        comments = (draft["comment"] for draft in self.entered.values() if draft)
        return next(filter(None, comments), "")

    @property
    def is_done(self) -> bool:
        return all(self.marks.is_done(name, subject) for name, subject in self.subjects.items())

    @property
    def settled(self) -> list[str]:
        """The exercises on which the lecturer has settled a difference."""
        histories = {name: self.marks.history(name) for name in self.subjects}
        return [name for name, marks in histories.items() if any(m["settlements"] for m in marks)]


class Sampled:
    """Read once for a request, however many queues it has."""

    def __init__(self, desk: Desk) -> None:
        self.desk, drawn = desk, sample.stored(desk.gradebook, desk.coursework)
        self.keys = drawn["members"].keys() if drawn else frozenset[str]()

    @cached_property
    def work(self) -> dict[str, tuple[Due, SecondMarks]]:
        marks = second_marks.read_many(self.desk.gradebook, self.keys)
        records = sorted(self.desk.gradebook.texts(MARKED, self.keys))
        return {k: (_due(text, self.desk.coursework), marks[k]) for k, text in records}


class SecondQueue(Queue):
    stage = "second"
    sampled: Sampled

    @abstractmethod
    def _bases(self, due: Due) -> dict[str, str]: ...

    @abstractmethod
    def _score(self, task: SecondTask) -> float | None: ...

    @abstractmethod
    def _work(self, submission: Submission, sheet: MarkSheet, cells: list[Json]) -> Json: ...

    @abstractmethod
    def _enter(self, task: SecondTask, comment: str, change: Json) -> bool:
        """Keep the change as drafts, and say whether they are complete enough to finish."""

    def comments(self) -> list[str]:
        counts = Counter(task.comment for task in self._tasks.values() if task.comment)
        return [comment for comment, _ in counts.most_common(MOST_COMMENTS)]

    @cached_property
    def _tasks(self) -> dict[str, SecondTask]:
        tasks = {key: self._task(due, marks) for key, (due, marks) in self.sampled.work.items()}
        return {key: task for key, task in tasks.items() if task.subjects}

    def _task(self, due: Due, marks: SecondMarks) -> SecondTask:
        bases = self._bases(due).items()
        return SecondTask(marks, {name: marks.subject(basis, self.items) for name, basis in bases})

    def _read_marks(self) -> Marks:
        return {key: (self._score(task), not task.is_done) for key, task in self._tasks.items()}

    def _find(self, key: str) -> tuple[Submission, MarkSheet, SecondTask]:
        if key in self.sampled.keys:
            submission, sheet = self.desk.find(self._student(key))
            due = second_marks.due(sheet.record, self.desk.coursework)
            if (task := self._task(due, second_marks.read(self.gradebook, key))).subjects:
                return submission, sheet, task
        raise Refusal("There is no such answer.")

    def _standing(self, task: SecondTask) -> Json:
        version = digest([task.subjects, task.entered, task.settled, repr(self.items)])
        return {"version": version, "score": self._score(task), "finished": task.is_done}

    def shown(self, key: str) -> Json:
        submission, sheet, task = self._find(key)
        cells = answers.cells_of(submission)
        shown = {
            "marks": task.entered,
            "comment": task.comment,
            "settled": task.settled,
            "hide": self._hider(submission, cells),
        }
        return shown | self._standing(task) | self._work(submission, sheet, cells)

    def _hider(self, submission: Submission, cells: list[Json]) -> Callable[[str], Markup]:
        signed = signatures(map(text_of, cells), submission.coursework)
        hider = NameHider(submission.coursework, self.desk.known_as(submission) + signed)
        return lambda page: Markup(hider.html(str(page)))

    def _save(self, key: str, version: str | None, **change: Any) -> Json:
        self.gradebook.lock(self.desk.coursework)
        _, sheet, task = self._find(key)
        if version not in (None, self._standing(task)["version"]):
            raise Conflict(CHANGED)
        is_complete = self._enter(task, entering.within_limit(change["comment"]), change)
        if is_complete and change["finish"]:
            for name in task.subjects:
                task.marks.finish(sheet, self.desk.exercise(name), self.items)
        task.marks.store(self.gradebook)
        return self._standing(task)


class SecondQuestion(SecondQueue):
    """A question that was marked by hand, as every one is in a submission that has no notebook."""

    def __init__(self, desk: Desk, exercise: Exercise, who: str, sampled: Sampled) -> None:
        title = exercise.title
        if exercise.tests:
            title += ", where it was marked from files"
        super().__init__(desk, [exercise], who, exercise.id, title)
        self.exercise, self.sampled = exercise, sampled

    def file(self, key: str, name: str) -> Path | None:
        submission, sheet, _ = self._find(key)
        return _files(submission).get(name) if sheet.record["problem"] else None

    def _bases(self, due: Due) -> dict[str, str]:
        return {self.id: due.by_hand[self.id]} if self.id in due.by_hand else {}

    def _score(self, task: SecondTask) -> float | None:
        entry = draft["entry"] if (draft := task.entered[self.id]) else None
        return second_marks.score(entry, self.exercise, self.items) if entry else None

    def shown(self, key: str) -> Json:
        shown = super().shown(key)
        return shown | {"entry": (shown["marks"][self.id] or {}).get("entry")}

    def _work(self, submission: Submission, sheet: MarkSheet, cells: list[Json]) -> Json:
        work = answers.unmarked(self.desk.coursework, sheet.record, self.exercise, cells, True)
        return work | {"files": list(_files(submission)) if sheet.record["problem"] else None}

    def _enter(self, task: SecondTask, comment: str, change: Json) -> bool:
        entry = old["entry"] if (old := task.entered[self.id]) else None
        # An old entry is scored again, since the scheme may have been reweighted.
        if given := change if change.get("ticks") is not None else entry:
            ticks, adjustment = given["ticks"], given["adjustment"]
            entry = entering.entry_of(self.exercise, self.items, self.who, ticks, adjustment)
        subject = task.subjects[self.id]
        draft = DraftMark(
            subject=subject, entry=entry, objects=False, comment=comment, who=self.who
        )
        task.marks.enter(self.id, draft)
        return bool(entry and (comment or not (self.items and entry["adjustment"])))


class CodeCheck(SecondQueue):
    """All of one student's tested code. Its items are the exercises, and a tick agrees with one."""

    template = "code.html"

    def __init__(self, desk: Desk, who: str, sampled: Sampled) -> None:
        tested = [exercise for exercise in desk.coursework.exercises if exercise.tests]
        super().__init__(desk, tested, who, CODE, "Code and its automatic marks")
        self.sampled = sampled

    def _bases(self, due: Due) -> dict[str, str]:
        return due.automatic

    def _score(self, task: SecondTask) -> int | None:
        agreed = sum(not draft["objects"] for draft in task.entered.values() if draft)
        return agreed if agreed or task.is_done else None

    def _work(self, submission: Submission, sheet: MarkSheet, cells: list[Json]) -> Json:
        tested = [e for e in self.exercises if e.id in sheet.record["exercises"]]
        return {
            "breakdowns": [answers.tested(submission, sheet, exercise) for exercise in tested],
            "work_of": lambda e: answers.unmarked(self.desk.coursework, sheet.record, e, cells),
        }

    def _enter(self, task: SecondTask, comment: str, change: Json) -> bool:
        """Keep a draft for each exercise. The ticks are the places of those agreed, from 1."""
        ticks, is_given = change.get("ticks"), True
        if ticks is None:
            entered = enumerate(task.entered.values(), start=1)
            ticks = [place for place, draft in entered if draft and not draft["objects"]]
            is_given = bool(ticks) or task.is_done
        objected = [name for place, name in enumerate(task.subjects, start=1) if place not in ticks]
        for name, subject in task.subjects.items():
            objects = name in objected
            said = comment if objects or not objected else ""
            draft = DraftMark(
                subject=subject, entry=None, objects=objects, comment=said, who=self.who
            )
            task.marks.enter(name, draft)
        return is_given and bool(comment or not objected)


def queues(desk: Desk, who: str) -> list[SecondQueue]:
    sampled = Sampled(desk)
    questions = [SecondQuestion(desk, e, who, sampled) for e in desk.coursework.exercises]
    return [*questions, CodeCheck(desk, who, sampled)]


def queue(desk: Desk, name: str, who: str) -> SecondQueue:
    if name == CODE:
        return CodeCheck(desk, who, Sampled(desk))
    return SecondQuestion(desk, desk.exercise(name), who, Sampled(desk))


@lru_cache(maxsize=2048)
def _due(record: str, coursework: Coursework) -> Due:
    """What is due, remembered: decoding records would be most of the wait for an answer."""
    return second_marks.due(json.loads(record), coursework)


def _files(submission: Submission) -> dict[str, Path]:
    """A submission's files under numbers, since students put their names in those of files."""
    paths = answers.files(submission).values()
    return {f"file-{number}{path.suffix[:6]}": path for number, path in enumerate(paths, start=1)}

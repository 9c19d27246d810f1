"""The moderator's queues. Nothing that they show comes from a first mark, and names are hidden."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, cast

from markupsafe import Markup

from courseware.marks import entering
from courseware.marks.moderation import sample, second_marks
from courseware.marks.moderation.second_marks import Due, SecondMarks
from courseware.marks.sheet import MarkSheet, now
from courseware.model.coursework import Coursework, Exercise, Json, digest
from courseware.model.second_marks import SECOND, SecondMark
from courseware.model.stored import MARKED
from courseware.pages.names import NameHider, signatures
from courseware.reviewing import answers
from courseware.reviewing.desk import CHANGED, Conflict, Desk, Refusal
from courseware.reviewing.queues import MOST_COMMENTS, Marks, Queue
from courseware.submissions.submission import Submission

CODE = "/code"  # no exercise can have this id

Current = dict[str, SecondMark | None]  # for each exercise that a queue takes from one student


class Sampled:
    """Read once for a request, however many queues it has."""

    def __init__(self, desk: Desk) -> None:
        self.desk, drawn = desk, sample.stored(desk.gradebook, desk.coursework)
        self.keys = drawn["members"].keys() if drawn else frozenset[str]()

    @cached_property
    def work(self) -> dict[str, tuple[Due, SecondMarks]]:
        marks = dict(self.desk.gradebook.get_many(SECOND, self.keys))
        records = sorted(self.desk.gradebook.texts(MARKED, self.keys))
        return {k: (_due(text, self.desk.coursework), marks.get(k, {})) for k, text in records}


class SecondQueue(Queue):
    stage = "second"
    sampled: Sampled

    @abstractmethod
    def _bases(self, due: Due) -> dict[str, str]: ...

    @abstractmethod
    def _score(self, current: Current) -> float | None: ...

    @abstractmethod
    def _work(self, submission: Submission, sheet: MarkSheet, cells: list[Json]) -> Json: ...

    @abstractmethod
    def _changes(self, old: Current, comment: str, change: Json) -> dict[str, Json]:
        """By exercise, the parts of its second mark to replace."""

    def comments(self) -> list[str]:
        counts = Counter(filter(None, map(_comment, self._class.values())))
        return [comment for comment, _ in counts.most_common(MOST_COMMENTS)]

    @cached_property
    def _class(self) -> dict[str, Current]:
        return {
            key: second_marks.current(marks, bases)
            for key, (due, marks) in self.sampled.work.items()
            if (bases := self._bases(due))
        }

    def _read_marks(self) -> Marks:
        return {key: (self._score(c), not self._is_done(c)) for key, c in self._class.items()}

    def _is_done(self, current: Current) -> bool:
        return all(second_marks.is_done(mark, self.items) for mark in current.values())

    def _find(self, key: str) -> tuple[Submission, MarkSheet, dict[str, str]]:
        if key in self.sampled.keys:
            submission, sheet = self.desk.find(self._student(key))
            if bases := self._bases(second_marks.due(sheet.record, self.desk.coursework)):
                return submission, sheet, bases
        raise Refusal("There is no such answer.")

    def _standing(self, bases: dict[str, str], current: Current) -> Json:
        version = digest([bases, current, repr(self.items)])
        return {
            "version": version,
            "score": self._score(current),
            "finished": self._is_done(current),
        }

    def shown(self, key: str) -> Json:
        submission, sheet, bases = self._find(key)
        current = second_marks.current(second_marks.stored(self.gradebook, key), bases)
        cells = answers.cells_of(submission)
        shown = {
            "marks": current,
            "comment": _comment(current),
            "hide": self._hider(submission, cells),
        }
        return shown | self._standing(bases, current) | self._work(submission, sheet, cells)

    def _hider(self, submission: Submission, cells: list[Json]) -> Callable[[str], Markup]:
        signed = signatures({"cells": cells}, submission.coursework)
        hider = NameHider(submission.coursework, self.desk.known_as(submission) + signed)
        return lambda page: Markup(hider.html(str(page)))

    def _save(self, key: str, version: str | None, **change: Any) -> Json:
        self.gradebook.lock(self.desk.coursework)
        _, sheet, bases = self._find(key)
        old = second_marks.current(marks := second_marks.stored(self.gradebook, key), bases)
        if version not in (None, self._standing(bases, old)["version"]):
            raise Conflict(CHANGED)
        comment = entering.within_limit(change["comment"])
        for name, new in self._changes(old, comment, change).items():
            mark = old[name] or second_marks.begin(
                sheet, self.desk.exercise(name), bases[name], self.who
            )
            if any(mark.get(part) != new[part] for part in new.keys() & {"entry", "objects"}):
                mark.pop("settlement", None)  # the moderator has thought again
                mark["who"] = self.who
            marks[name] = cast(SecondMark, mark | new | {"when": now()})
        second_marks.store(self.gradebook, key, marks)
        return self._standing(bases, second_marks.current(marks, bases))


class SecondQuestion(SecondQueue):
    """A question that was marked by hand, as every one is in a submission that has no notebook."""

    def __init__(self, desk: Desk, exercise: Exercise, who: str, sampled: Sampled) -> None:
        title = exercise.title + ", where it was marked from files" * bool(exercise.tests)
        super().__init__(desk, [exercise], who, exercise.id, title)
        self.exercise, self.sampled = exercise, sampled

    def file(self, key: str, name: str) -> Path | None:
        submission, sheet, _ = self._find(key)
        return _files(submission).get(name) if sheet.record["problem"] else None

    def _bases(self, due: Due) -> dict[str, str]:
        return {self.id: due.by_hand[self.id]} if self.id in due.by_hand else {}

    def _score(self, current: Current) -> float | None:
        entry = mark["entry"] if (mark := current[self.id]) else None
        return second_marks.score(entry, self.exercise, self.items) if entry else None

    def shown(self, key: str) -> Json:
        shown = super().shown(key)
        return shown | {"entry": (shown["marks"][self.id] or {}).get("entry")}

    def _work(self, submission: Submission, sheet: MarkSheet, cells: list[Json]) -> Json:
        work = answers.unmarked(self.desk.coursework, sheet.record, self.exercise, cells, True)
        return work | {"files": list(_files(submission)) if sheet.record["problem"] else None}

    def _changes(self, old: Current, comment: str, change: Json) -> dict[str, Json]:
        entry = mark["entry"] if (mark := old[self.id]) else None
        if (ticks := change.get("ticks")) is not None:
            entry = entering.entry_of(
                self.exercise, self.items, self.who, ticks, change["adjustment"]
            )
        is_explained = entry and (comment or not (self.items and entry["adjustment"]))
        is_finished = bool(is_explained and (change["finish"] or self._is_done(old)))
        new = {"entry": entry, "comment": comment, "is_finished": is_finished}
        return {self.id: new | {"items": [item.id for item in self.items]}}


class CodeCheck(SecondQueue):
    """All of one student's tested code. Its items are the exercises, and a tick agrees with one."""

    template = "code.html"

    def __init__(self, desk: Desk, who: str, sampled: Sampled) -> None:
        tested = [exercise for exercise in desk.coursework.exercises if exercise.tests]
        super().__init__(desk, tested, who, CODE, "Code and its automatic marks")
        self.sampled = sampled

    def _bases(self, due: Due) -> dict[str, str]:
        return due.automatic

    def _score(self, current: Current) -> int | None:
        agreed = sum(not mark["objects"] for mark in current.values() if mark)
        return agreed if agreed or self._is_done(current) else None

    def _work(self, submission: Submission, sheet: MarkSheet, cells: list[Json]) -> Json:
        tested = [e for e in self.exercises if e.id in sheet.record["exercises"]]
        return {
            "accounts": [answers.tested(submission, sheet, exercise) for exercise in tested],
            "work_of": lambda e: answers.unmarked(self.desk.coursework, sheet.record, e, cells),
        }

    def _changes(self, old: Current, comment: str, change: Json) -> dict[str, Json]:
        """The ticks are the places of the exercises, from 1."""
        ticks, is_given = change.get("ticks"), True
        if ticks is None:
            ticks = [n for n, mark in enumerate(old.values(), 1) if mark and not mark["objects"]]
            is_given = bool(ticks) or self._is_done(old)
        objected = [name for n, name in enumerate(old, start=1) if n not in ticks]
        is_explained = is_given and bool(comment or not objected)
        is_finished = is_explained and (change["finish"] or self._is_done(old))
        return {
            name: {
                "objects": name in objected,
                "comment": comment if name in objected or not objected else "",
                "is_finished": is_finished,
            }
            for name in old
        }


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
    """Decoding the sample's records would be most of the wait for the next answer."""
    return second_marks.due(json.loads(record), coursework)


def _files(submission: Submission) -> dict[str, Path]:
    """Under numbers, since students put their names in those of their files."""
    paths = answers.files(submission).values()
    return {f"file-{number}{path.suffix[:6]}": path for number, path in enumerate(paths, start=1)}


def _comment(current: Current) -> str:
    return next((mark["comment"] for mark in current.values() if mark and mark["comment"]), "")

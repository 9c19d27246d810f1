"""The moderator's queues. Nothing that they show comes from a first mark, and names are hidden."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from markupsafe import Markup

from courseware.marks import entering
from courseware.marks.moderation import sample, second_marks
from courseware.marks.moderation.second_marks import SecondMark, SecondMarks
from courseware.marks.sheet import MarkSheet, now
from courseware.model.coursework import Exercise, Json, digest
from courseware.model.record import Record
from courseware.pages.accounts import automatic_account
from courseware.pages.names import NameHider, signatures
from courseware.reviewing import answers
from courseware.reviewing.desk import CHANGED, Conflict, Desk, Refusal
from courseware.reviewing.queues import MOST_COMMENTS, Marks, Queue
from courseware.submissions.submission import Submission

CODE = "/code"  # no exercise can have this id


class Sampled:
    """Read once for a request, however many queues it has."""

    def __init__(self, desk: Desk) -> None:
        self.gradebook, drawn = desk.gradebook, sample.stored(desk.gradebook, desk.coursework)
        self.keys = sorted(drawn["members"]) if drawn else []

    @cached_property
    def work(self) -> dict[str, tuple[Record, SecondMarks]]:
        records, marks = (dict(self.gradebook.get_many(k, self.keys)) for k in ("marked", "second"))
        return {k: (cast(Record, records[k]), marks.get(k, {})) for k in self.keys if k in records}


class SecondQueue(Queue):
    stage = "second"
    sampled: Sampled

    def comments(self) -> list[str]:
        every = (marks.get(e.id) for _, marks in self.sampled.work.values() for e in self.exercises)
        counts = Counter(mark["comment"] for mark in every if mark and mark["comment"])
        return [comment for comment, _ in counts.most_common(MOST_COMMENTS)]

    def _find(self, key: str) -> tuple[Submission, MarkSheet, SecondMarks]:
        if key not in self.sampled.keys:
            raise Refusal("There is no such answer.")
        return *self.desk.find(self._student(key)), second_marks.stored(self.gradebook, key)

    def _hider(self, submission: Submission, cells: list[Json]) -> Callable[[str], Markup]:
        signed = signatures({"cells": cells}, submission.coursework)
        hider = NameHider(submission.coursework, self.desk.known_as(submission) + signed)
        return lambda page: Markup(hider.html(str(page)))

    def _version(self, record: Record, marks: SecondMarks) -> str:
        seen = [(second_marks.basis(record, e), marks.get(e.id)) for e in self.exercises]
        return digest([seen, repr(self.items)])

    def _editing(self, key: str, version: str | None) -> tuple[MarkSheet, SecondMarks]:
        self.gradebook.lock(self.desk.coursework)
        _, sheet, marks = self._find(key)
        if version not in (None, self._version(sheet.record, marks)):
            raise Conflict(CHANGED)
        return sheet, marks

    def _revise(self, sheet: MarkSheet, marks: SecondMarks, exercise: Exercise, **new: Any) -> None:
        """A settlement lapses if the moderator thinks again."""
        mark = second_marks.current(marks, sheet.record, exercise) or SecondMark(
            basis=second_marks.basis(sheet.record, exercise),
            items=[],
            entry=None,
            objects=False,
            first=second_marks.first_entry(sheet, exercise),
            comment="",
            is_finished=False,
            who=self.who,
            when="",
        )
        if any(mark.get(part) != new[part] for part in new.keys() & {"entry", "objects"}):
            mark.pop("settlement", None)
            new["who"] = self.who
        marks[exercise.id] = cast(SecondMark, mark | new | {"when": now()})


class SecondQuestion(SecondQueue):
    """A question that was marked by hand, as every one is in a submission that has no notebook."""

    def __init__(self, desk: Desk, exercise: Exercise, who: str, sampled: Sampled) -> None:
        super().__init__(desk, [exercise], who, exercise.id, exercise.title)
        self.exercise, self.sampled = exercise, sampled

    def _read_marks(self) -> Marks:
        return {
            key: (self._score(mark), not second_marks.is_done(mark, self.items))
            for key, (record, marks) in self.sampled.work.items()
            if second_marks.is_by_hand(record, self.exercise)
            for mark in [second_marks.current(marks, record, self.exercise)]
        }

    def _score(self, mark: SecondMark | None) -> float | None:
        entry = mark["entry"] if mark else None
        return second_marks.score(entry, self.exercise, self.items) if entry else None

    def _shown(self, key: str) -> Json:
        submission, sheet, marks = self._find(key)
        cells, record = answers.cells_of(submission), sheet.record
        mark = second_marks.current(marks, record, self.exercise)
        return answers.unmarked(self.desk.coursework, record, self.exercise, cells, True) | {
            "hide": self._hider(submission, cells),
            "files": list(_files(submission)) if record["problem"] else None,
            "version": self._version(record, marks),
            "score": self._score(mark),
            "is_finished": second_marks.is_done(mark, self.items),
            "entry": mark["entry"] if mark else None,
            "comment": mark["comment"] if mark else "",
        }

    def _save(self, key: str, version: str | None, **change: Any) -> Json:
        sheet, marks = self._editing(key, version)
        if not second_marks.is_by_hand(sheet.record, self.exercise):
            raise Refusal("There is no such answer.")
        old = second_marks.current(marks, sheet.record, self.exercise)
        entry, comment = old["entry"] if old else None, entering.within_limit(change["comment"])
        if (ticks := change.get("ticks")) is not None:
            entry = entering.entry_of(
                self.exercise, self.items, self.who, ticks, change["adjustment"]
            )
        is_explained = entry and (comment or not (self.items and entry["adjustment"]))
        is_finished = bool(
            is_explained and (change["finish"] or second_marks.is_done(old, self.items))
        )
        items = [item.id for item in self.items]
        new = {"entry": entry, "comment": comment, "is_finished": is_finished, "items": items}
        self._revise(sheet, marks, self.exercise, **new)
        second_marks.store(self.gradebook, key, marks)
        score = self._score(marks[self.id])
        return {
            "version": self._version(sheet.record, marks),
            "score": score,
            "finished": is_finished,
        }

    def file(self, key: str, name: str) -> Path | None:
        submission, sheet, _ = self._find(key)
        return _files(submission).get(name) if sheet.record["problem"] else None


class CodeCheck(SecondQueue):
    """All of one student's tested code. Its items are the exercises, and a tick agrees with one."""

    template = "code.html"

    def __init__(self, desk: Desk, who: str, sampled: Sampled) -> None:
        tested = [exercise for exercise in desk.coursework.exercises if exercise.tests]
        super().__init__(desk, tested, who, CODE, "Code and its automatic marks")
        self.sampled = sampled

    def _current(self, record: Record, marks: SecondMarks) -> dict[Exercise, SecondMark | None]:
        tested = (e for e in self.exercises if second_marks.is_automatic(record, e))
        return {exercise: second_marks.current(marks, record, exercise) for exercise in tested}

    def _read_marks(self) -> Marks:
        return {
            key: (_agreed(current), not _is_done(current))
            for key, (record, marks) in self.sampled.work.items()
            if (current := self._current(record, marks))
        }

    def _shown(self, key: str) -> Json:
        submission, sheet, marks = self._find(key)
        cells, record = answers.cells_of(submission), sheet.record
        current = self._current(record, marks)
        rows = [
            answers.unmarked(self.desk.coursework, record, exercise, cells)
            | {"account": automatic_account(submission, record, exercise), "mark": mark}
            for exercise, mark in current.items()
        ]
        return {
            "rows": rows,
            "hide": self._hider(submission, cells),
            "version": self._version(record, marks),
            "score": _agreed(current),
            "comment": _comment(current),
        }

    def _save(self, key: str, version: str | None, **change: Any) -> Json:
        """`ticks` are the places of the exercises, from 1."""
        sheet, marks = self._editing(key, version)
        old, comment = self._current(sheet.record, marks), entering.within_limit(change["comment"])
        if not old:
            raise Refusal("There is no such answer.")
        if (ticks := change.get("ticks")) is None:
            ticks = [n for n, mark in enumerate(old.values(), 1) if mark and not mark["objects"]]
        objects = {exercise: n not in ticks for n, exercise in enumerate(old, start=1)}
        is_explained = comment or not any(objects.values())
        has_verdict = ticks or change.get("ticks") is not None or _is_done(old)
        is_finished = bool(has_verdict and is_explained and (change["finish"] or _is_done(old)))
        for exercise in old:
            # With objections the comment is their reason, and says nothing of the other exercises.
            said = comment if objects[exercise] or not any(objects.values()) else ""
            new = {"objects": objects[exercise], "comment": said, "is_finished": is_finished}
            self._revise(sheet, marks, exercise, **new)
        second_marks.store(self.gradebook, key, marks)
        score = len(old) - sum(objects.values()) if has_verdict else None
        return {
            "version": self._version(sheet.record, marks),
            "score": score,
            "finished": is_finished,
        }


def queues(desk: Desk, who: str) -> list[SecondQueue]:
    sampled, exercises = Sampled(desk), desk.coursework.exercises
    return [
        *(SecondQuestion(desk, e, who, sampled) for e in exercises),
        CodeCheck(desk, who, sampled),
    ]


def queue(desk: Desk, name: str, who: str) -> SecondQueue:
    if name == CODE:
        return CodeCheck(desk, who, Sampled(desk))
    return SecondQuestion(desk, desk.exercise(name), who, Sampled(desk))


def _files(submission: Submission) -> dict[str, Path]:
    """Under numbers, since students put their names in those of their files."""
    paths = answers.files(submission).values()
    return {f"file-{number}{path.suffix[:6]}": path for number, path in enumerate(paths, start=1)}


def _agreed(current: dict[Exercise, SecondMark | None]) -> int | None:
    agreed = sum(not mark["objects"] for mark in current.values() if mark)
    return agreed if agreed or _is_done(current) else None


def _is_done(current: dict[Exercise, SecondMark | None]) -> bool:
    return all(second_marks.is_done(mark, []) for mark in current.values())


def _comment(current: dict[Exercise, SecondMark | None]) -> str:
    return next((mark["comment"] for mark in current.values() if mark and mark["comment"]), "")

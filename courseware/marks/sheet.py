"""One submission's rows in the gradebook, with a ledger of what people did to them.

nbgrader's rows are the truth. Ticks count only while the mark is still the one that they gave, and
a doubt is open only while one of its cells needs a manual grade, so formgrader can settle both.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any, cast

from nbgrader import api

from courseware.marks import decisions, lateness
from courseware.marks.gradebook import Gradebook, score_of
from courseware.model.coursework import Cell, Coursework, Exercise, Json, digest
from courseware.model.record import Record
from courseware.model.stored import (
    EARLIER,
    LEDGER,
    MARKED,
    Doubt,
    Key,
    Ledger,
    LoggedChange,
    Scoring,
)
from courseware.submissions.submission import Submission

GAVE = "gave "
FORMGRADER = "Someone in formgrader"


class Concern(Enum):
    """Why a mark needs a person. The ledger stores the names."""

    CHANGED = "The answer changed after it was marked or commented on"
    RETESTED = "The test gives another mark than when it was overridden"
    MOVED = "The points changed after a person gave a mark"
    RESAT = "The mark or comment was given in an earlier sitting"
    UNREADABLE = "The submission could not be marked automatically"
    UNDECIDED = "The model answer fails a test, which needs one decision for the whole class"
    REFERRED = "Marking left the answer to a person"
    NEW_ITEM = "The mark scheme has a new item"
    RETURNED = "The lecturer sent this back to be marked again"

    @property
    def is_for_markers(self) -> bool:
        """Whether it goes to the markers' queue, and not on the lecturer's list."""
        return self in (Concern.NEW_ITEM, Concern.RETURNED)


@dataclass(frozen=True)
class Matter:
    """Something that needs a person, and holds up the export."""

    kind: Concern
    exercise: str  # empty for the whole submission
    detail: str = ""


class MarkSheet:
    def __init__(
        self,
        key: str,
        record: Record | None,
        ledger: Ledger | None,
        grades: dict[str, api.Grade],
        comments: dict[str, api.Comment],
    ) -> None:
        self.key, self.grades, self.comments = key, grades, comments
        self.record, ledger = cast(Record, record or {}), ledger or {}
        self.entries: dict[str, Scoring] = ledger.get("entries", {})
        self.changes: list[LoggedChange] = ledger.get("changes", [])
        self.given: dict[str, float | None] = ledger.get("given", {})  # by cell, as we last set it
        self.decided: dict[str, str] = ledger.get("decided", {})  # by test, the class's reason
        self.doubts: dict[str, Doubt] = {
            exercise: doubt
            for exercise, doubt in ledger.get("doubts", {}).items()
            if not self.awaiting.isdisjoint(doubt["cells"])
        }

    @property
    def awaiting(self) -> frozenset[str]:
        return frozenset(name for name, grade in self.grades.items() if grade.needs_manual_grade)

    def entry(self, exercise: Exercise) -> Scoring | None:
        """How the mark was made up, unless it has since been changed in formgrader."""
        entry = self.entries.get(exercise.id)
        return entry if entry and entry["score"] == self.grades[exercise.id].manual_score else None

    def mark(self, exercise: Exercise) -> float:
        return round(sum(score_of(self.grades[cell.name]) for cell in exercise.graded_cells), 6)

    def automatic(self, exercise: Exercise) -> float | None:
        scores = [self.grades[cell.name].auto_score for cell in exercise.graded_cells]
        return None if None in scores else round(sum(scores), 6)

    def marker(self, exercise: Exercise) -> str:
        """Who marked an answer that the tests could not. Empty if nobody has."""
        marks = {cell.name: self.grades[cell.name].manual_score for cell in exercise.graded_cells}
        is_tested = exercise.tests and exercise.id in self.record["exercises"]
        if is_tested or all(mark is None for mark in marks.values()):
            return ""
        if entry := self.entry(exercise):
            return entry["who"]
        return self.last_given(exercise)["who"]

    def last_given(self, exercise: Exercise) -> LoggedChange:
        """The change that gave today's mark."""
        grades = [(self.grades[c.name], self.given.get(c.name)) for c in exercise.graded_cells]
        if all(grade.manual_score == given and not grade.extra_credit for grade, given in grades):
            for change in reversed(self.changes):
                if change["cell"] == exercise.id and change["what"].startswith(GAVE):
                    return change
        return LoggedChange(who=FORMGRADER, when="", cell=exercise.id, what="")

    def comment(self, cell: Cell | None) -> str:
        row = self.comments.get(cell.name) if cell else None
        return str(row.manual_comment or "") if row else ""

    def is_commented(self, exercise: Exercise) -> bool:
        return bool(self.comment(exercise.answer) or self.comment(exercise.scheme))

    def version(self, exercise: Exercise, *more: Any) -> str:
        """A digest of all that a person would want to see before overwriting the mark."""
        grades = [self.grades[cell.name] for cell in exercise.graded_cells]
        marks = [(g.auto_score, g.manual_score, g.extra_credit) for g in grades]
        answer, entry = answer_digest(self.record, exercise), self.entry(exercise)
        return digest([answer, marks, self.comment(exercise.answer), entry, repr(more)])

    def kind_of_doubt(self, exercise: Exercise) -> Concern | None:
        return Concern[doubt["kind"]] if (doubt := self.doubts.get(exercise.id)) else None

    def matter(self, exercise: Exercise) -> Matter | None:
        if doubt := self.doubts.get(exercise.id):
            return Matter(Concern[doubt["kind"]], exercise.id, doubt["detail"])
        waiting = [c for c in exercise.graded_cells if self.grades[c.name].needs_manual_grade]
        outcome = self.record["exercises"].get(exercise.id)
        if not waiting or not outcome or self.entry(exercise):
            return None
        # With no doubt in the ledger, the rows must say why they ask for a person.
        if any(self.grades[cell.name].manual_score is not None for cell in waiting):
            return Matter(Concern.CHANGED, exercise.id)
        if {cell.name for cell in waiting} <= decisions.left_to_the_class(outcome):
            return Matter(Concern.UNDECIDED, exercise.id)
        if outcome["blank"] or waiting != [exercise.answer] or not exercise.by_person:
            return Matter(Concern.REFERRED, exercise.id, outcome.get("referral", ""))
        return None

    def matters(self, coursework: Coursework) -> list[Matter]:
        """What is on the lecturer's list."""
        if not self.record or not self.awaiting:
            return []
        found = [m for m in map(self.matter, coursework.exercises) if m]
        if problem := self.record["problem"]:
            found.insert(0, Matter(Concern.UNREADABLE, "", problem))
        return [matter for matter in found if not matter.kind.is_for_markers]

    def doubt(self, exercise: Exercise, kind: Concern, cells: list[str], detail: str = "") -> None:
        """Hold these cells for a person. A changed answer outranks any other reason."""
        doubt = self.doubts.setdefault(exercise.id, {"kind": Concern.NEW_ITEM.name, "cells": []})
        if Concern[doubt["kind"]].is_for_markers or kind is Concern.CHANGED:
            doubt |= {"kind": kind.name, "detail": detail}
        doubt["cells"] = sorted({*doubt["cells"], *cells})
        for name in cells:
            self.grades[name].needs_manual_grade = True

    def give(self, cell: Cell, score: float | None) -> None:
        stored = None if score is None else float(score)  # or `version` would tell 0 from 0.0
        self.grades[cell.name].manual_score = self.given[cell.name] = stored

    def log(self, who: str, exercise: Exercise, what: str) -> None:
        self.changes.append({"when": now(), "who": who, "cell": exercise.id, "what": what})

    def is_typing(self, who: str, exercise: Exercise, what: str) -> bool:
        """Whether the last change began with these words, and was this person's a moment ago."""
        return any(
            (last["who"], last["cell"]) == (who, exercise.id)
            and last["what"].startswith(what)
            and last["when"] > now(seconds_ago=30)
            for last in self.changes[-1:]
        )


def now(seconds_ago: float = 0) -> str:
    return f"{datetime.now(UTC) - timedelta(seconds=seconds_ago):%Y-%m-%d %H:%M:%S} UTC"


def answer_digest(record: Record, exercise: Exercise) -> str:
    """What a person's mark was given for: the answer or, where none was found, all the files."""
    outcome = record["exercises"].get(exercise.id)
    return outcome["answer"] if outcome else record["submission"]


def cells_near(cells: list[Json], exercise: Exercise, coursework: Coursework) -> list[Json]:
    """The cells from its statement to the next. A notebook's top, where names go, is left out."""
    owners = {c.id: e for e in coursework.exercises for c in (e.statement, e.answer) if c}
    near, owner = [], None
    for cell in cells:
        owner, home = owners.get(cell["id"], owner), cell["metadata"].get("notebook")
        if owner is exercise and home in (None, "", coursework.notebook_of(exercise.answer)):
            near.append(cell)
    return near


def earlier_key(sheet: MarkSheet, exercise: Exercise) -> Key[dict[str, list[Json]]]:
    """Where the cells of an answer that has been replaced are kept."""
    return EARLIER.of(sheet.key, digest(exercise.id))


def read(submission: Submission, gradebook: Gradebook) -> MarkSheet | None:
    if not (notebook := gradebook.notebook(submission)):
        return None
    record, ledger = gradebook.get(MARKED.of(notebook.id)), gradebook.get(LEDGER.of(notebook.id))
    grades, comments = gradebook.grades(submission), gradebook.comments(submission)
    return MarkSheet(notebook.id, record, ledger, grades, comments)


def read_all(coursework: Coursework, gradebook: Gradebook) -> Iterator[tuple[str, MarkSheet]]:
    """The marked students' sheets, without comments and not to be changed, in a few queries."""
    grades: dict[str, dict[str, Any]] = defaultdict(dict)
    names, students = gradebook.cell_ids(coursework), {}
    for row in gradebook.grade_rows(names):
        grades[row.student_id][names[row.cell_id]], students[row.notebook_id] = row, row.student_id
    ledgers = dict(gradebook.get_many(LEDGER, students))
    for key, record in gradebook.get_many(MARKED, students):
        yield students[key], MarkSheet(key, record, ledgers.get(key), grades[students[key]], {})


@contextmanager
def editing(submission: Submission, gradebook: Gradebook) -> Iterator[MarkSheet]:
    """Yield a sheet to change, with other writers kept out, and save it. The caller commits."""
    gradebook.lock(submission.coursework)
    sheet = read(submission, gradebook)
    assert sheet
    yield sheet
    sheet.decided = {}
    if made := decisions.stored(gradebook, submission.coursework):
        record = gradebook.get(MARKED.of(sheet.key))  # marking may have replaced it
        doubted = [cell for doubt in sheet.doubts.values() for cell in doubt["cells"]]
        sheet.decided = decisions.apply(made, record, sheet.grades, doubted) if record else {}
    before = gradebook.get(LEDGER.of(sheet.key))
    if sheet.changes or sheet.doubts or sheet.decided or before:
        ledger = Ledger(entries=sheet.entries, changes=sheet.changes, given=sheet.given)
        ledger |= {"doubts": sheet.doubts, "decided": sheet.decided}
        gradebook.put(LEDGER.of(sheet.key), ledger)
    lateness.settle(submission, gradebook)

"""The first marking of one question across the class."""

from collections import Counter
from typing import Any

from nbgrader import api
from sqlalchemy import select

from courseware.marks import entering
from courseware.marks.sheet import MarkSheet
from courseware.model.coursework import Exercise, Json
from courseware.reviewing import answers
from courseware.reviewing.desk import LECTURER, Conflict, Desk, Refusal
from courseware.reviewing.queues import MOST_COMMENTS, Marks, Queue

LISTED = "This answer is on the lecturer's list."


class FirstQueue(Queue):
    def __init__(self, desk: Desk, exercise: Exercise, who: str) -> None:
        super().__init__(desk, [exercise], who, exercise.id, exercise.title)
        cells, self.exercise = self.gradebook.cell_ids(desk.coursework), exercise
        self.cell_ids = [id_ for id_, name in cells.items() if name == exercise.id]

    def comments(self) -> list[str]:
        text = api.Comment.manual_comment
        query = select(text).where(api.Comment.cell_id.in_(self.cell_ids), text != "")
        counts = Counter(self.gradebook.db.scalars(query))
        return [comment for comment, _ in counts.most_common(MOST_COMMENTS)]

    def _read_marks(self) -> Marks:
        grade = api.Grade.__table__.c
        query = select(grade.notebook_id, grade.manual_score, grade.needs_manual_grade)
        query = query.where(grade.cell_id.in_(self.cell_ids)).order_by(grade.notebook_id)
        return {key: (mark, waits) for key, mark, waits in self.gradebook.db.execute(query).all()}

    def shown(self, key: str) -> Json:
        submission, sheet = self.desk.find(self._student(key))
        if not self._is_markable(sheet):
            raise Refusal(LISTED)
        grade = sheet.grades[self.id]
        return answers.shown(self.desk, sheet, self.exercise, answers.cells_of(submission)) | {
            "version": self.desk.version(sheet, self.exercise),
            "score": grade.manual_score,
            "extra_credit": grade.extra_credit,
            "finished": not grade.needs_manual_grade,
            "entry": sheet.entry(self.exercise),
            "comment": sheet.comment(self.exercise.answer),
        }

    def _save(self, key: str, version: str | None, **change: Any) -> Json:
        with self.desk.editing(self._student(key), self.exercise, version) as sheet:
            if not self._is_markable(sheet):
                raise Conflict(LISTED)
            entering.enter(sheet, self.exercise, self.items, self.who, self.gradebook, **change)
            return {
                "version": self.desk.version(sheet, self.exercise),
                "score": sheet.grades[self.id].manual_score,
                "finished": self.id not in sheet.awaiting,
            }

    def _is_markable(self, sheet: MarkSheet) -> bool:
        matter = sheet.matter(self.exercise)
        is_listed = matter and not matter.kind.is_for_markers and self.who != LECTURER
        return not is_listed and self.id in sheet.record["exercises"]

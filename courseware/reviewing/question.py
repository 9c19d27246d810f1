"""One question across the class: hand out its answers, and take in their marks."""

import time
from collections import Counter
from functools import cached_property
from typing import Any

from nbgrader import api
from sqlalchemy import select

from courseware.marks import entering
from courseware.marks.sheet import Kind, MarkSheet
from courseware.model.coursework import Exercise, Json
from courseware.reviewing import answers
from courseware.reviewing.desk import LECTURER, Desk, Refusal

HOLD_SECONDS = 20 * 60  # after which an answer that was left open can go to another marker
MOST_COMMENTS = 50


class Question:
    """An answer goes by the random id of its notebook in the gradebook, which is its key."""

    def __init__(self, desk: Desk, exercise: Exercise, who: str) -> None:
        self.desk, self.exercise, self.who, self.gradebook = desk, exercise, who, desk.gradebook
        cells = self.gradebook.cell_ids(desk.coursework)
        self.cell_ids = [id_ for id_, name in cells.items() if name == exercise.id]
        self.items = desk.items(exercise)

    @cached_property
    def marks(self) -> dict[str, tuple[float | None, bool]]:
        """A person's mark and whether one is still needed, by key and in the order of the keys."""
        grade = api.Grade.__table__.c
        query = select(grade.notebook_id, grade.manual_score, grade.needs_manual_grade)
        query = query.where(grade.cell_id.in_(self.cell_ids)).order_by(grade.notebook_id)
        return {key: (mark, waits) for key, mark, waits in self.gradebook.db.execute(query).all()}

    @property
    def waiting(self) -> list[str]:
        return [key for key, (_, waits) in self.marks.items() if waits]

    def next(self, after: str = "") -> Json | None:
        """The next answer that nobody has marked or has open. With none named, one's own."""
        self.gradebook.lock(self.desk.coursework)
        holders = self._holders()
        free = [k for k in self.waiting if k != after and holders.get(k, self.who) == self.who]
        for key in sorted(free, key=lambda k: (k < after, k not in holders)):
            try:
                return self.open(key)
            except Refusal:
                continue
        self._hold(None)
        return None

    def open(self, key: str) -> Json:
        submission, sheet = self.desk.find(self._student(key))
        self._require_markable(sheet)
        cells, holder = answers.cells_of(submission), self._hold(key)
        return answers.shown(self.desk, sheet, self.exercise, cells) | {
            "key": key,
            "number": list(self.marks).index(key) + 1,
            "version": self.desk.version(sheet, self.exercise),
            "grade": sheet.grades[self.exercise.id],
            "entry": sheet.entry(self.exercise),
            "comment": sheet.comment(self.exercise.answer),
            "holder": holder,
        }

    def save(self, key: str, version: str | None, **change: Any) -> Json:
        """`change` is as for `entering.enter`."""
        with self.desk.editing(self._student(key), self.exercise, version) as sheet:
            self._require_markable(sheet)
            entering.enter(sheet, self.exercise, self.items, self.who, self.gradebook, **change)
            grade = sheet.grades[self.exercise.id]
            saved = {
                "version": self.desk.version(sheet, self.exercise),
                "score": grade.manual_score,
                "finished": not grade.needs_manual_grade,
            }
        self._hold(key)
        return saved

    def comments(self) -> list[str]:
        """Those written so far, the commonest first."""
        text = api.Comment.manual_comment
        query = select(text).where(api.Comment.cell_id.in_(self.cell_ids), text != "")
        counts = Counter(self.gradebook.db.scalars(query))
        return [comment for comment, _ in counts.most_common(MOST_COMMENTS)]

    def _student(self, key: str) -> str:
        for row in self.gradebook.grade_rows(self.cell_ids, api.Grade.notebook_id == key):
            return str(row.student_id)
        raise Refusal("There is no such answer.")

    def _require_markable(self, sheet: MarkSheet) -> None:
        matter = sheet.matter(self.exercise)
        is_listed = matter and matter.kind is not Kind.NEW_ITEM and self.who != LECTURER
        if is_listed or self.exercise.id not in sheet.record["exercises"]:
            raise Refusal("This answer is on the lecturer's list.")

    def _holds(self) -> Json:
        holds = self.gradebook.get(f"holds/{self.desk.name}") or {}
        return {who: hold for who, hold in holds.items() if hold["until"] > time.time()}

    def _holders(self) -> dict[str, str]:
        holds = self._holds().items()
        return {hold["key"]: who for who, hold in holds if hold["exercise"] == self.exercise.id}

    def _hold(self, key: str | None) -> str | None:
        """Hold this answer and no other, and commit. If another person has it, say who."""
        self.gradebook.lock(self.desk.coursework)
        holds, holder = self._holds(), self._holders().get(key or "", self.who)
        holds.pop(self.who, None)
        if key and holder == self.who:
            until = time.time() + HOLD_SECONDS
            holds[self.who] = {"exercise": self.exercise.id, "key": key, "until": until}
        self.gradebook.put(f"holds/{self.desk.name}", holds)
        self.gradebook.commit()
        return None if holder == self.who else holder

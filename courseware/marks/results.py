"""Where each submission stands, as the summary, feedback, export and report all see it.

Reading writes nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import cast

from courseware.course import Course
from courseware.marks import lateness
from courseware.marks.gradebook import Gradebook, open_gradebook, score_of
from courseware.marks.lateness import Standing
from courseware.marks.marked_files import has_marked
from courseware.model.coursework import Coursework, Exercise
from courseware.model.record import Record
from courseware.submissions.submission import Submission


class State(Enum):
    COMPLETE = "fully marked"
    AWAITING = "awaiting a person's marks"
    UNREADABLE = "could not be marked automatically"
    STALE = "not marked yet, or changed since"


@dataclass(frozen=True)
class Tick:
    """An item of a mark scheme, as one student may see it."""

    text: str  # Markdown
    points: float
    earned: bool


@dataclass(frozen=True)
class Change:
    """Something that a person did to a mark or a comment."""

    when: str
    who: str
    cell: str
    what: str


@dataclass(frozen=True)
class Result:
    submission: Submission
    state: State
    record: Record = field(default_factory=lambda: cast(Record, {}))  # empty if never marked
    scores: dict[str, float] = field(default_factory=dict)  # by cell
    awaiting: frozenset[str] = frozenset()  # cells
    by_hand: frozenset[str] = frozenset()  # cells
    comments: dict[str, str] = field(default_factory=dict)  # by cell
    penalty: float = 0
    lateness: Standing = Standing()
    ticks: dict[str, list[Tick]] = field(default_factory=dict)  # by exercise, once it is marked
    changes: list[Change] = field(default_factory=list)  # oldest first

    @property
    def total(self) -> float:
        return max(sum(self.scores.values()) - self.penalty, 0)

    @property
    def label(self) -> str:
        student, receipt = self.submission.student, self.submission.receipt
        return f"{receipt.name} ({student})" if receipt else student

    @property
    def reason(self) -> str:
        """Why this is not a final mark."""
        if self.state is State.UNREADABLE:
            return f"{self.state.value}. {self.record['problem']}"
        cells = f": {', '.join(sorted(self.awaiting))}" if self.awaiting else ""
        return f"{self.state.value}{cells}"

    def score(self, exercise: Exercise) -> float:
        return sum(self.scores[cell.name] for cell in exercise.graded_cells)


def cohort(course: Course, coursework: Coursework) -> Iterator[Result]:
    with open_gradebook(course) as gradebook:
        gradebook.require_built(coursework)
        for student in course.students(coursework):
            yield result_of(Submission(course, coursework, student), gradebook)


def result_of(submission: Submission, gradebook: Gradebook) -> Result:
    notebook = gradebook.notebook(submission)
    if not notebook or not (record := gradebook.record(notebook)):
        return Result(submission, State.STALE)
    grades, comments = gradebook.grades(submission), gradebook.comments(submission)
    awaiting = frozenset(name for name, grade in grades.items() if grade.needs_manual_grade)
    if record["fingerprint"] not in submission.fingerprints or not has_marked(submission):
        state = State.STALE
    elif awaiting:
        state = State.UNREADABLE if record["problem"] else State.AWAITING
    else:
        state = State.COMPLETE
    standing = lateness.read(submission, gradebook)
    return Result(
        submission,
        state,
        record,
        {name: score_of(grade) for name, grade in grades.items()},
        frozenset() if state is State.STALE else awaiting,
        frozenset(name for name, grade in grades.items() if grade.manual_score is not None),
        {name: row.manual_comment for name, row in comments.items() if row.manual_comment},
        standing.penalty,
        standing,
    )

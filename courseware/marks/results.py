"""Where each submission stands, as the summary, feedback, export and report all see it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from courseware.course import Course
from courseware.marks.gradebook import Gradebook, open_gradebook, score_of
from courseware.model.coursework import Coursework, Exercise, Json
from courseware.submissions.submission import Submission


class State(Enum):
    COMPLETE = "fully marked"
    AWAITING = "awaiting a person's marks"
    UNREADABLE = "could not be marked automatically"
    STALE = "not marked yet, or changed since"


@dataclass(frozen=True)
class Result:
    submission: Submission
    state: State
    record: Json = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)  # by cell
    awaiting: frozenset[str] = frozenset()  # cells
    by_hand: frozenset[str] = frozenset()  # cells
    comments: dict[str, str] = field(default_factory=dict)  # by cell
    penalty: float = 0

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
    record = gradebook.record(notebook) if notebook else {}
    if not notebook or not record:
        return Result(submission, State.STALE)
    gradebook.settle_lateness(submission, notebook)
    grades = {grade.name: grade for grade in notebook.grades}
    awaiting = frozenset(name for name, grade in grades.items() if grade.needs_manual_grade)
    if record["fingerprint"] != submission.fingerprint or not _has_marked_notebook(submission):
        state = State.STALE
    elif awaiting:
        state = State.UNREADABLE if record["problem"] else State.AWAITING
    else:
        state = State.COMPLETE
    result = Result(
        submission,
        state,
        record,
        {name: score_of(grade) for name, grade in grades.items()},
        frozenset() if state is State.STALE else awaiting,
        frozenset(name for name, grade in grades.items() if grade.manual_score is not None),
        {c.name: c.manual_comment for c in notebook.comments if c.manual_comment},
        notebook.late_submission_penalty or 0,
    )
    gradebook.commit()
    return result


def read_marked(submission: Submission) -> Json:
    path = submission.course.marked_path(submission.student, submission.coursework)
    return dict(json.loads(path.read_bytes()))


def _has_marked_notebook(submission: Submission) -> bool:
    try:
        made_from = read_marked(submission)["metadata"]["courseware"]["fingerprint"]
    except (FileNotFoundError, ValueError, KeyError):
        return False
    return bool(made_from == submission.fingerprint)

"""Where each submission stands, as the summary, feedback, export and report all see it.

Reading writes nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import cast

from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks import lateness, rubric
from courseware.marks import sheet as sheets
from courseware.marks.gradebook import Gradebook, open_gradebook, score_of
from courseware.marks.lateness import Standing
from courseware.marks.marked_files import has_marked
from courseware.marks.overrides import Override, overrides
from courseware.marks.sheet import Concern, MarkSheet, Matter
from courseware.model.coursework import Coursework, Exercise
from courseware.model.record import Record
from courseware.submissions.submission import Submission
from courseware.text.numbers import rounded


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

    when: str  # empty for what was done in formgrader, which keeps no such record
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
    adjustments: dict[str, float] = field(default_factory=dict)  # beside the ticks, by exercise
    missed: dict[str, list[str]] = field(default_factory=dict)  # items, even if not for showing
    matters: list[Matter] = field(default_factory=list)
    automatic: dict[str, float | None] = field(default_factory=dict)  # by cell, before any override
    overrides: dict[str, Override] = field(default_factory=dict)  # by exercise
    decided: dict[str, str] = field(default_factory=dict)  # by test: why the class got what it did
    key: str = ""  # the gradebook's, which is random

    @property
    def total(self) -> float:
        return max(sum(self.scores.values()) - self.penalty, 0)

    @property
    def deducted(self) -> float:
        """The penalty as it is shown, between the rounded marks before and after it."""
        return rounded(rounded(sum(self.scores.values())) - rounded(self.total))

    @property
    def name(self) -> str:
        """The student's name as the platform has it. Empty for work that came another way."""
        return self.submission.receipt.name if self.submission.receipt else ""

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

    @property
    def current_comments(self) -> dict[str, str]:
        """The comments for the student: none on a changed answer, until a person has looked."""
        changed = {matter.exercise for matter in self.matters if matter.kind is Concern.CHANGED}
        exercises = [e for e in self.submission.coursework.exercises if e.id in changed]
        held = {cell.name for e in exercises for cell in (e.answer, e.scheme) if cell}
        return {name: text for name, text in self.comments.items() if name not in held}

    def score(self, exercise: Exercise) -> float:
        return sum(self.scores[cell.name] for cell in exercise.graded_cells)


def cohort(course: Course, coursework: Coursework) -> Iterator[Result]:
    with open_gradebook(course) as gradebook:
        gradebook.require_built(coursework)
        for student in course.students(coursework):
            yield result_of(Submission(course, coursework, student), gradebook)


def result_of(submission: Submission, gradebook: Gradebook, as_stored: bool = False) -> Result:
    """Read one result. `as_stored` takes the marks even if marking again might change them."""
    sheet = sheets.read(submission, gradebook)
    if not sheet or not (record := sheet.record):
        return Result(submission, State.STALE)
    if not (
        as_stored or record["fingerprint"] == submission.fingerprint and has_marked(submission)
    ):
        state = State.STALE
    elif sheet.awaiting:
        state = State.UNREADABLE if record["problem"] else State.AWAITING
    else:
        state = State.COMPLETE
    coursework, standing = submission.coursework, lateness.read(submission, gradebook)
    matters = [] if state is State.STALE else sheet.matters(coursework)
    ticks = _ticks(sheet, coursework, gradebook)
    shown = ticks if ticks and rubric.shows_items(gradebook) else {}
    return Result(
        submission,
        state,
        record,
        scores={name: score_of(grade) for name, grade in sheet.grades.items()},
        awaiting=frozenset() if state is State.STALE else sheet.awaiting,
        by_hand=frozenset(n for n, grade in sheet.grades.items() if grade.manual_score is not None),
        comments={cell.name: text for cell in coursework.cells if (text := sheet.comment(cell))},
        penalty=standing.penalty,
        lateness=standing,
        ticks=shown,
        changes=_changes(sheet),
        adjustments={name: by for name in shown if (by := sheet.entries[name]["adjustment"])},
        missed={name: [t.text for t in some if not t.earned] for name, some in ticks.items()},
        matters=matters,
        automatic={name: grade.auto_score for name, grade in sheet.grades.items()},
        overrides=overrides(sheet, coursework),
        decided=sheet.decided,
        key=sheet.key,
    )


def no_marks(results: list[Result], name: str) -> CourseError:
    """The error for a class of which every result is stale."""
    cause = "Nothing has been marked yet"
    if any(result.record for result in results):
        cause = "No marks are up to date: the work, the tests or the settings have changed since"
    return CourseError(f"{cause}. Run `courseware mark {name}` first.")


def _ticks(sheet: MarkSheet, coursework: Coursework, gradebook: Gradebook) -> dict[str, list[Tick]]:
    rubrics = rubric.stored(gradebook, coursework) if sheet.entries else {}
    return {
        e.id: [Tick(item.for_students, item.points, item.id in entry["ticks"]) for item in items]
        for e in coursework.exercises
        if (items := rubrics.get(e.id)) and (entry := sheet.entry(e)) and e.id not in sheet.awaiting
    }


def _changes(sheet: MarkSheet) -> list[Change]:
    changes = [Change(**change) for change in sheet.changes]
    for name, grade in sheet.grades.items():
        if (score := grade.manual_score) != sheet.given.get(name):
            what = "removed the mark" if score is None else f"gave {score:g}"
            changes.append(Change("", "Someone in formgrader", name, what))
    return changes

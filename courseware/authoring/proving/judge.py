"""Put many answers in the place of one model answer, and mark each as a student's would be."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from courseware.course import Course
from courseware.errors import CourseError
from courseware.examining.hosts import Job, examine, try_answers
from courseware.model.coursework import Cell, Coursework, Exercise, Json, Role
from courseware.model.pieces import Piece
from courseware.model.record import Outcome
from courseware.model.statements import reads, statements

LOOP = re.compile(r"(?m)^\s*(for|while) .*:")


@dataclass(frozen=True)
class Marked:
    failed: set[str]  # test cells
    scores: dict[str, float]


class Judge:
    """Marks answers to an examined coursework, each by only its own exercise's tests."""

    def __init__(self, course: Course, coursework: Coursework, exercise: Exercise) -> None:
        self.course, self.coursework, self.exercise = course, coursework, exercise
        self.limits = course.limits(coursework)

    def survivors(self, sources: list[str]) -> list[str]:
        """The mutants that pass every test."""
        if not self.exercise.is_function:
            sources = self._not_caught_early(sources)
        model, *marked = self._mark(self.coursework, [self.exercise.answer.source, *sources], True)
        self._require_a_pass(model)
        return [source for source, one in zip(sources, marked) if not one.failed]

    def _require_a_pass(self, model: Marked) -> None:
        if model.failed:
            raise CourseError(
                f"In {self.coursework.name}, the model answers fail {min(model.failed)}, so "
                "nothing can be proved. `courseware build` says why."
            )

    def _not_caught_early(self, sources: list[str]) -> list[str]:
        """The answers that pass the tests of a result's quick steps, before the slow ones run."""
        model = self.exercise.answer.source
        steps = list(enumerate(statements(model), start=1))
        needs = {
            test: max((n for n, step in steps if step.binds & reads(test.source)), default=0)
            for test in self.exercise.tests
        }
        quick = _quick_steps(self.coursework, self.exercise)
        end = max((n for n in needs.values() if n <= quick), default=0)
        if end in (0, max(needs.values())):
            return sources
        cells = tuple(cell for cell in self.coursework.cells if needs.get(cell, 0) <= end)
        due = [source for source in sources if _opening(source, end) != _opening(model, end)]
        openings = [_opening(source, end) for source in [model, *due]]
        baseline, *marked = self._mark(replace(self.coursework, cells=cells), openings, True)
        caught = {source for source, one in zip(due, marked) if one.failed and not baseline.failed}
        return [source for source in sources if source not in caught]

    def mark(self, sources: list[str]) -> list[tuple[Marked, bool]]:
        """Mark each answer, and say whether it fails tests, but none that students can see."""
        cells, tests = self.coursework.cells, self.exercise.tests
        if self.coursework.is_conventional and not self.exercise.is_function:
            # The visible tests follow in the same run, so that each result is made only once.
            copies = [_visible(test, {"grade_id": f"{test.name}-visible"}) for test in tests]
            seen = {copy.name for copy in copies}
            both = self._mark(replace(self.coursework, cells=(*cells, *copies)), sources, False)
            return [
                (replace(one, failed=one.failed - seen), bool(one.failed) and not one.failed & seen)
                for one in both
            ]
        marked = self._mark(self.coursework, sources, False)
        failing = [source for source, one in zip(sources, marked) if one.failed]
        released = tuple(_visible(cell) if cell.role is Role.TEST else cell for cell in cells)
        visibly = self._mark(replace(self.coursework, cells=released), failing, True)
        unseen = {source for source, one in zip(failing, visibly) if not one.failed}
        return [(one, source in unseen) for source, one in zip(sources, marked)]

    def _mark(self, coursework: Coursework, sources: list[str], quick: bool) -> list[Marked]:
        job = self.job(coursework)
        outcomes = try_answers(job, self.exercise.id, sources, quick) if sources else []
        return [_merged([outcome]) for outcome in outcomes]

    def job(self, coursework: Coursework, pieces: Sequence[Piece] = ()) -> Job:
        unconfined = self.course.settings.allow_unconfined
        return Job(coursework, self.limits, [self.course.root], unconfined, list(pieces), [])


class OrdinaryJudge(Judge):
    """Marks each answer by a run of the whole assignment, since any later test may read it."""

    def survivors(self, sources: list[str]) -> list[str]:
        model, usual = self.exercise.answer.source, self.limits
        self._model, started = self._run(self.coursework, model), time.monotonic()
        self._require_a_pass(*self._mark(self.coursework, [model], True))
        # Some mutants never end, and need not be given as long as a student.
        enough = 2 + 3 * (time.monotonic() - started)
        self.limits = replace(usual, cell_seconds=min(usual.cell_seconds, enough))
        marked, self.limits = self._mark(self.coursework, sources, True), usual
        return [source for source, one in zip(sources, marked) if not one.failed]

    def _mark(self, coursework: Coursework, sources: list[str], quick: bool) -> list[Marked]:
        """Mark each answer. To fail a test of partial credit is to get less than the model."""
        full = self._model.scores
        return [
            Marked({t for t in one.failed if not 0 < full[t] <= one.scores[t]}, one.scores)
            for one in (self._run(coursework, source) for source in sources)
        ]

    def _run(self, coursework: Coursework, source: str) -> Marked:
        pieces = [
            Piece(
                cell.cell_type,
                source if cell is self.exercise.answer else cell.source,
                (cell.name,),
            )
            for cell in coursework.cells
            if cell.role is Role.ANSWER
        ]
        record = examine(self.job(coursework, pieces))["metadata"]["courseware"]
        if record["problem"]:
            raise CourseError(f"{self.exercise.id} cannot be proved. {record['problem']}")
        return _merged(record["exercises"].values())


def _quick_steps(coursework: Coursework, exercise: Exercise) -> int:
    """How many of the model answer's statements come before one that runs a loop."""
    looping: set[str] = set()
    for cell in coursework.cells:
        for number, step in enumerate(statements(cell.source) if cell.cell_type == "code" else ()):
            loops = LOOP.search(step.text) or step.reads & looping
            if loops and step.is_definition:
                looping |= step.binds
            elif loops and cell is exercise.answer:
                return number
    return len(statements(exercise.answer.source))


def _opening(source: str, steps: int) -> str:
    return "\n".join(statement.text for statement in statements(source)[:steps])


def _merged(outcomes: Iterable[Outcome]) -> Marked:
    marked = Marked(set(), {})
    for outcome in outcomes:
        for test, verdict in outcome["verdicts"].items():
            marked.scores[test] = outcome["scores"][test] or 0
            marked.failed.update([] if verdict["passed"] else [test])
    return marked


def _visible(test: Cell, tags: Json | None = None) -> Cell:
    metadata = {"nbgrader": tags} if tags else test.metadata
    return replace(test, source=test.released, master=test.released, metadata=metadata)

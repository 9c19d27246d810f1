"""How one student's marks came about: what each test gave and, apart from that, each person."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from courseware.marks.overrides import Override
from courseware.marks.results import Result, Tick
from courseware.model.coursework import Cell, Exercise, Role
from courseware.model.record import Judgement, Outcome, Slip
from courseware.text.numbers import rounded, rounded_parts

AWAITS_DECISION = "The model answer fails this test too, so a person will decide what it earns."


@dataclass(frozen=True)
class CriterionMark:
    """What one test gave, whatever a person then made of it."""

    cell: Cell
    name: str
    score: float | None  # rounded; None awaits a person
    points: float  # rounded in step with the score
    failure: Judgement | None
    decision: str = ""  # for the whole class, in place of the verdict

    @property
    def sign(self) -> str:
        if self.score is None or self.decision:
            return ""
        return "✓" if not self.failure else "◐" if self.score > 0 else "✗"

    @property
    def details(self) -> str:
        """The failure without its title, which may be a cell's id, or its diagnosis."""
        if not self.failure:
            return ""
        lines = textwrap.dedent(self.failure["message"].partition("\n")[2])
        return f"\n{lines}\n".replace(f"\n{self.failure['diagnosis']}\n", "\n", 1).strip("\n")

    @property
    def has_a_call(self) -> bool:
        return bool(self.failure and self.failure.get("call"))


@dataclass(frozen=True)
class Breakdown:
    """How one student's mark for one exercise came about."""

    result: Result
    exercise: Exercise
    score: float  # rounded so that the exercises add up to the total

    @cached_property
    def outcome(self) -> Outcome:
        empty = Outcome(answer="", blank=False, followed=False, scores={}, verdicts={})
        return self.result.record["exercises"].get(self.exercise.id, empty)

    @cached_property
    def points(self) -> float:
        return _out_of(self.exercise.points, self.result.score(self.exercise), self.score)

    @cached_property
    def awaits(self) -> bool:
        return any(cell.name in self.result.awaiting for cell in self.exercise.graded_cells)

    @cached_property
    def lost(self) -> float:
        return 0 if self.awaits else max(rounded(self.points - self.score), 0)

    @property
    def needs_work(self) -> bool:
        """Whether it lost marks or, if it is only for practice, is wrong or blank."""
        is_practice = self.exercise.graded_cells and not self.exercise.points and not self.awaits
        return bool(self.lost or is_practice and (self.failures or self.is_blank))

    @property
    def is_full(self) -> bool:
        return not self.awaits and not self.needs_work

    @property
    def is_blank(self) -> bool:
        """Whether it is unanswered. If marks were given, the answer was somewhere else."""
        is_unanswered = self.outcome["blank"] and not self.outcome.get("code")
        return is_unanswered and not self.score and not self.awaits

    @property
    def override(self) -> Override | None:
        return self.result.overrides.get(self.exercise.id)

    @property
    def is_overridden(self) -> bool:
        return bool(self.override)

    @cached_property
    def lines(self) -> list[CriterionMark]:
        """A line for each test. There are none where no test was run, as for a PDF."""
        tests = [test for test in self.exercise.tests if test.name in self.outcome["verdicts"]]
        scores = {**self.outcome["scores"], **self.result.automatic}
        given = [scores.get(test.name) for test in tests]
        total = None if self.override else self.score
        shown = rounded_parts([score or 0 for score in given], total)
        return list(map(self._line, tests, given, shown))

    @property
    def tested(self) -> float:
        return sum(line.score or 0 for line in self.lines)

    @property
    def set_by_hand(self) -> list[tuple[str, float, float]]:
        """The name, mark and points of each criterion that a person marked by itself."""
        if not self.override or self.override.is_whole or len(self.exercise.tests) < 2:
            return []
        tests = self.exercise.tests
        shown = rounded_parts([self.result.scores[test.name] for test in tests], self.score)
        return [
            (self.exercise.criterion(test), score, test.points)
            for test, score in zip(tests, shown)
            if test.name in self.result.by_hand
        ]

    @property
    def failures(self) -> list[Judgement]:
        return [line.failure for line in self.lines if line.failure]

    @property
    def slip(self) -> Slip | None:
        return self.outcome.get("slip") if self.failures else None

    @property
    def diagnoses(self) -> list[str]:
        found = (failure["diagnosis"] or "A test failed." for failure in self.failures)
        return list(dict.fromkeys(found))

    @property
    def decisions(self) -> list[str]:
        """The decisions for the class that cost marks."""
        return [x.decision for x in self.lines if x.decision and (x.score or 0) < x.points]

    @property
    def ticks(self) -> list[Tick]:
        return self.result.ticks.get(self.exercise.id, [])

    @property
    def adjustment(self) -> float:
        return self.result.adjustments.get(self.exercise.id, 0)

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells on which a person may mark or comment, such as its mark scheme's."""
        coursework, answer = self.result.submission.coursework, self.exercise.answer
        answers = {exercise.answer for exercise in coursework.exercises}
        below = coursework.cells[coursework.cells.index(answer) + 1 :]
        near = takewhile(lambda cell: cell not in answers, below)
        return [answer, *self.exercise.tests, *(c for c in near if c.role is Role.SCHEME)]

    @cached_property
    def comments(self) -> list[str]:
        comments = self.result.current_comments
        return [comments[cell.name] for cell in self.cells if cell.name in comments]

    @property
    def has_a_call(self) -> bool:
        return any(line.has_a_call for line in self.lines)

    def repeats_a_call(self, line: CriterionMark) -> bool:
        earlier = self.lines[: self.lines.index(line)]
        return line.has_a_call and any(e.details == line.details for e in earlier)

    def _line(self, test: Cell, score: float | None, shown: float) -> CriterionMark:
        verdict, decision = self.outcome["verdicts"][test.name], ""
        if verdict.get("model_fails"):
            undecided = "This test does not count." if self.override else AWAITS_DECISION
            decision = self.result.decided.get(test.name, undecided)
        return CriterionMark(
            test,
            self.exercise.criterion(test),
            None if score is None else shown,
            _out_of(test.points, score, shown),
            None if verdict["passed"] or decision else verdict,
            decision,
        )


def _out_of(points: float, score: float | None, shown: float) -> float:
    """The points to show. Full marks must look full, whichever way they were rounded."""
    return shown if score is not None and abs(points - score) < 1e-6 else rounded(points)


def breakdowns_of(result: Result) -> list[Breakdown]:
    exercises = result.submission.coursework.exercises
    scores = rounded_parts([result.score(exercise) for exercise in exercises])
    return [Breakdown(result, exercise, score) for exercise, score in zip(exercises, scores)]

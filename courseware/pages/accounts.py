"""How one student's marks for each exercise came about, in step with what a person changed."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from courseware.marks.results import Result, Tick
from courseware.model.coursework import Cell, Exercise, Role
from courseware.model.record import Judgement, Outcome, Slip


@dataclass(frozen=True)
class CriterionMark:
    """One graded cell."""

    cell: Cell
    name: str
    score: float | None  # None awaits a person
    is_overridden: bool
    failure: Judgement | None  # only where it still costs marks

    @property
    def sign(self) -> str:
        if self.score is None or (self.is_overridden and not self.cell.points):
            return ""
        if self.score >= self.cell.points and not self.failure:
            return "✓"
        return "◐" if self.score > 0 else "✗"

    @property
    def details(self) -> str:
        """The failure without its title, which may be a cell's id, or its diagnosis."""
        if not self.failure:
            return ""
        lines = textwrap.dedent(self.failure["message"].partition("\n")[2])
        return f"\n{lines}\n".replace(f"\n{self.failure['diagnosis']}\n", "\n", 1).strip("\n")


@dataclass(frozen=True)
class Account:
    result: Result
    exercise: Exercise

    @cached_property
    def outcome(self) -> Outcome:
        empty = Outcome(answer="", blank=False, followed=False, scores={}, verdicts={})
        return self.result.record["exercises"].get(self.exercise.id, empty)

    @cached_property
    def score(self) -> float:
        return self.result.score(self.exercise)

    @cached_property
    def awaits(self) -> bool:
        return any(cell.name in self.result.awaiting for cell in self.exercise.graded_cells)

    @property
    def lost(self) -> float:
        return 0 if self.awaits else max(round(self.exercise.points - self.score, 6), 0)

    @property
    def is_full(self) -> bool:
        return not self.awaits and not self.lost

    @property
    def is_blank(self) -> bool:
        """Not where marks were given, for then the answer was somewhere else."""
        is_unanswered = self.outcome["blank"] and not self.outcome.get("code")
        return is_unanswered and not self.score and not self.awaits

    @cached_property
    def lines(self) -> list[CriterionMark]:
        return [self._line(cell) for cell in self.exercise.graded_cells]

    @property
    def is_overridden(self) -> bool:
        return any(line.is_overridden for line in self.lines)

    @property
    def slip(self) -> Slip | None:
        return self.outcome.get("slip") if any(line.failure for line in self.lines) else None

    @property
    def diagnoses(self) -> list[str]:
        found = (line.failure["diagnosis"] for line in self.lines if line.failure)
        return list(dict.fromkeys(filter(None, found)))

    @property
    def notes(self) -> list[str]:
        """A note may explain a failure that the marker has since set aside."""
        return [] if self.is_overridden and self.is_full else self.outcome.get("notes", [])

    @property
    def ticks(self) -> list[Tick]:
        """None where they would not add up to the mark, as after a change in formgrader."""
        ticks = self.result.ticks.get(self.exercise.id, [])
        total = sum(tick.points for tick in ticks if tick.earned)
        total += self.result.adjustments.get(self.exercise.id, 0)
        return ticks if abs(min(max(total, 0), self.exercise.points) - self.score) < 0.005 else []

    @cached_property
    def cells(self) -> list[Cell]:
        """Those on which a person may mark or comment, such as its mark scheme's."""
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
        return any("Called:" in line.details for line in self.lines)

    def repeats_a_call(self, line: CriterionMark) -> bool:
        earlier = self.lines[: self.lines.index(line)]
        return "Called:" in line.details and any(e.details == line.details for e in earlier)

    def _line(self, cell: Cell) -> CriterionMark:
        name, verdict = self.exercise.criterion(cell), self.outcome["verdicts"].get(cell.name)
        if cell.name in self.result.awaiting:
            fails = verdict and not verdict["passed"] and cell.name not in self.result.by_hand
            return CriterionMark(cell, name, None, False, verdict if fails else None)
        score, automatic = self.result.scores[cell.name], self.outcome["scores"].get(cell.name)
        is_overridden = bool(verdict) and abs(score - (automatic or 0)) > 1e-6
        costs = score < cell.points and not self.is_full or not (cell.points or is_overridden)
        fails = verdict and not verdict["passed"] and costs and not self.is_blank
        return CriterionMark(cell, name, score, is_overridden, verdict if fails else None)


def accounts_of(result: Result) -> list[Account]:
    return [Account(result, exercise) for exercise in result.submission.coursework.exercises]

"""What a class's marks add up to. An answer that awaits a person is left out of every figure."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from courseware.marks.results import Result, State
from courseware.model.coursework import Cell, Exercise
from courseware.model.record import Judgement, Kind, kind_of
from courseware.pages.breakdown import Breakdown, breakdowns_of

FEWEST_TO_DOUBT = 3  # attempts; fewer failures than this say nothing about a test
CONDITION = re.compile(r" (Ordinary|Typical) inputs pass: .*")  # for a record without a cause

Loss = tuple[Literal["plain", "missed", "slip", "also"], str]


@dataclass
class Cause:
    students: int = 0
    details: Counter[Loss] = field(default_factory=Counter)  # a student may have several


@dataclass(frozen=True)
class Spread:
    totals: list[float]  # after penalties
    points: float

    @property
    def mean(self) -> float:
        return statistics.mean(self.totals)

    @property
    def median(self) -> float:
        return statistics.median(self.totals)

    @property
    def bands(self) -> list[int]:
        tenths = (round(10 * total / (self.points or 1), 6) for total in self.totals)
        counts = Counter(min(int(tenth), 9) for tenth in tenths)
        return [counts[band] for band in range(10)]


@dataclass(frozen=True)
class Criterion:
    name: str
    success: float | None  # the share of its marks that was earned
    doubt: str | None


@dataclass(frozen=True)
class Topic:
    exercise: Exercise
    counted: list[Breakdown]  # those who did best in the other exercises come first
    awaiting: int

    @cached_property
    def losers(self) -> list[Breakdown]:
        return [breakdown for breakdown in self.counted if breakdown.needs_work]

    @property
    def lost(self) -> float:
        """The marks lost on average."""
        return sum(breakdown.lost for breakdown in self.losers) / (len(self.counted) or 1)

    @property
    def blank(self) -> int:
        return sum(breakdown.is_blank for breakdown in self.counted)

    @property
    def is_begun(self) -> bool:
        """Whether marking has begun.

        Until then the blanks, which get 0 at once, would pass for all.
        """
        return self.blank < len(self.counted) or not self.awaiting

    @property
    def causes(self) -> list[tuple[Loss, Cause]]:
        """Why marks were lost, the commonest first. Each student counts under exactly one cause."""
        causes: dict[Loss, Cause] = defaultdict(Cause)
        for breakdown in self.losers:
            first, *details = _reasons(breakdown)
            causes[first].students += 1
            causes[first].details.update(details)
        commonest_first = sorted(causes, key=lambda loss: -causes[loss].students)
        return [(loss, causes[loss]) for loss in commonest_first]

    @cached_property
    def criteria(self) -> list[Criterion]:
        return [self._criterion(cell) for cell in self.exercise.graded_cells]

    def _criterion(self, cell: Cell) -> Criterion:
        scores = [score for a in self.counted if (score := _earned(a, cell)) is not None]
        has_share = self.is_begun and scores and cell.points
        success = statistics.mean(scores) / cell.points if has_share else None
        return Criterion(self.exercise.criterion(cell), success, _doubt(cell, self.counted))


def is_final(result: Result) -> bool:
    return result.state is State.COMPLETE and not result.lateness.undecided


class _Answer(NamedTuple):
    breakdown: Breakdown
    share_elsewhere: float  # of the marks for its student's other exercises


def topics_of(marked: list[Result]) -> list[Topic]:
    exercises = marked[0].submission.coursework.exercises
    answers: dict[Exercise, list[_Answer]] = {exercise: [] for exercise in exercises}
    for result in marked:
        breakdowns = [breakdown for breakdown in breakdowns_of(result) if not breakdown.awaits]
        earned, points = sum(a.score for a in breakdowns), sum(a.points for a in breakdowns)
        for breakdown in breakdowns:
            elsewhere = (earned - breakdown.score) / (points - breakdown.points or 1)
            answers[breakdown.exercise].append(_Answer(breakdown, elsewhere))
    topics = []
    for exercise, some in answers.items():
        some.sort(key=lambda answer: -answer.share_elsewhere)
        ranked = [answer.breakdown for answer in some]
        topics.append(Topic(exercise, ranked, len(marked) - len(some)))
    return topics


def _reasons(breakdown: Breakdown) -> list[Loss]:
    """Why an answer lost marks: the chief reason, and then whatever else there is to say."""
    if breakdown.is_blank:
        return [("plain", "Left it blank.")]
    if breakdown.result.record["problem"]:
        return [("plain", "Marked by hand, as the submission could not be marked automatically.")]
    if breakdown.failures:
        first, *others = dict.fromkeys(map(_cause, breakdown.failures))
        reasons: list[Loss] = [("plain", first)]
        if (diagnosis := breakdown.failures[0]["diagnosis"]).startswith(f"{first} "):
            reasons.append(("plain", diagnosis.removeprefix(f"{first} ")))
        if breakdown.slip:
            reasons.append(("slip", breakdown.slip["kind"]))
        return [*reasons, *(("also", other) for other in others)]
    if missed := breakdown.result.missed.get(breakdown.exercise.id):
        return [("plain", "Missed items of the mark scheme."), *(("missed", m) for m in missed)]
    if breakdown.decisions and not breakdown.override:
        return [("plain", breakdown.decisions[0])]
    return [("plain", "A marker gave less than full marks.")]


def _cause(failure: Judgement) -> str:
    return failure.get("cause") or CONDITION.sub("", failure["diagnosis"]) or "A test failed."


def _earned(breakdown: Breakdown, cell: Cell) -> float | None:
    """What one criterion earned. A mark for the whole exercise says nothing of that."""
    is_whole = breakdown.override and breakdown.override.is_whole
    is_spread = is_whole and len(breakdown.exercise.tests) > 1
    return (breakdown.result.automatic if is_spread else breakdown.result.scores)[cell.name]


def _doubt(cell: Cell, breakdowns: list[Breakdown]) -> str | None:
    """Why a test may be faulty, by its verdicts and not by what a person then gave."""
    tried = [a for a in breakdowns if cell.name in a.outcome["verdicts"] and not a.outcome["blank"]]
    verdicts = [breakdown.outcome["verdicts"][cell.name] for breakdown in tried]
    strongest = verdicts[: len(tried) // 3]
    if len(tried) >= FEWEST_TO_DOUBT and not any(verdict["passed"] for verdict in verdicts):
        return f"All {len(tried)} who attempted it failed."
    if crashes := sum(kind_of(verdict) is Kind.TEST_CRASHED for verdict in verdicts):
        return f"The test itself raised an error for {crashes} of {len(tried)}."
    passes = sum(verdict["passed"] for verdict in strongest)
    if len(strongest) >= FEWEST_TO_DOUBT and passes < len(strongest) / 4:
        return "Most of the students who did best elsewhere failed it."
    return None

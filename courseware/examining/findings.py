"""What an examination found."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from courseware.examining.verdicts import Error, Verdict
from courseware.model.coursework import Cell, Exercise
from courseware.model.pieces import Piece
from courseware.model.record import Kind
from courseware.sandbox.running_tests import Ending
from courseware.sandbox.session import Output
from courseware.sandbox.student_errors import Sign


@dataclass
class Attempt:
    """One whole testing of an exercise. Parts of two could add half-right answers up to full."""

    exercise: Exercise
    code: str
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by test cell
    at_end: bool = False  # of the notebook, rather than just below the answer
    replaced: tuple[str, ...] = ()  # the earlier answers that it draws on, and ran without
    had_model_code: bool = False  # in the kernel
    has_mends: bool = False  # of helpers, for which earlier exercises have paid
    hung: bool = False
    values: dict[str, Any] = field(default_factory=dict)  # the results that the tests read
    set_aside: Collection[str] = ()  # tests that the model answers fail, which decide nothing here
    errors: list[Error] = field(default_factory=list)  # of failing calls, and the cells behind them
    refusal: str = ""  # by confinement, in the cells above it or in its calls
    signs: frozenset[Sign] = frozenset()
    fault: str = ""  # the log, if we failed in finding the cause of a failure
    bookmarks: dict[str, int] = field(default_factory=dict)  # by test; without one, the present
    has_reached_tests: bool = False  # the cells between its answer and its tests have been run
    rehearsed: dict[str, Ending] = field(default_factory=dict)  # by test, at those bookmarks
    cell_error: Error | None = None  # which ended its cell, if that was run whole
    disputes: dict[str, float] = field(default_factory=dict)  # by test: more marks, given inside
    pictures: list[str] = field(default_factory=list)  # a plot has these in place of verdicts
    is_spoilt: bool = False  # a plot that raised an error

    @property
    def failures(self) -> dict[str, Verdict]:
        return {n: v for n, v in self.verdicts.items() if not (v.passed or n in self.set_aside)}

    @property
    def scores(self) -> dict[str, float]:
        return {test.name: self.verdicts[test.name].marks(test) for test in self.exercise.tests}

    @property
    def marks(self) -> float:
        return sum(score for name, score in self.scores.items() if name not in self.set_aside)

    @property
    def passed(self) -> bool:
        return not (self.is_spoilt or self.failures)

    @property
    def passed_main(self) -> bool:
        main = self.exercise.main_test
        return main.name not in self.failures if main else self.passed

    @property
    def test_to_mend(self) -> Cell | None:
        """The first test that fails, unless that is only one of a function's special cases."""
        main = self.exercise.main_test
        tests = (main,) if main and self.exercise.is_function else self.exercise.tests
        return next((test for test in tests if test.name in self.failures), None)

    @property
    def may_be_mended(self) -> bool:
        is_doubtful = any(
            verdict.kind in (Kind.REFUSED, Kind.HANDED_OVER, Kind.UNSURE)
            for verdict in self.verdicts.values()
        )
        return bool(self.test_to_mend) and not (is_doubtful or self.disputes)


def best_attempts(attempts: Iterable[Attempt]) -> dict[str, Attempt]:
    """The attempt that counts for each exercise, in whatever order the passes were made.

    Of equals, that with fewest stand-ins counts, unless another fails differently once earlier
    faults are out of the way. That failure is the truer.
    """
    tested = [attempt for attempt in attempts if not attempt.exercise.by_person]
    right = {attempt.exercise.id for attempt in tested if attempt.passed}
    best: dict[str, Attempt] = {}
    for attempt in sorted(tested, key=lambda attempt: len(attempt.replaced)):
        kept = best.setdefault(attempt.exercise.id, attempt)
        is_truer = bool(attempt.replaced) and right.isdisjoint(attempt.replaced)
        is_truer &= attempt.verdicts != kept.verdicts
        if (attempt.marks, attempt.passed, is_truer) > (kept.marks, kept.passed, False):
            best[attempt.exercise.id] = attempt
    return best


@dataclass(frozen=True)
class Cut:
    """A statement that was still running at the end of its turn."""

    seconds: float
    functions: list[str]  # the exercises that it was busy in, outermost first


@dataclass(frozen=True)
class Mend:
    kind: str
    before: str
    after: str
    attempt: Attempt  # of the edited code
    share: float  # of what the edits gain


@dataclass(frozen=True)
class Carried:
    """A helper whose mend is in place, because an earlier exercise has paid for it."""

    helper: str
    exercise: str


@dataclass
class Findings:
    outputs: dict[Piece, Output] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)  # in the order in which they were made
    passed_when_saved: Collection[str] = ()  # tests
    never_bound: Collection[str] = ()  # names that the notebook uses, but nowhere defines
    made: dict[str, bytes] = field(default_factory=dict)  # files, which later notebooks may read
    refusal: str = ""  # by confinement, in this notebook or an earlier one
    # The rest are by exercise.
    uncounted: dict[str, Attempt] = field(default_factory=dict)  # the best, where only one counts
    mends: dict[str, Mend] = field(default_factory=dict)
    carried: dict[str, list[Carried]] = field(default_factory=dict)
    cut_searches: set[str] = field(default_factory=set)  # for a mend, by a clock or a crash
    cuts: dict[str, Cut | None] = field(default_factory=dict)  # None if it only waited for one
    model_seconds: dict[str, float] = field(default_factory=dict)  # with stand-ins
    faults: dict[str, str] = field(default_factory=dict)  # logs of failures of our own

    @property
    def kept(self) -> dict[str, Attempt]:
        return best_attempts(self.attempts)

    @property
    def redrawn(self) -> dict[str, list[str]]:
        """Follow-through's pictures, where they differ from the student's own."""
        own = {a.exercise: a.pictures for a in self.attempts if not a.replaced}
        drawn = (attempt for attempt in self.attempts if attempt.replaced and attempt.pictures)
        return {a.exercise.id: a.pictures for a in drawn if a.pictures != own.get(a.exercise)}

    def attempts_at(self, exercise: Exercise) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.exercise is exercise]

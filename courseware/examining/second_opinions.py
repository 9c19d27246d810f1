"""Run a test inside the kernel after it has run outside, and compare the two.

The second run can take marks away, or send them to a person, but never give any.
"""

from contextlib import suppress

from courseware.errors import OurFault, faults_as_ours
from courseware.examining import verdicts
from courseware.examining.findings import Attempt
from courseware.examining.one_test import Testing
from courseware.examining.reach import uses_checks
from courseware.examining.verdicts import Verdict
from courseware.model.coursework import Cell
from courseware.model.record import Kind
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped

# Running inside could not change these.
SETTLED = (Kind.NOT_ANSWERED, Kind.UNDEFINED, Kind.HANDED_OVER, Kind.REFUSED, Kind.UNSURE)


class SecondOpinions:
    def __init__(self, testing: Testing) -> None:
        self._testing = testing
        self._waiting: list[tuple[Attempt, Cell]] = []

    def ask(self, attempt: Attempt, session: Session) -> None:
        """Queue second opinions. They wait for every run outside, so none can leak its values."""
        connection = session.connection
        for test in attempt.exercise.tests:
            verdict = attempt.verdicts[test.name]
            if (
                verdict.kind in SETTLED
                or test.name in attempt.set_aside
                or not self._runs_both(test)
            ):
                continue
            # A test can pass outside without meeting what is wrong, such as a changed given list.
            is_ours = self._testing.coursework.is_conventional or uses_checks(test)
            may_lose = verdict.earns(test) and (session.is_whole or not is_ours)
            has_hung = isinstance(verdict, verdicts.Halted) and verdict.is_in_a_call
            if connection.is_copy:  # a trial, which ends with that copy
                if may_lose:
                    self._compare(attempt, test, session)
            elif may_lose or not (verdict.passed or has_hung):
                if test.name not in attempt.bookmarks:
                    attempt.bookmarks = attempt.bookmarks | {test.name: connection.bookmark()}
                self._waiting.append((attempt, test))

    def give(self, session: Session) -> None:
        """Run the second opinions that are waiting, at the end of a pass."""
        waiting, self._waiting = self._waiting, []
        for attempt, test in waiting:
            try:
                with faults_as_ours():
                    self._compare(attempt, test, session)
            except OurFault as fault:
                attempt.verdicts[test.name] = verdicts.Faulted(str(fault))

    def _runs_both(self, test: Cell) -> bool:
        placing = self._testing.placing(test)
        is_placed = placing.get("inside") or placing.get("only_outside")
        return not (is_placed or self._testing.reach(test).reads_withheld)

    def _compare(self, attempt: Attempt, test: Cell, session: Session) -> None:
        outside, inside = attempt.verdicts[test.name], self._inside(attempt, test, session)
        if inside.worth(test) > outside.worth(test) or isinstance(inside, verdicts.TooMuchCredit):
            attempt.disputes[test.name] = inside.marks(test)
        elif inside.worth(test) < outside.worth(test):
            attempt.verdicts[test.name] = inside

    def _inside(self, attempt: Attempt, test: Cell, session: Session) -> Verdict:
        rehearsed = self._testing.rehearsed(test, attempt)
        # Under the examined policy, a rehearsal has less time than a test.
        if rehearsed and (session.is_whole or rehearsed.kind is not Kind.OUT_OF_TIME):
            return rehearsed
        for with_threads in (False, True):
            with self._testing.state(test, attempt, session, with_threads) as copy:
                with suppress(Stopped):
                    if not session.is_whole:
                        session.ask("calm")
                verdict = self._testing.inside(test, session)
            if not (copy.lacks_threads and verdict.kind is Kind.OUT_OF_TIME):
                break
        return verdict

"""Carry out an attempt: run an exercise's tests, each where the build placed it.

A test runs outside the kernel wherever it can. A run inside is then only a second opinion, which
can take marks away, or send them to a person, but never give any.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from courseware.errors import MachineFault, OurFault, Unmarkable, describe_fault, faults_as_ours
from courseware.examining import causes, verdicts
from courseware.examining.findings import Attempt
from courseware.examining.reach import statements_in, uses_checks
from courseware.examining.testing import Testing
from courseware.examining.verdicts import Error, Verdict
from courseware.model.coursework import Cell, Coursework
from courseware.model.record import Kind
from courseware.model.statements import mentions
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped

# Running inside could not change these.
SETTLED = (Kind.NOT_ANSWERED, Kind.UNDEFINED, Kind.HANDED_OVER, Kind.REFUSED, Kind.UNSURE)


class Tester:
    def __init__(self, coursework: Coursework, quick: bool = False) -> None:
        """A quick one only finds out whether any case fails."""
        self.testing = Testing(coursework, quick)
        self.hung = self.testing.hung
        self._coursework, self._quick = coursework, quick
        self._waiting: list[tuple[Attempt, Cell]] = []  # for a second opinion

    def test(self, plan: Attempt, session: Session, behind: Collection[str] = ()) -> Attempt:
        """`behind` holds the names that the answer draws on."""
        failed = [s for s in session.errors if not s.binds.isdisjoint(behind)]
        failed += causes.failed_setters(plan, behind, session.errors)
        errors = [Error.of(session.errors[statement], statement.text) for statement in failed]
        attempt, was_strict, lacked_threads = self._test(
            plan, session, errors, not session.is_whole
        )
        # The answer may rely on what we took away: its own strict settings, or its threads.
        has_hung = any(verdict.kind is Kind.OUT_OF_TIME for verdict in attempt.verdicts.values())
        if (was_strict and not attempt.passed) or (lacked_threads and has_hung):
            as_it_was = self._test(plan, session, errors, False, has_hung)[0]
            attempt = max(attempt, as_it_was, key=lambda one: one.marks)
        self._ask_for_second_opinions(attempt, session)
        return attempt

    def cells_have_run(self, made: dict[str, bytes], session: Session) -> None:
        """Called before a notebook's first test, with the files that it wrote."""

    def _test(
        self,
        plan: Attempt,
        session: Session,
        errors: list[Error],
        calm: bool,
        with_threads: bool = False,
    ) -> tuple[Attempt, bool, bool]:
        attempt = replace(plan, verdicts={}, disputes={}, errors=[], hung=False)
        attempt.beside_model, attempt.set_aside = session.has_model, self._coursework.failing_tests
        found, was_strict, lacked_threads = attempt.verdicts, False, False
        session.call_signs = set()
        while waiting := [test for test in attempt.exercise.tests if test.name not in found]:
            if self._quick and attempt.failures:
                found |= {test.name: next(iter(attempt.failures.values())) for test in waiting}
                break
            with self.testing.state(waiting[0], attempt, session, with_threads) as copy:
                with suppress(Stopped):
                    was_strict |= calm and session.ask("calm") is True
                for test in self._sharing_a_copy(waiting, attempt):
                    found[test.name] = verdict = self._judge(test, attempt, session, errors)
                    if copy.lost or self._quick and not verdict.passed:
                        break
                lacked_threads |= copy.lacks_threads
            exercise = attempt.exercise
            if isinstance(verdict, verdicts.Halted) and not isinstance(
                verdict, verdicts.NeverFinished
            ):
                attempt.hung |= test in (exercise.main_test, exercise.tests[0])
                if attempt.hung and self._coursework.is_conventional:
                    # What hangs on typical inputs is not waited for again in each special case.
                    found |= {one.name: verdict for one in waiting if one.name not in found}
        attempt.signs = plan.signs | session.call_signs
        return attempt, was_strict, lacked_threads

    def _sharing_a_copy(self, waiting: list[Cell], attempt: Attempt) -> list[Cell]:
        testing = self.testing

        def state(test: Cell) -> object:
            is_apart = testing.placing(test).get("inside") or testing.reach(test).reads_withheld
            if is_apart or not (self._coursework.is_conventional or uses_checks(test)):
                return test
            return attempt.bookmarks.get(test.name), testing.between(test, attempt)

        return list(takewhile(lambda test: state(test) == state(waiting[0]), waiting))

    def _judge(
        self, test: Cell, attempt: Attempt, session: Session, errors: list[Error]
    ) -> Verdict:
        exercise, defined, session.call_errors = attempt.exercise, None, []
        try:
            with suppress(Stopped):
                defined = session.ask("defined", sorted(exercise.names))
                if self._coursework.is_conventional and not (
                    exercise.is_function or attempt.values
                ):
                    attempt.values = session.read(sorted(exercise.names))
            verdict = self._run(test, attempt, session)
        except (MachineFault, Unmarkable):
            raise
        except Exception as error:
            return verdicts.Faulted(describe_fault(error))
        attempt.refusal = session.connection.refusals.new() or attempt.refusal
        if verdict.kind in (Kind.PASSED, Kind.HANDED_OVER, Kind.UNSURE):
            return verdict
        raised = [Error.of(error) for error in session.call_errors[-1:]]
        raised = [verdict.error] if isinstance(verdict, verdicts.Raised) else raised
        attempt.errors += errors + raised
        wanted = exercise.names & mentions(test.source)
        missing = sorted(wanted.difference(defined)) if isinstance(defined, list) else []
        try:
            return causes.truest(verdict, attempt, wanted, missing, errors, raised, session)
        except Exception as error:
            attempt.fault = describe_fault(error)
            return verdict

    def _run(self, test: Cell, attempt: Attempt, session: Session) -> Verdict:
        testing = self.testing
        rehearsed = self._rehearsed(test, attempt)
        is_inside_possible = not testing.placing(test).get("only_outside")
        if (
            session.is_whole
            and is_inside_possible
            and rehearsed
            and not (rehearsed.passed or rehearsed.marks(test))
        ):
            return rehearsed  # which is nbgrader's mark, and nothing could add to it
        if not testing.placing(test).get("inside"):
            return testing.outside(test, attempt, session)[0]
        known = testing.placing(test).get("unlike", [])
        changed = tuple(name for name in testing.unlike(test, session) if name not in known)
        verdict = testing.inside(test, session)
        is_in_doubt = changed and (verdict.passed or verdict.marks(test))
        return verdicts.Tampered(changed) if is_in_doubt else verdict

    def _rehearsed(self, test: Cell, attempt: Attempt) -> Verdict | None:
        """The verdict from inside the kernel, where running the visible part has given it."""
        ending, reach = attempt.rehearsed.get(test.name), self.testing.reach(test)
        if not ending or any(placed.is_hidden for placed in reach.repeats):
            return None
        verdict = self.testing.verdict(test, ending)
        has_failed_early = ending.error and verdict.place and not verdict.place.is_hidden
        return verdict if test.source == test.released or has_failed_early else None

    def note_rehearsal(self, test: Cell, lines: list[tuple[str, int]]) -> None:
        """Under the ordinary policy, what stands below a failure is never run."""
        reached = [line for name, line in lines[:1] if name == test.name]
        for placed in statements_in(test):
            if reached and placed.line < reached[0]:
                self.testing.ended[test.name] = placed.line + 1

    def _ask_for_second_opinions(self, attempt: Attempt, session: Session) -> None:
        """They wait until every test has run outside, so that none can pass on what it expects."""
        connection = session.connection
        for test in attempt.exercise.tests:
            verdict, placing = attempt.verdicts[test.name], self.testing.placing(test)
            if placing.get("inside") or placing.get("only_outside") or verdict.kind in SETTLED:
                continue
            if self.testing.reach(test).reads_withheld or test.name in attempt.set_aside:
                continue
            # A test can pass outside without meeting what is wrong, such as a changed given list.
            is_plain = session.is_whole or not (
                self._coursework.is_conventional or uses_checks(test)
            )
            may_lose = is_plain and (verdict.passed or verdict.marks(test) > 0)
            has_hung = isinstance(verdict, verdicts.Halted) and verdict.is_in_a_call
            may_gain = not (verdict.passed or has_hung or connection.is_copy)
            if may_lose and connection.is_copy:
                self._second_opinion(attempt, test, session)
            elif may_lose or may_gain:
                if test.name not in attempt.bookmarks:
                    attempt.bookmarks = attempt.bookmarks | {test.name: connection.bookmark()}
                self._waiting.append((attempt, test))

    def give_second_opinions(self, session: Session) -> None:
        """At the end of a pass."""
        waiting, self._waiting = self._waiting, []
        for attempt, test in waiting:
            try:
                with faults_as_ours():
                    self._second_opinion(attempt, test, session)
            except OurFault as fault:
                attempt.verdicts[test.name] = verdicts.Faulted(str(fault))

    def _second_opinion(self, attempt: Attempt, test: Cell, session: Session) -> None:
        outside, inside = attempt.verdicts[test.name], self._rehearsed(test, attempt)
        if inside and inside.kind is Kind.OUT_OF_TIME and not session.is_whole:
            inside = None  # a rehearsal has less time
        for with_threads in [] if inside else [False, True]:
            with self.testing.state(test, attempt, session, with_threads) as copy:
                with suppress(Stopped):
                    if not session.is_whole:
                        session.ask("calm")
                inside = self.testing.inside(test, session)
            if not (copy.lacks_threads and inside.kind is Kind.OUT_OF_TIME):
                break
        assert inside
        ours, theirs = ((one.marks(test), one.passed) for one in (outside, inside))
        if theirs > ours or isinstance(inside, verdicts.TooMuchCredit):
            attempt.disputes[test.name] = inside.marks(test)
        elif theirs < ours:
            attempt.verdicts[test.name] = inside

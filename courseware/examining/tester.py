"""Carry out an attempt: run an exercise's tests, each where the build placed it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from courseware.errors import MachineFault, Unmarkable, describe_fault
from courseware.examining import causes, verdicts
from courseware.examining.findings import Attempt
from courseware.examining.one_test import Testing
from courseware.examining.reach import uses_checks
from courseware.examining.second_opinions import SecondOpinions
from courseware.examining.verdicts import Error, Verdict
from courseware.model.coursework import Cell, Coursework
from courseware.model.exercises import read_by
from courseware.model.record import Kind
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped


class Tester:
    def __init__(self, coursework: Coursework, quick: bool = False) -> None:
        """Test a coursework's exercises. A quick tester only finds out whether any case fails."""
        self.testing = Testing(coursework, quick)
        self.hung = self.testing.hung
        self._coursework, self._quick = coursework, quick
        self.second_opinions = SecondOpinions(self.testing)

    def test(self, plan: Attempt, session: Session, behind: Collection[str] = ()) -> Attempt:
        """Make an attempt. `behind` holds the names that the answer draws on."""
        failed = [s for s in session.errors if not s.binds.isdisjoint(behind)]
        failed += causes.failed_setters(plan, behind, session.errors)
        errors = [Error.of(session.errors[statement], statement.text) for statement in failed]
        calm = not session.is_whole
        attempt, was_strict, lacked_threads = self._test(plan, session, errors, calm)
        # The answer may rely on what we took away: its own strict settings, or its threads.
        has_hung = any(verdict.kind is Kind.OUT_OF_TIME for verdict in attempt.verdicts.values())
        if (was_strict and not attempt.passed) or (lacked_threads and has_hung):
            as_it_was, _, _ = self._test(plan, session, errors, calm=False, with_threads=has_hung)
            attempt = max(attempt, as_it_was, key=lambda one: one.marks)
        self.second_opinions.ask(attempt, session)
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
        attempt.had_model_code = session.has_model
        attempt.set_aside = self._coursework.failing_tests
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
            if type(verdict) is verdicts.Halted:
                attempt.hung |= test in (attempt.exercise.main_test, attempt.exercise.tests[0])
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
                is_a_result = self._coursework.is_conventional and not exercise.is_function
                if is_a_result and not attempt.values:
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
        wanted = exercise.names & read_by(test)
        missing = sorted(wanted.difference(defined)) if isinstance(defined, list) else []
        try:
            return causes.truest(verdict, attempt, wanted, missing, errors, raised, session)
        except Exception as error:
            attempt.fault = describe_fault(error)
            return verdict

    def _run(self, test: Cell, attempt: Attempt, session: Session) -> Verdict:
        testing, placing = self.testing, self.testing.placing(test)
        if session.is_whole and not placing.get("only_outside"):
            rehearsed = testing.rehearsed(test, attempt)
            if rehearsed and not rehearsed.earns(test):
                return rehearsed  # which is nbgrader's mark, and nothing could add to it
        if not placing.get("inside"):
            return testing.outside(test, attempt, session)
        changed = [
            name for name in testing.unlike(test, session) if name not in placing.get("unlike", [])
        ]
        verdict = testing.inside(test, session)
        return verdicts.Tampered(tuple(changed)) if changed and verdict.earns(test) else verdict

"""Run an exercise's test cells outside the kernel, against a copy of it."""

import contextlib
from collections.abc import Collection
from copy import deepcopy
from dataclasses import replace
from typing import Any

from courseware.errors import MachineFault, Unmarkable, describe_fault
from courseware.examining import causes, verdicts
from courseware.examining.findings import Attempt
from courseware.examining.running_tests import halted, run_test
from courseware.examining.verdicts import Error, Verdict
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.record import Kind
from courseware.model.statements import reads, statements
from courseware.sandbox import tables
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.session import Abandoned, Proxy, Session
from courseware.sandbox.watchdog import Stopped


class Tester:
    def __init__(self, coursework: Coursework, quick: bool = False) -> None:
        """A quick one only finds out whether any case fails."""
        self.hung: set[str] = set()  # functions that ran past their limits
        self.right_answers = coursework.right_answers
        self._quick, self._set_aside = quick, coursework.failing_tests
        # Tests get the given imports and functions, but never a variable of the notebook's.
        self._given: dict[str, Any] = {"__name__": "__test__", "__quick__": quick}
        for cell in coursework.cells:
            for statement in statements(cell.source) if cell.role is Role.GIVEN else ():
                if statement.is_definition:
                    exec(statement.text, self._given)

    def test(self, plan: Attempt, session: Session, behind: Collection[str] = ()) -> Attempt:
        """Carry out an attempt. `behind` holds the names that the answer draws on."""
        errors = [e for s, e in session.errors.items() if not s.binds.isdisjoint(behind)]
        errors += [session.errors[s] for s in causes.failed_setters(plan, behind, session.errors)]
        attempt, was_strict, lacked_threads = self._test(plan, session, errors)
        # The answer may rely on what we took away: its own strict settings, or its threads.
        if (was_strict and not attempt.passed) or (lacked_threads and attempt.hung):
            as_it_was = self._test(plan, session, errors, False, attempt.hung)[0]
            return max(attempt, as_it_was, key=lambda one: one.marks)
        return attempt

    def _test(
        self,
        plan: Attempt,
        session: Session,
        errors: list[StudentError],
        calm: bool = True,
        with_threads: bool = False,
    ) -> tuple[Attempt, bool, bool]:
        attempt = replace(plan, verdicts={}, hung=False, beside_model=session.has_model)
        attempt.set_aside, attempt.errors = self._set_aside, []
        exercise, found, was_strict = attempt.exercise, attempt.verdicts, False
        session.uncrossed, session.call_signs = set(), set()
        while waiting := [test for test in exercise.tests if test.name not in found]:
            with session.connection.copy(attempt.bookmark, with_threads) as copy:
                cell = waiting[0]
                session.connection.refusals.new()  # of cells that were repeated to make the copy
                try:
                    was_strict |= calm and session.ask("calm") is True
                    self.prepare(session, exercise.id, attempt.code if attempt.is_edited else None)
                    for cell in waiting:
                        failed = [v for v in found.values() if self._quick and not v.passed]
                        found[cell.name] = (
                            failed[0] if failed else self._judge(cell, attempt, session, errors)
                        )
                except Stopped as stop:
                    # What hangs on typical inputs is not waited for again in each special case.
                    attempt.hung = cell in (exercise.main_test, exercise.tests[0])
                    for test in waiting if attempt.hung else [cell]:
                        found.setdefault(test.name, halted(cell, stop))
                except (MachineFault, Unmarkable):
                    raise
                except Exception as error:
                    found[cell.name] = verdicts.Faulted(failure=error)
                attempt.refusal = session.connection.refusals.new() or attempt.refusal
        attempt.uncrossed, attempt.signs = (
            sorted(session.uncrossed),
            plan.signs | session.call_signs,
        )
        return attempt, was_strict, copy.lacks_threads

    def prepare(self, session: Session, name: str, edited: str | None = None) -> None:
        """Make a function that hung fail at once, so that no later exercise waits for it too."""
        for function in sorted(self.hung - {name}) if not session.has_model else ():
            session.ask("disable", function)
        if edited:
            session.ask("redefine", edited)

    def _judge(
        self, cell: Cell, attempt: Attempt, session: Session, errors: list[StudentError]
    ) -> Verdict:
        found = session.read(attempt.exercise.names)
        attempt.values = deepcopy({k: v for k, v in found.items() if not isinstance(v, Proxy)})
        inputs = session.inputs + [s.text for s in statements(attempt.code) if attempt.is_edited]
        verdict = self.run(cell, {**found, "In": inputs}, session)
        attempt.refusal = session.connection.refusals.new() or attempt.refusal
        if verdict.kind in (Kind.PASSED, Kind.HANDED_OVER):
            return verdict
        raised = [v.last_error for v in found.values() if isinstance(v, Proxy) and v.last_error]
        attempt.errors += map(Error.of, errors + raised)
        missing = sorted(attempt.exercise.names & reads(cell.source) - found.keys())
        barred = session.connection.limits.barred_packages
        try:
            if (missing or raised) and (
                beyond := causes.beyond_marking(errors + raised, barred, bool(attempt.refusal))
            ):
                return beyond
            if missing:
                return causes.why_missing(missing[0], attempt, session.errors)
            if raised and isinstance(raised[0], NotImplementedError):
                return causes.placeholder(attempt, raised[0], verdict)
        except Exception as error:
            attempt.fault = describe_fault(error)
        return verdict

    def run(self, cell: Cell, names: dict[str, Any], session: Session) -> Verdict:
        """A table will do where a test expects an array, but not where it compares labels."""
        session.gave_table, session.keeps_labels = tables.holds_table(names), True
        verdict = self._run(cell, names, session)
        compared_labels = tables.UNLIKE_LABELS in getattr(verdict, "said", "")
        if verdict.passed or not session.gave_table or compared_labels:
            return verdict
        session.keeps_labels = False
        bare = self._run(cell, tables.without_labels(names), session)
        crashes = (Kind.TEST_CRASHED, Kind.OUR_FAULT)
        makes_more_sense = verdict.kind in crashes and bare.kind not in crashes
        return bare if bare.passed or makes_more_sense else verdict

    def _run(self, cell: Cell, names: dict[str, Any], session: Session) -> Verdict:
        """A test that loops on what an answer gives gets as long as a cell does."""
        limits = session.connection.limits
        session.deadline = session.connection.seconds + limits.cell_seconds
        try:
            with contextlib.suppress(Abandoned):
                verdict = run_test(cell, self._given | names, limits)
        finally:
            if fault := session.fault:
                session.fault = None
                raise fault
        return verdict

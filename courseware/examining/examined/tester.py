"""Run an exercise's test cells outside the kernel, against a copy of it."""

import ast
import contextlib
import io
import re
import signal
import traceback
import warnings
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from types import CodeType
from typing import Any

from courseware.errors import MachineFault, Unmarkable
from courseware.examining.examined import causes
from courseware.examining.findings import Attempt, Verdict
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.record import TEST_CRASHED
from courseware.model.statements import reads, statements
from courseware.sandbox import tables
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.session import Abandoned, Proxy, Session
from courseware.sandbox.watchdog import Stopped


class Tester:
    def __init__(self, coursework: Coursework, quick: bool = False) -> None:
        """A quick one only finds out whether any case fails."""
        self.hung: set[str] = set()  # functions that ran past their limits
        self._quick = quick
        # Tests get the given imports and functions, but never a variable of the notebook's.
        self._given: dict[str, Any] = {"__name__": "__test__", "__quick__": quick}
        for cell in coursework.cells:
            for statement in statements(cell.source) if cell.role is Role.GIVEN else ():
                if statement.is_definition:
                    exec(statement.text, self._given)

    def test(self, plan: Attempt, session: Session, behind: Collection[str] = ()) -> Attempt:
        """Carry out an attempt. `behind` holds the names that the answer draws on."""
        errors = [e for s, e in session.errors.items() if not s.binds.isdisjoint(behind)]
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
        exercise, verdicts, was_strict = attempt.exercise, attempt.verdicts, False
        session.uncrossed = set()
        while waiting := [test for test in exercise.tests if test.name not in verdicts]:
            with session.connection.copy(attempt.bookmark, with_threads) as copy:
                cell = waiting[0]
                try:
                    was_strict |= calm and session.ask("calm") is True
                    self.prepare(session, exercise.id, attempt.code if attempt.is_edited else None)
                    for cell in waiting:
                        failed = [v for v in verdicts.values() if self._quick and not v.passed]
                        verdicts[cell.name] = (
                            failed[0] if failed else self._judge(cell, attempt, session, errors)
                        )
                except Stopped as stop:
                    # What hangs on ordinary inputs is not waited for again in each special case.
                    attempt.hung = cell in (exercise.main_test, exercise.tests[0])
                    for test in waiting if attempt.hung else [cell]:
                        verdicts.setdefault(
                            test.name, causes.verdict(f"✗ {exercise.id}", str(stop))
                        )
        attempt.uncrossed = sorted(session.uncrossed)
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
        if not verdict.passed and causes.HANDED_OVER not in verdict.diagnosis:
            title = verdict.message.split("\n")[0]
            raised = [v.last_error for v in found.values() if isinstance(v, Proxy) and v.last_error]
            missing = sorted(attempt.exercise.names & reads(cell.source) - found.keys())
            if missing or raised:
                barred = session.connection.limits.barred_packages
                attempt.lacking = causes.lacking_package(errors + raised, barred) or attempt.lacking
            if attempt.lacking and (missing or raised):
                verdict = causes.without_package(title, attempt.lacking)
            elif missing:
                verdict = causes.why_missing(missing[0], attempt, session.errors, title)
            elif verdict.diagnosis == causes.NOT_ANSWERED and raised:
                verdict = causes.verdict(title, causes.UNFINISHED, raised[0])
        return verdict

    def run(self, cell: Cell, names: dict[str, Any], session: Session) -> Verdict:
        """A table will do where a test expects an array, but not where it compares labels."""
        session.gave_table, session.keeps_labels = tables.holds_table(names), True
        verdict = self._run(cell, names, session)
        if verdict.passed or not session.gave_table or tables.UNLIKE_LABELS in verdict.detail:
            return verdict
        session.keeps_labels = False
        bare = self._run(cell, tables.without_labels(names), session)
        makes_more_sense = verdict.diagnosis == TEST_CRASHED != bare.diagnosis
        return bare if bare.passed or makes_more_sense else verdict

    def _run(self, cell: Cell, names: dict[str, Any], session: Session) -> Verdict:
        """A test that loops on what an answer gives gets as long as a cell does."""
        seconds = session.connection.limits.cell_seconds
        session.deadline = session.connection.seconds + seconds
        try:
            with contextlib.suppress(Abandoned), _processor_limit(seconds):
                return run_test(cell, self._given | names)
        finally:
            if session.fault:
                raise session.fault
        raise MachineFault(f"{cell.name} was abandoned.")


@contextlib.contextmanager
def _processor_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise Stopped(f"The test was stopped after {seconds:g} seconds on what your code gave.")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def run_test(cell: Cell, names: dict[str, Any]) -> Verdict:
    body, last = _compiled(cell)
    try:
        # What is printed may be the student's, from a hidden case, so it is not kept.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec(body, names)
            value: Any = eval(last, names) if last else None
    except (MachineFault, Unmarkable):
        raise
    except Exception as error:
        if isinstance(error, OSError | MemoryError) and not isinstance(error, StudentError):
            raise MachineFault(f"{cell.name} could not run: {error!r}") from None
        return _failure(cell, error)
    if type(value) in (int, float) and not value >= cell.points:  # nbgrader's partial credit
        credit = value if value > 0 else 0
        partial = causes.verdict(f"✗ {cell.name}", "The test gave only part of its marks, or none.")
        return replace(partial, credit=credit)
    return Verdict(True, "✓ Every case passes.")


@cache
def _compiled(cell: Cell) -> tuple[CodeType, CodeType | None]:
    tree, filename, last = ast.parse(cell.source), f"<{cell.name}>", None
    final = tree.body[-1] if tree.body else None
    if isinstance(final, ast.Expr) and not re.search(r";\s*(#.*\s*)*\Z", cell.source):
        last = compile(ast.Expression(final.value), filename, "eval")
        tree.body.pop()
    return compile(tree, filename, "exec"), last


def _failure(cell: Cell, error: Exception) -> Verdict:
    if diagnosis := getattr(error, "diagnosis", ""):  # it has chosen what to show
        guarded = causes.verdict(str(error).split("\n")[0], diagnosis).message
        detail, guarded = getattr(error, "detail", ""), getattr(error, "guarded", guarded)
        return Verdict(False, str(error), diagnosis, detail, guarded)
    if isinstance(error, StudentError):
        diagnosis = f"Your code stopped with an error: {type(error).__name__}."
    else:
        diagnosis = "An assertion failed." if isinstance(error, AssertionError) else TEST_CRASHED
    lines, released = cell.source.split("\n"), cell.released.split("\n")
    shared = next((n for n, pair in enumerate(zip(lines, released)) if len(set(pair)) > 1), None)
    places = traceback.extract_tb(error.__traceback__)
    number = max((p.lineno or 1 for p in places if p.filename == f"<{cell.name}>"), default=1)
    is_visible = number <= (len(released) if shared is None else shared)
    line, said = f"Checked:  {lines[number - 1].strip()}", str(error).strip()[:1000]

    def message(*parts: str) -> str:
        return "\n  ".join(filter(None, [f"✗ {cell.name}", *parts, diagnosis]))

    guarded = message(line if is_visible else "A hidden case failed.")
    full = message(line, said)
    return Verdict(False, full if is_visible else guarded, diagnosis, full, guarded)

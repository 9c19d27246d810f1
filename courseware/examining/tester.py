"""Run an exercise's test cells outside the kernel, against what a session offers."""

import contextlib
import io
import traceback
import warnings
from typing import Any

from courseware.errors import MarkerFault, Unmarkable
from courseware.examining.findings import StudentError, Verdict
from courseware.model.coursework import Cell, Coursework, Exercise, Role
from courseware.model.record import TEST_CRASHED
from courseware.model.statements import statements
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped


class Tester:
    def __init__(self, coursework: Coursework) -> None:
        # Tests get the given imports and functions, but never a variable of the notebook's.
        self._given: dict[str, Any] = {"__name__": "__test__"}
        for cell in coursework.cells:
            for statement in statements(cell.source) if cell.role is Role.GIVEN else ():
                if statement.is_definition:
                    exec(statement.text, self._given)

    def test(self, exercise: Exercise, session: Session) -> dict[str, Verdict]:
        verdicts: dict[str, Verdict] = {}
        try:
            for cell in exercise.tests:
                names = {**self._given, "In": session.inputs, **session.read(exercise.names)}
                verdicts[cell.name] = run_test(cell, names)
        except Stopped as stop:
            stopped = Verdict(False, f"✗ {exercise.id}\n  {stop}", str(stop))
            verdicts = {cell.name: verdicts.get(cell.name, stopped) for cell in exercise.tests}
            if exercise.is_function:
                session.disable(exercise.id)
        session.connection.tidy()
        return verdicts


def run_test(cell: Cell, names: dict[str, Any]) -> Verdict:
    try:
        # What is printed may be the student's, from a hidden case, so it is not kept.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec(compile(cell.source, f"<{cell.name}>", "exec"), names)
    except (MarkerFault, Unmarkable):
        raise
    except Exception as error:
        if isinstance(error, OSError | MemoryError) and not isinstance(error, StudentError):
            raise MarkerFault(f"{cell.name} could not run: {error!r}") from None
        return _failure(cell, error)
    return Verdict(True, "✓ Every case passes.")


def _failure(cell: Cell, error: Exception) -> Verdict:
    if diagnosis := getattr(error, "diagnosis", ""):  # it has kept its hidden cases to itself
        return Verdict(False, str(error), diagnosis)
    if isinstance(error, NotImplementedError | NameError) and not getattr(
        error, "student_line", ""
    ):
        diagnosis = "This is not answered yet."
    elif isinstance(error, StudentError):
        diagnosis = f"Your code stopped with an error: {type(error).__name__}."
    else:
        diagnosis = "An assertion failed." if isinstance(error, AssertionError) else TEST_CRASHED
    lines, released = cell.source.split("\n"), cell.released.split("\n")
    shared = next((n for n, pair in enumerate(zip(lines, released)) if len(set(pair)) > 1), None)
    places = traceback.extract_tb(error.__traceback__)
    last_line = max((p.lineno or 0 for p in places if p.filename == f"<{cell.name}>"), default=0)
    is_visible = last_line <= (len(released) if shared is None else shared)
    detail = str(error).strip()[:1000] if is_visible else "A hidden case failed."
    return Verdict(
        False, "\n  ".join(filter(None, [f"✗ {cell.name}", detail, diagnosis])), diagnosis
    )

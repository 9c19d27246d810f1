"""The state of a test as it runs, and the message with which it fails."""

from __future__ import annotations

import builtins
import linecache
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from checks import diagnoses
from checks.calls import Call, Raised
from checks.cells_run import CellsRun
from checks.evidence import Survey
from checks.failure import CheckFailed, Kind, Own, Secret
from checks.standing import OUTCOMES, Outcome
from checks.time_limit import OutOfTime
from checks.writing_values import labelled

CONDITIONS = {"large scores": "with large scores", "tied votes": "with tied votes"}
INSIDE = "It stopped inside `{}`, which may have been given the wrong arguments: {}"
HAS_HINTS = Path(__file__).with_name("hinting").joinpath("__init__.py").is_file()  # not in an exam


class Reporter(ABC):
    """The part of a `Check` that its results need."""

    def __init__(self, exercise: str, name: str, test: Callable[[Any], None]) -> None:
        self.title, self.exercise = f"{exercise} ({name})", exercise
        self.hidden = self.compared_values = False
        self.withheld = False  # its cases come from hidden/, so a student sees only the diagnosis
        self.condition = CONDITIONS.get(name, "")
        self.cells_run = CellsRun(test.__globals__)
        # The search for a mend wants only a pass or a failure.
        self.quick = bool(test.__globals__.get("__quick__"))
        self.surveying: Survey | None = None  # in a second run, what it has found
        self._name, self._test = name, test

    @abstractmethod
    def survey(self, failed: Call) -> Survey:
        """Run the test again, to see how all its cases fare."""

    @property
    def typical_passed(self) -> bool:
        """Whether this is a further test of code that passes on typical inputs."""
        return bool(self.typical and self.typical.passed)

    @property
    def typical(self) -> Outcome | None:
        """How the same code fared on typical inputs, if a further test can know that."""
        outcome = OUTCOMES.get(self.exercise, {}).get("values")
        return outcome if self._name != "values" and outcome and outcome.is_current else None

    def fail(
        self,
        diagnosis: str,
        *details: object,
        subject: str = "",
        code: str = "",
        kind: Kind = Kind.WRONG_VALUE,
    ) -> NoReturn:
        """End the test. In a hidden case, only staff see details that come without a call."""
        if self.quick or self.surveying:
            raise CheckFailed([f"✗ {self.title}", diagnosis], diagnosis, kind) from None
        call = next((detail for detail in details if isinstance(detail, Call)), None)
        before = [detail if isinstance(detail, str) else str(detail) for detail in details]
        after = [f"Your line: {code}"] if code else []
        cause = diagnosis
        if call:
            before += call.printed_lines()
            if call.failure and call.failure.place:
                after.append(call.failure.place)
        elif self.hidden:
            before = [line if isinstance(line, Own) else Secret(line) for line in before]
        if call and call.condition and self.typical_passed:
            if self.survey(call).blames(call.condition):
                diagnosis += f" Typical inputs pass: it fails {call.condition}."
            elif call.condition != CONDITIONS.get(self._name):  # which the title gives
                after += self.survey(call).by_condition(call)
        if self.withheld:
            before, after = [*map(Secret, before)], [*map(Secret, after)]
        if subject:
            before.insert(0, labelled("Checked", subject))
        advice = self._earlier_fault(diagnosis) or self._offer_of_a_hint(call, kind)
        lines = [f"✗ {self.title}", *before, diagnosis, *after, *advice]
        failure = CheckFailed(lines, diagnosis, kind, cause)
        failure.has_call = call is not None and not self.withheld
        raise failure from None

    def fault_in(self, name: str) -> tuple[str, str] | None:
        """Return a diagnosis and its line, for a fault that shows in the function's code."""
        if self.quick or self.surveying:
            return None
        fault = self.cells_run.fault_in(name, OUTCOMES.keys() - {self.exercise})
        # A loop that typical inputs get through is meant to end at once.
        if fault and diagnoses.RETURN_IN_LOOP in fault and self.typical_passed:
            return None
        return fault

    def _earlier_fault(self, diagnosis: str) -> list[str]:
        """Name an exercise that this one uses, if it fails typical inputs or this criterion."""
        if not self.cells_run.in_jupyter:  # marking replaces them, and says so itself
            return []
        used = self.cells_run.functions_used([self.exercise]) - {self.exercise}
        for name, outcomes in OUTCOMES.items():
            alike = [outcomes[key] for key in outcomes.keys() & {"values", self._name}]
            if name in used and any(not one.passed and one.is_current for one in alike):
                return [] if f"`{name}`" in diagnosis else [diagnoses.USES_FAILING.format(name)]
        return []

    def _offer_of_a_hint(self, call: Call | None, kind: Kind) -> list[str]:
        is_begun = call and call.name == self.exercise and kind is not Kind.NOT_ANSWERED
        if is_begun and HAS_HINTS and self.cells_run.at_home:
            return [f'Stuck? Run checks.hint("{self.exercise}") in a new cell. It costs no marks.']
        return []

    def _explain(self, error: BaseException, call: Call) -> Raised:
        name = next(c.__name__ for c in type(error).__mro__ if hasattr(builtins, c.__name__))
        text, diagnosis = str(error)[:300], f"Your code stopped with an error: {name}."
        if self.quick or self.surveying:
            return Raised(diagnosis)
        own_line, last_line, last_function = self._lines_reached(error, call)
        inside = INSIDE.format(last_function, last_line) if last_function else ""
        reached = f"When it was stopped, it had got to: {last_line}" if last_line else ""
        if isinstance(error, OutOfTime):
            diagnosis = diagnoses.NEVER_ENDS.format(call.seconds)
            return Raised(diagnosis, "nothing yet", place=reached)
        if isinstance(error, KeyboardInterrupt):
            return Raised(diagnoses.INTERRUPTED, "nothing yet", place=reached)
        earlier = [other for other in OUTCOMES if text == f"name '{other}' is not defined"]
        if isinstance(error, NotImplementedError):
            diagnosis, own_line, inside = self.cells_run.why_not_implemented(call.name), "", ""
        elif earlier:
            diagnosis = f"It calls `{earlier[0]}`, an earlier exercise that is not defined."
        else:
            diagnosis = f"{diagnosis} {diagnoses.about_error(text, last_line)}".strip()
        kind = Kind.NOT_ANSWERED if diagnosis == diagnoses.NOT_ANSWERED else Kind.RAISED
        got = f"an error, {name}: {text}".removesuffix(": ")
        return Raised(diagnosis, got, own_line, kind, inside)

    def _lines_reached(self, error: BaseException, call: Call) -> tuple[str, str, str]:
        """Return the last line reached in the answer's cell, the last in any, and its function."""
        # Marking runs answers elsewhere, and notes the line on the error itself.
        own_line = last_line = getattr(error, "student_line", "")
        own_file = last_function = ""
        notebook = getattr(call.function, "__globals__", None)
        for frame, number in traceback.walk_tb(error.__traceback__):
            file = frame.f_code.co_filename
            if frame.f_globals is notebook and file != self._test.__code__.co_filename:
                last_line = linecache.getline(file, number or 0).strip()
                own_file = own_file or file
                if file == own_file:
                    own_line, last_function = last_line, ""
                elif not frame.f_code.co_name.startswith("<"):
                    last_function = frame.f_code.co_name
        return own_line, last_line, last_function

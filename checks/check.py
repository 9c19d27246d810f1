"""What a test uses to call an answer and to look at what it gives."""

from __future__ import annotations

import contextlib
import io
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from checks import cases, diagnoses
from checks.calls import Call, same
from checks.cases import Draw
from checks.evidence import Survey
from checks.expectations import Result
from checks.failure import Kind, Own
from checks.given_out import call_seconds
from checks.reporting import Reporter
from checks.standing import OUTCOMES
from checks.time_limit import OutOfTime
from checks.writing_values import labelled, show


class _SurveyEnded(Exception):
    """No further case could add to the evidence."""


class Check(Reporter):
    """The argument of a test."""

    def __init__(
        self, exercise: str, name: str, test: Callable[[Check], None], typical: bool = False
    ) -> None:
        super().__init__(exercise, name, test)
        self.passed_words = ""  # what a pass says at home, in place of the usual words
        self.ran_out_of_time = False
        self._written: list[tuple[Any, str]] = []
        self._raised: Result | None = None
        self._survey: Survey | None = None
        self._call_seconds = call_seconds(exercise) if self.cells_run.at_home else None
        passed = {key: outcome.passed for key, outcome in OUTCOMES.get(exercise, {}).items()}
        # A changed argument is charged once, by the first criterion that looks for it.
        charged = not passed.get("special cases", passed.get("values", True))
        self._guards_arguments = not typical and (
            name in ("values", "special cases") or not charged
        )

    def hide(self) -> None:
        """From here on, what is expected of a variable is kept from the student."""
        self.hidden = True

    def hidden_typical(self, seed: int, sizes: int) -> Iterator[tuple[Any, ...]]:
        """Yield a Draw of floats and up to four unequal sizes, none of them 1, smallest first."""
        self.hide()
        return cases.typical(seed, sizes)

    hidden_ordinary = hidden_typical  # another name, which stored notebooks use

    def hidden_special(self, seed: int, *ones: str) -> Iterator[tuple[Any, ...]]:
        """Yield a Draw and sizes: each 1 in turn (as named in `ones`), equal, then integers."""
        self.hide()
        for self.condition, case in cases.special(seed, ones):  # noqa: B020
            yield case
        self.condition = ""

    def hidden_special_networks(self, seed: int) -> Iterator[tuple[Draw, int, list[int]]]:
        """Yield a Draw, a number of samples and widths: special sizes and types, then depths."""
        ones = "one row", "one feature", "a layer of one unit", "one class"
        for draw, samples, *widths in self.hidden_special(seed, *ones):
            yield draw, samples, widths
        for self.condition, widths in cases.DEPTHS:  # noqa: B020
            yield draw, 3, widths

    def hidden_cases(self, seed: int, sizes: int) -> Iterator[tuple[Any, ...]]:
        """Yield a Draw and some sizes, typical and special alike, for a test that covers both."""
        self.hide()
        return cases.mixed(seed, sizes)

    def hidden_networks(self, seed: int) -> Iterator[tuple[Draw, int, list[int]]]:
        """Yield a Draw, a number of samples and the widths of a network of one to four layers."""
        for number, case in enumerate(self.hidden_cases(seed, sizes=4)):
            draw, samples, inputs, hidden, outputs = case
            depth = (2, 3, 1, 4)[number % 4]
            hidden_widths = [hidden, 3, 5][: depth - 1]
            yield draw, samples, [inputs, *hidden_widths, outputs]

    def written(self, code: str) -> Any:
        """Make a function or a large array from its code, which a failing call can then show."""
        # A function of no module is slow to send to the kernel in marking.
        value = eval(code, {"np": np, "__name__": "written"})
        self.show_as(code, value)
        return value

    def show_as(self, code: str, value: Any) -> None:
        """Have a failing call show this code in place of that argument."""
        self._written.append((value, code))

    def value(self, name: str, value: Any) -> Result:
        """Look at a variable."""
        return Result(self, value, name)

    def call(
        self, function: Any, *arguments: Any, name: str = "", when: str = "", **keywords: Any
    ) -> Result:
        """Call an answer on copies of the arguments. `when` says what is special about them."""
        self.require_no_error()
        call = Call(name or self.exercise, function, arguments, keywords, self._written)
        call.condition, call.is_hidden = when or self.condition, self.hidden
        call.seconds = self._call_seconds
        if self.surveying:
            return self._survey_call(call, self.surveying)
        if not callable(function):
            self.fail(f"{call.name} should be a function.")
        try:
            value, after = call.run(arguments)
        except BaseException as error:
            is_stopped = isinstance(error, (OutOfTime, KeyboardInterrupt))
            if is_stopped and self.cells_run.at_home:
                self._survey = Survey()  # nobody should wait for it twice
                self.ran_out_of_time = isinstance(error, OutOfTime)
            elif not isinstance(error, (Exception, SystemExit)):
                if not (self.quick or self.withheld):  # marking stops an answer that never ends
                    vars(error)["called"] = str(call)
                raise
            # The test goes on to say what it expects, so that the failure can show that too.
            call.failure = self._explain(error, call)
            self._raised = Result(self, None, call)
            return self._raised
        for number, (before, now) in enumerate(zip(arguments, after), start=1):
            if self._guards_arguments and not same(before, now):
                call.condition, kind = "", Kind.CHANGED_ARGUMENT
                got = Own(labelled("Got", f"argument {number} changed to {show(now)}"))
                expected = "Expected: no change to an argument"
                self.fail(diagnoses.CHANGED_ARGUMENT, call, got, expected, kind=kind)
        return Result(self, value, call)

    def require_no_error(self) -> None:
        """Fail if the last call raised an error, and the test asked nothing of its result."""
        if self._raised:
            self._raised.ran()

    def fail_if_the_answer_raised(self, error: NameError) -> None:
        """Fail with an answer's own error, which under a plain `assert` comes through the test."""
        innermost = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-1]
        if innermost.f_code.co_filename != self._test.__code__.co_filename:
            function = self.cells_run.notebook.get(self.exercise)
            raised = self._explain(error, Call(self.exercise, function, (), {}))
            got = Own(labelled("Got", raised.text))
            self.fail(raised.diagnosis, got, code=raised.line, kind=raised.kind)

    def survey(self, failed: Call) -> Survey:
        if not self._survey:
            self._survey = self.carry_out(Survey(failed.condition if self.typical_passed else ""))
        return self._survey

    def carry_out(self, survey: Survey) -> Survey:
        """Run the test afresh and past its failures, and fill in the survey."""
        again = Check(self.exercise, self._name, self._test)
        again.quick, again.surveying = False, survey
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                self._test(again)
            survey.is_whole = True
        except (Exception, OutOfTime):
            survey.is_whole = again.hidden
        return survey

    def _survey_call(self, call: Call, survey: Survey) -> Result:
        """Make the call and note it, unless it is a hidden one that would add nothing."""
        if call.is_hidden and not survey.wants(call):
            if not survey.wanted_condition:
                raise _SurveyEnded
            return Result(self, None, call)
        survey.calls.append(call)
        value, call.is_wrong = None, True
        try:
            value, _ = call.run(call.arguments)
            call.is_wrong = False
        except (Exception, SystemExit) as error:
            call.failure = self._explain(error, call)
        return Result(self, value, call)

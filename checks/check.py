"""What a test uses to call an answer and to look at what it gives."""

from __future__ import annotations

import builtins
import linecache
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from checks import cases, diagnoses
from checks.calls import Call, Raised, same
from checks.cases import Draw
from checks.cells_run import CellsRun
from checks.failure import CheckFailed, Kind, Own, Secret
from checks.results import Result
from checks.showing import labelled, show
from checks.standing import OUTCOMES

CONDITIONS = {"large scores": "with large scores", "tied votes": "with tied votes"}


class Check:
    def __init__(
        self, exercise: str, name: str, test: Callable[[Check], None], typical: bool = False
    ) -> None:
        self.title, self.exercise = f"{exercise} ({name})", exercise
        self.hidden = self.compared_values = False
        self.condition = CONDITIONS.get(name, "")
        self.cells_run = CellsRun(test.__globals__)
        # The search for a mend wants only a pass or a failure.
        self.quick = bool(test.__globals__.get("__quick__"))
        self._name, self._test_file = name, test.__code__.co_filename
        self._written: list[tuple[Any, str]] = []
        self._raised: Result | None = None
        passed = {key: outcome.passed for key, outcome in OUTCOMES.get(exercise, {}).items()}
        self._typical_passed = name != "values" and passed.get("values", False)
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

    hidden_ordinary = hidden_typical  # its name in version 2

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
        for number, (draw, samples, *widths) in enumerate(self.hidden_cases(seed, sizes=4)):
            depth = (2, 3, 1, 4)[number % 4]
            yield draw, samples, [widths[0], *[widths[1], 3, 5][: depth - 1], widths[2]]

    def written(self, code: str) -> Any:
        """Make a function or a large array from its code, which a failing call can then show."""
        # A function of no module is slow to send to the kernel in marking.
        self._written.append((eval(code, {"np": np, "__name__": "written"}), code))
        return self._written[-1][0]

    def value(self, name: str, value: Any) -> Result:
        """Look at a variable."""
        return Result(self, value, name)

    def call(
        self, function: Any, *arguments: Any, name: str = "", when: str = "", **keywords: Any
    ) -> Result:
        """Call an answer on copies of the arguments. `when` says what is special about them."""
        self.require_no_error()
        call = Call(name or self.exercise, function, arguments, keywords, self._written)
        call.condition = when or self.condition
        if not callable(function):
            self.fail(f"{call.name} should be a function.")
        try:
            value, after = call.run(arguments)
        except (Exception, SystemExit) as error:
            # The test goes on to say what it expects, so that the failure can show that too.
            call.failure = self._explain(error, call)
            self._raised = Result(self, None, call)
            return self._raised
        except BaseException as stop:  # marking stops an answer that never ends
            if not self.quick:
                vars(stop)["called"] = str(call)
            raise
        for number, (before, now) in enumerate(zip(arguments, after), start=1):
            if self._guards_arguments and not same(before, now):
                call.condition = ""
                got = Own(labelled("Got", f"argument {number} changed to {show(now)}"))
                expected = "Expected: no change to an argument"
                self.fail(
                    diagnoses.CHANGED_ARGUMENT, call, got, expected, kind=Kind.CHANGED_ARGUMENT
                )
        return Result(self, value, call)

    def require_no_error(self) -> None:
        """Fail if the last call raised an error, and the test asked nothing of its result."""
        if self._raised:
            self._raised.ran()

    def fail_if_the_answer_raised(self, error: NameError) -> None:
        """Under a plain `assert`, an answer's own error comes out through the test."""
        innermost = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-1]
        if innermost.f_code.co_filename != self._test_file:
            function = self.cells_run.notebook.get(self.exercise)
            diagnosis, text, code, kind = self._explain(
                error, Call(self.exercise, function, (), {})
            )
            self.fail(diagnosis, Own(labelled("Got", text)), code=code, kind=kind)

    def fail(
        self,
        diagnosis: str,
        *details: object,
        subject: str = "",
        code: str = "",
        kind: Kind = Kind.WRONG_VALUE,
    ) -> NoReturn:
        """End the test. In a hidden case, only staff see details that come without a call."""
        if self.quick:
            raise CheckFailed([f"✗ {self.title}", diagnosis], diagnosis, kind) from None
        call = next((detail for detail in details if isinstance(detail, Call)), None)
        lines = [detail if isinstance(detail, str) else str(detail) for detail in details]
        if call:
            lines += call.printed_lines()
        elif self.hidden:
            lines = [line if isinstance(line, Own) else Secret(line) for line in lines]
        cause, condition = diagnosis, call.condition if call else self.condition
        if condition and self._typical_passed:
            diagnosis += f" Typical inputs pass: it fails {condition}."
        lines = [labelled("Checked", subject), *lines] if subject else lines
        lines += [diagnosis, *([f"Your line: {code}"] if code else [])]
        lines += self._earlier_fault(diagnosis)
        failure = CheckFailed([f"✗ {self.title}", *lines], diagnosis, kind, cause)
        failure.has_call = call is not None
        raise failure from None

    def slip_in(self, name: str) -> tuple[str, str] | None:
        """Return a hint and its line, for a slip in the function's code that explains a failure."""
        if self.quick:
            return None
        slip = self.cells_run.slip_in(name, OUTCOMES.keys() - {self.exercise})
        # A loop that typical inputs get through is meant to end at once.
        return (
            None if slip and self._typical_passed and slip[0] == diagnoses.RETURN_IN_LOOP else slip
        )

    def _earlier_fault(self, diagnosis: str) -> list[str]:
        """Name an exercise that this one uses, if it fails typical inputs or this criterion."""
        if not self.cells_run.in_jupyter:  # marking replaces them, and says so itself
            return []
        used = self.cells_run.functions_used([self.exercise]) - {self.exercise}
        for name, outcomes in OUTCOMES.items():
            failed = {key for key, outcome in outcomes.items() if not outcome.passed}
            if name in used and failed & {"values", self._name}:
                return [] if f"`{name}`" in diagnosis else [diagnoses.USES_FAILING.format(name)]
        return []

    def _explain(self, error: BaseException, call: Call) -> Raised:
        name = next(c.__name__ for c in type(error).__mro__ if hasattr(builtins, c.__name__))
        text, diagnosis = str(error)[:300], f"Your code stopped with an error: {name}."
        if self.quick:
            return Raised(diagnosis)
        # Marking runs answers elsewhere, and notes the line on the error itself.
        code = getattr(error, "student_line", "")
        notebook = getattr(call.function, "__globals__", None)
        for frame, number in traceback.walk_tb(error.__traceback__):
            file = frame.f_code.co_filename
            if frame.f_globals is notebook and file != self._test_file:
                code = linecache.getline(file, number).strip()
        earlier = [other for other in OUTCOMES if text == f"name '{other}' is not defined"]
        if isinstance(error, NotImplementedError):
            diagnosis, code = self.cells_run.why_not_implemented(call.name), ""
        elif earlier:
            diagnosis = f"It calls `{earlier[0]}`, an earlier exercise that is not defined."
        else:
            diagnosis = f"{diagnosis} {diagnoses.about_error(text)}".strip()
        kind = Kind.NOT_ANSWERED if diagnosis == diagnoses.NOT_ANSWERED else Kind.RAISED
        return Raised(diagnosis, f"an error, {name}: {text}".removesuffix(": "), code, kind)

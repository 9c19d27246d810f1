"""Record what the model answer gives for each use of `like_model`, and for its variations."""

import contextlib
import copy
import inspect
import math
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from checks import from_model, leeway
from checks.from_model import plots
from checks.structures import difference
from checks.writing_values import as_code, holds_table, is_table
from courseware.model_run import Case, Example, ties
from courseware.model_run.variations import Arguments, variations

WANTED = 16  # variations of one example
TRIED = 200  # on the model answer, to find them
LONG_ARGUMENT, LONGEST_VALUE = 600, 2_000_000  # in characters, as code


class Unsuitable(Exception):
    """Why `like_model` cannot make a test of something, and what to do."""


class OutOfTime(BaseException):
    pass


@contextlib.contextmanager
def time_limit(seconds: float, timer: int, alarm: int) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise OutOfTime("it did not finish")

    signal.signal(alarm, stop)
    signal.setitimer(timer, seconds)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)


class ExampleRecorder:
    def __init__(self, notebook: dict[str, Any]) -> None:
        self.examples: list[Example] = []
        self._notebook = notebook
        self._calls: list[ModelCall] = []  # of the cell that is running

    def record(
        self,
        site: int,
        subject: Any,
        /,
        *arguments: Any,
        within: float = 0,
        any_order: bool = False,
        fixed: str | Sequence[str] = (),
        when: str = "",
        **keywords: Any,
    ) -> None:
        options = {"within": within, "any_order": any_order}
        example = Example(site, {name: value for name, value in options.items() if value})
        self.examples.append(example)
        try:
            if isinstance(subject, str):
                example.variable = subject
                _record_variable(example, eval(subject, self._notebook))
            elif not callable(subject):
                raise Unsuitable("needs a function, or a variable's name in quotes.")
            else:
                given = copy.deepcopy(dict(enumerate(arguments)) | keywords)
                self._calls.append(ModelCall(example, subject, given, fixed))
        except Unsuitable as problem:
            example.problem = str(problem)
        except Exception as error:
            example.problem = f"fails with the model answers: {type(error).__name__}: {error}"

    def vary(self) -> None:
        calls, self._calls = self._calls, []
        for call in calls:
            call.vary([other.arguments for other in calls if other.function == call.function])


def _record_variable(example: Example, value: Any) -> None:
    if axes := plots.axes_in(value):
        drawings = [plots.drawing_on(one) for one in axes]
        if not all(
            drawing["marks"] and plots.OTHER not in drawing["marks"] for drawing in drawings
        ):
            raise Unsuitable(
                "compares only lines, points, bars and images. Let a person mark this plot."
            )
        example.is_plot, example.result = True, _code_for(drawings)
        example.form = as_code([plots.outline(drawing) for drawing in drawings])
        return
    if isinstance(value, float) and math.isnan(value):
        raise Unsuitable("finds that the model answer's value is nan.")
    example.has_nan, example.is_table = ties.holds(value, math.isnan), is_table(value)
    example.result, example.form = _code_for(value), as_code(from_model.form_of(value))


def _code_for(value: Any) -> str:
    if value is None:
        raise Unsuitable("gets None from the model answer, so it has nothing to compare.")
    if len(code := as_code(value)) > LONGEST_VALUE:
        raise Unsuitable("gets too large a value to keep in a test. Check a summary of it.")
    with contextlib.suppress(Exception):
        if not difference(value, from_model.value_of(code)):
            return code
    raise Unsuitable(
        f"cannot compare a {type(value).__name__}. It takes numbers, text, dates, arrays, tables, "
        'collections of those, and a variable that holds a plot. Try a part, as in "fit.coef_".'
    )


class ModelCall:
    """One example call of a model answer."""

    def __init__(
        self, example: Example, function: Any, arguments: Arguments, fixed: str | Sequence[str]
    ) -> None:
        self.example, self.function, self.arguments = example, function, arguments
        self._fixed = [
            self._key_of(name) for name in ([fixed] if isinstance(fixed, str) else fixed)
        ]
        self._usual_warnings: set[type] = set()
        started = time.process_time()
        self._result, self._usual_warnings = self._run(arguments)
        self._seconds = 1 + 20 * (time.process_time() - started)
        example.result = _code_for(self._result)
        example.has_nan = ties.holds(self._result, math.isnan)
        if example.has_nan and not (holds_table(self._result) or ties.holds(arguments, math.isnan)):
            raise Unsuitable("gets nan from the model answer. Choose another example.")
        repeated, _ = self._run(arguments)
        if not self._agrees(repeated, self._result):
            raise Unsuitable(from_model.RANDOM)
        parts = self._result if isinstance(self._result, tuple) else [self._result]
        if any(isinstance(part, np.ndarray) and part.ndim == 1 for part in parts):
            example.options["or_row"] = True
        example.may_vary = len(self._fixed) < len(arguments)
        example.unprintable = [
            key
            for key, value in arguments.items()
            if callable(value) or len(as_code(value)) > LONG_ARGUMENT
        ]

    def _key_of(self, name: str) -> int | str:
        names = list(inspect.signature(self.function).parameters)
        key = names.index(name) if name in names and name not in self.arguments else name
        if key not in self.arguments:
            raise Unsuitable(f"has fixed={name!r}, but the example has no argument of that name.")
        return key

    def vary(self, others: list[Arguments]) -> None:
        """Take the model's different results in turn, so that a rare one is among the cases."""
        by_result: dict[str, list[tuple[Arguments, Any, Case]]] = {}
        for arguments, result, case in islice(self._candidates(others), 4 * WANTED):
            by_result.setdefault(case.result, []).append((arguments, result, case))
        in_turn = (one for turn in zip_longest(*by_result.values()) for one in turn if one)
        tie_breaks = [
            tie_break
            for tie_break in ties.tie_breaks(self.arguments)
            if self._stands(tie_break, self.arguments, self._result)
        ]
        steady = (
            case
            for arguments, result, case in in_turn
            if all(self._stands(tie_break, arguments, result) for tie_break in tie_breaks)
        )
        self.example.cases = sorted(islice(steady, WANTED), key=lambda case: len(case.changes))

    def _candidates(self, others: list[Arguments]) -> Iterator[tuple[Arguments, Any, Case]]:
        """The variations on which the model answer does as it did on the example."""
        usual = {key: as_code(value) for key, value in self.arguments.items()}
        seed = repr([usual[key] for key in usual if key not in self.example.unprintable])
        seen = {"{}"}
        usual_kind, _ = from_model.form_of(self._result)
        oddities: list[Callable[[Any], bool]] = [math.isnan, math.isinf]
        oddities = [test for test in oddities if not ties.holds(self._result, test)]
        for changes in variations(self.arguments, self._fixed, others, seed):
            code = as_code({k: v for k, v in changes.items() if as_code(v) != usual[k]})
            if len(seen) > TRIED:
                return
            if code in seen or len(code) > 20 * LONG_ARGUMENT:
                continue
            seen.add(code)
            try:
                arguments = self.arguments | from_model.value_of(code)
                result = self._quietly(arguments)
                case = Case(code, _code_for(result))
            except OutOfTime:
                seen.update(f"{code} {n}" for n in range(TRIED // 4))  # few more are waited for
            except Exception:
                continue
            else:
                is_odd = any(ties.holds(result, test) for test in oddities)
                kind, _ = from_model.form_of(result)
                if not is_odd and kind == usual_kind:
                    yield arguments, result, case

    def _stands(self, tie_break: ties.TieBreak, arguments: Arguments, result: Any) -> bool:
        try:
            for disturbed in (disturb(arguments) for disturb in tie_break):
                other = self._quietly(disturbed.arguments)
                if not (self._agrees(other, result) or self._agrees(disturbed.undo(other), result)):
                    return False
        except (Exception, OutOfTime):
            return False
        return True

    def _agrees(self, got: Any, expected: Any) -> bool:
        return not difference(got, leeway.fitted(got, expected, **self.example.options))

    def _quietly(self, arguments: Arguments) -> Any:
        """The result, unless the model answer warns of something new or takes far longer."""
        with time_limit(self._seconds, signal.ITIMER_VIRTUAL, signal.SIGVTALRM):
            result, warned = self._run(arguments)
        if warned - self._usual_warnings:
            raise Unsuitable
        return result

    def _run(self, arguments: Arguments) -> tuple[Any, set[type]]:
        copies = copy.deepcopy(arguments)
        positional = [value for key, value in copies.items() if isinstance(key, int)]
        keywords = {key: value for key, value in copies.items() if isinstance(key, str)}
        with warnings.catch_warnings(record=True, action="always") as caught:
            with np.errstate(all="warn", under="ignore"):
                result = self.function(*positional, **keywords)
        return result, {warning.category for warning in caught or ()}

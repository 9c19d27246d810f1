"""Run the notebook's checks, and say plainly what went wrong. Nothing here needs editing."""

from __future__ import annotations

import builtins
import contextlib
import copy
import io
import linecache
import re
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NoReturn

import check_hints as hints
import check_rules
import numpy as np

HANDED_OVER = "The answer hands its work to SciPy or scikit-learn, which earns no marks."

_passed: dict[str, dict[str, bool]] = {}  # by exercise and criterion, as last run
_names_used: dict[str, set[str]] = {}  # by exercise


class CheckFailed(AssertionError):
    def __init__(self, lines: list[str], diagnosis: str) -> None:
        super().__init__("\n".join(lines))
        self.diagnosis = diagnosis

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines in place of a traceback."""
        return str(self).splitlines()


def criterion(
    exercise: str, name: str = "values", also: Sequence[str] = ()
) -> Callable[[Callable[[Check], None]], None]:
    """Run the function below at once, as the test of one criterion of an exercise.

    Being a function keeps its variables apart from the notebook's. `also` lists names of the
    exercise that this test does not read, since the rule on libraries covers them all.
    """

    def run(test: Callable[[Check], None]) -> None:
        _passed.setdefault(exercise, {})[name] = False
        check = Check(exercise, name, test.__code__.co_filename)
        own = {exercise, *also} | check_rules.global_names(test.__code__, ["LOAD_GLOBAL"])
        _names_used.setdefault(exercise, set()).update(own)
        others = set().union(*_names_used.values()) - _names_used[exercise]
        if check_rules.hands_over(own, test.__globals__.get("In", []), others):
            check.fail(HANDED_OVER)
        try:
            test(check)
        except NameError as error:
            check.hidden = False
            check.fail(hints.NOT_ANSWERED, f"{error}: has its cell run without an error?")
        _passed[exercise][name] = True
        if check.hidden:
            print(f"✓ {check.title}: the visible and hidden cases pass.")
        elif check.compared_values:
            print(f"✓ {check.title}: the visible cases pass. Hidden cases follow at marking.")
        else:
            print(f"✓ {check.title}: plausible. Hidden cases will check the values at marking.")

    return run


def summary(checks_by_exercise: Mapping[str, int]) -> None:
    """Print how each exercise's checks stood when they were last run."""
    width = max(map(len, checks_by_exercise))
    for exercise, count in checks_by_exercise.items():
        results = _passed.get(exercise, {})
        failed = [name for name, passed in results.items() if not passed]
        problems = [f"fails: {', '.join(failed)}"] if failed else []
        if len(results) < count:
            problems.append(f"{count - len(results)} of {count} not run yet")
        print("✗" if problems else "✓", exercise.ljust(width), "; ".join(problems) or "passes")
    passes = sum(sum(_passed.get(name, {}).values()) for name in checks_by_exercise)
    print(f"\n{passes} of {sum(checks_by_exercise.values())} visible checks pass.")
    print("Hidden cases, and the answers that a person marks, are still to come.")
    print("For a training or search result, a pass means only that it is plausible.")


def layers(*matrices: Any) -> np.ndarray:
    """Return the matrices as an array of objects, which np.array refuses for some shapes."""
    sequence = np.empty(len(matrices), dtype=object)
    for index, matrix in enumerate(matrices):
        sequence[index] = np.array(matrix)
    return sequence


class Check:
    """What a test uses to call an answer and to look at what it gives."""

    def __init__(self, exercise: str, name: str, test_file: str) -> None:
        self.title = f"{exercise} ({name})"
        self.exercise = exercise
        self.hidden = self.compared_values = False
        self._test_file = test_file
        # A changed argument is not charged again once the main criterion is lost.
        self._guards_arguments = name == "values" or _passed[exercise].get("values", True)

    def hide(self) -> None:
        """From here on, a failure shows its diagnosis but no inputs or values."""
        self.hidden = True

    def hidden_cases(self, seed: int, sizes: int) -> Iterator[tuple[Any, ...]]:
        """Yield a Draw and some sizes: unequal, equal, one and larger; floats, then integers."""
        self.hide()
        random = np.random.RandomState(seed)
        for share_of_integers in (0, 1, 0.5):
            unequal = [int(size) for size in random.choice(range(3, 9), sizes, replace=False)]
            larger = [int(size) for size in random.randint(9, 15, sizes)]
            ones = [[*unequal[:i], 1, *unequal[i + 1 :]] for i in range(sizes)]
            shapes = [unequal, unequal[::-1], [4] * sizes, larger, [2] * sizes, *ones, [1] * sizes]
            for number, shape in enumerate(shapes):
                yield (Draw(random, share_of_integers, (1, 40, 0.2)[number % 3]), *shape)

    def hidden_networks(self, seed: int) -> Iterator[tuple[Draw, int, list[int]]]:
        """Yield a Draw, a number of samples and the widths of a network of one to four layers."""
        for number, (draw, samples, *widths) in enumerate(self.hidden_cases(seed, sizes=4)):
            depth = (2, 3, 1, 4)[number % 4]
            yield draw, samples, [widths[0], *[widths[1], 3, 5][: depth - 1], widths[2]]

    def value(self, name: str, value: Any) -> Result:
        """Look at a variable."""
        return Result(self, value, name)

    def call(self, function: Any, *arguments: Any, name: str = "", **keywords: Any) -> Result:
        """Call an answer on copies of the arguments. Its prints are kept, its warnings ignored."""
        call = _Call(name or self.exercise, function, arguments, keywords)
        if not callable(function):
            self.fail(f"{call.name} should be a function.")
        try:
            value, printed, after = call.run(arguments)
        except (Exception, SystemExit) as error:
            self._fail_with_error(error, call)
        for number, (before, now) in enumerate(zip(arguments, after), start=1):
            if self._guards_arguments and not _same(before, now):
                self.fail(hints.CHANGED_ARGUMENT, call, f"Argument {number} became {_show(now)}")
        return Result(self, value, call, printed)

    def fail(self, diagnosis: str, *details: object, subject: str = "", code: str = "") -> NoReturn:
        """End the test. The details are left out for a hidden case."""
        lines = ["A hidden case failed."] if self.hidden else [str(line) for line in details]
        lines = [f"Checked:  {subject}", *lines] if subject else lines
        lines += [diagnosis, *([f"Your line: {code}"] if code else [])]
        indented = [f"  {part}" for line in lines for part in line.splitlines()]
        raise CheckFailed([f"✗ {self.title}", *indented], diagnosis) from None

    def _fail_with_error(self, error: BaseException, call: _Call) -> NoReturn:
        if isinstance(error, NotImplementedError):
            self.fail(hints.NOT_ANSWERED, call, "Raised:   NotImplementedError")
        # The marker runs answers elsewhere, and notes the line on the error itself.
        code = getattr(error, "student_line", "")
        notebook = getattr(call.function, "__globals__", None)
        for frame, number in traceback.walk_tb(error.__traceback__):
            file = frame.f_code.co_filename
            if frame.f_globals is notebook and file != self._test_file:
                code = linecache.getline(file, number).strip()
        kind = next(c.__name__ for c in type(error).__mro__ if hasattr(builtins, c.__name__))
        raised = f"Raised:   {kind}: {str(error)[:300]}"
        self.fail(f"Your code stopped with an error: {kind}.", call, raised, code=code)


class Draw:
    """Random arrays for one hidden case."""

    def __init__(self, random: np.random.RandomState, integers: float, scale: float) -> None:
        self.random, self._integers, self._scale = random, integers, scale

    def __call__(self, *shape: int, scale: float | None = None) -> np.ndarray:
        limit = 2 * (scale or self._scale)
        if self.random.rand() < self._integers:
            return self.random.randint(-int(np.ceil(limit)), int(np.ceil(limit)) + 1, shape)
        return self.random.uniform(-limit, limit, shape)

    def labels(self, classes: int, *shape: int) -> np.ndarray:
        return self.random.randint(0, classes, shape)

    def large_weights(self, rows: int, columns: int) -> np.ndarray:
        """Return weights that put all scores near ±1000, or columns far apart, or rows."""
        weights, kind = self.random.randn(rows, columns), self.random.randint(3)
        if kind == 2:
            weights[1:] += self.random.choice([-1000, 1000], (rows - 1, 1)) / max(rows // 4, 1)
        else:
            weights[0] += self.random.choice([-1000, 1000], columns if kind else 1)
        return weights

    def retyped(self, whole_numbers: np.ndarray) -> np.ndarray:
        return whole_numbers.astype(int if self.random.rand() < self._integers else float)


class _Call:
    def __init__(
        self, name: str, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> None:
        self.name, self.function = name, function
        self.arguments, self.keywords = arguments, keywords

    def run(self, arguments: Sequence[Any]) -> tuple[Any, str, Sequence[Any]]:
        copies = [copy.deepcopy(argument) for argument in arguments]
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return self.function(*copies, **self.keywords), printed.getvalue(), copies

    def with_floats(self) -> Any:
        """Return the result for float arguments, or None if they were floats or it fails."""
        integers = [isinstance(a, np.ndarray) and a.dtype.kind == "i" for a in self.arguments]
        if any(integers):
            with contextlib.suppress(Exception):
                return self.run([a * 1.0 if i else a for a, i in zip(self.arguments, integers)])[0]
        return None

    def __str__(self) -> str:
        shown = [_show(argument) for argument in self.arguments]
        shown += [f"{key}={_show(value)}" for key, value in self.keywords.items()]
        return f"Called:   {self.name}({', '.join(shown)})"


class Result:
    """A value that an answer gave, and the questions that a test can ask of it."""

    def __init__(
        self, check: Check, value: Any, origin: _Call | str, printed: str = "", part: str = ""
    ) -> None:
        self._check, self._value, self._origin = check, value, origin
        self._printed, self._part = printed, part

    def equals(self, expected: Any, or_shape: tuple[int, ...] | None = None) -> None:
        self._check.compared_values = True
        expected, got = np.asarray(expected), hints.as_numbers(self._value)
        if got is not None and got.shape == or_shape:
            expected = expected.reshape(got.shape)
        call = self._origin if isinstance(self._origin, _Call) else None
        hint = hints.diagnose(self._value, expected, call.arguments if call else ())
        if hint == hints.WRONG_VALUES and call and not self._part:
            hint = hint if hints.diagnose(call.with_floats(), expected) else hints.ONLY_FLOATS
        if hint:
            self._fail(hint, _describe(expected))

    def has_shape(self, *shape: int) -> np.ndarray:
        """Require finite numbers in this shape (none for one number), and return them."""
        got = hints.as_numbers(self._value)
        wanted = f"shape {shape}" if shape else "one number"
        if got is None:
            self._fail(hints.RETURNED_NONE if self._value is None else hints.NOT_NUMBERS, wanted)
        if got.shape != shape and (shape or got.size != 1):
            self._fail(hints.WRONG_SHAPE, wanted)
        if not np.isfinite(got).all():
            self._fail(hints.NOT_FINITE, "finite numbers")
        return got.reshape(shape)

    def is_between(self, low: float, high: float) -> None:
        if not low <= self.has_shape() <= high:
            self._fail("The value is not plausible.", f"a number from {low} to {high}")

    def parts(self, *names: str) -> list[Result]:
        """Require a sequence with one item for each name, and return the items."""
        value, wanted = self._value, f"{len(names)} items: {', '.join(names)}"
        if value is None:
            self._fail(hints.RETURNED_NONE, wanted)
        is_sequence = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
        if not is_sequence or len(value) != len(names):
            got = f"{len(value)} items" if is_sequence else ""
            self._fail("The result does not hold the right number of items.", wanted, got)
        return [
            Result(self._check, item, self._origin, part=name) for name, item in zip(names, value)
        ]

    def prints_progress(self, values: Sequence[float], every: int) -> None:
        """Require a progress line after every so many steps, given the values from step 0 on."""
        self._check.compared_values = True
        total = len(values) - 1
        pattern = r"iteration\s+(\d{1,9})\s*/\s*(\d{1,9})\s*,\s*objective\s*=\s*"
        pattern += r"(?:np\.float64\(|\[+\s*)?(-?\d{1,400}(?:\.\d{1,400})?(?:e[-+]?\d{1,3})?)"
        found = re.findall(pattern, self._printed.lower())
        due = range(every, total + 1, every)
        steps = {int(step) for step, _, _ in found}

        def fail(diagnosis: str) -> NoReturn:
            lines = [f"Iteration {step}/{total}, objective = {values[step]}." for step in due]
            printed = self._printed.strip()[:400] or "nothing"
            shown = [f"Printed:  {printed}", "Expected: " + "\n".join(lines)]
            self._check.fail(
                diagnosis, self._origin, *(s.replace("\n", "\n" + " " * 10) for s in shown)
            )

        if due and not found:
            fail("No line of the form `Iteration n/N, objective = o.` was printed.")
        # An opening or a closing line is a harmless extra print.
        if not set(due) <= steps <= {0, *due, total}:
            fail("Progress is printed at the wrong steps. Count them from 1.")
        for step, out_of, number in found:
            rounding = float(Decimal(5).scaleb(int(Decimal(number).as_tuple().exponent) - 1))
            if int(step) in due and int(out_of) != total:
                fail("The number after the slash should be the total number of steps.")
            if int(step) in due and not np.isclose(
                float(number), values[int(step)], hints.TOLERANCE, hints.TOLERANCE + rounding
            ):
                fail("The printed objective is not its value after that step.")

    def _fail(self, diagnosis: str, expected: str, got: str = "") -> NoReturn:
        part = [f"Item:     {self._part}"] if self._part else []
        details = [*part, f"Got:      {got or _describe(self._value)}", f"Expected: {expected}"]
        if isinstance(self._origin, str):
            self._check.fail(diagnosis, *details, subject=self._origin)
        self._check.fail(diagnosis, self._origin, *details)


def _same(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray) and before.dtype != object:
        return bool(np.array_equal(before, after))
    if isinstance(before, (list, tuple, np.ndarray)):
        return len(before) == len(after) and all(map(_same, before, after))
    return True


def _show(value: Any, depth: int = 0) -> str:
    if callable(value):
        return str(getattr(value, "__name__", "a function"))
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "biuf":
        plain: Any = {"float_kind": lambda number: f"{number:.8g}", "int_kind": str}
        text = np.array2string(
            np.asarray(value), separator=", ", threshold=30, edgeitems=2, formatter=plain
        )
        return re.sub(r"\s+", " ", text).replace("[ ", "[").replace(" ,", ",").replace(" ]", "]")
    if (isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0) and depth < 3:
        items = [_show(item, depth + 1) for item in list(value)[:8]]
        return "[" + ", ".join(items + ["..."] * (len(value) > 8)) + "]"
    return repr(value)[:100]


def _describe(value: Any) -> str:
    numbers = hints.as_numbers(value)
    shape = f", shape {numbers.shape}" if numbers is not None and numbers.ndim else ""
    return _show(value)[:400] + shape

"""The questions that a test can ask of a value that an answer gave."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from checks import hints
from checks.calls import Call, describe, is_table, labelled, show
from checks.failure import Kind, Own

if TYPE_CHECKING:
    from checks.check import Check

PROGRESS = re.compile(
    r"iteration\s+(\d{1,9})\s*/\s*(\d{1,9})\s*,\s*objective\s*=\s*"
    r"(?:np\.float64\(|\[+\s*)?(-?\d{1,400}(?:\.\d{1,400})?(?:e[-+]?\d{1,3})?)"
)


class Result:
    def __init__(self, check: Check, value: Any, origin: Call | str, part: str = "") -> None:
        self._check, self._value, self._origin, self._part = check, value, origin, part
        self._call = origin if isinstance(origin, Call) else None
        self._whole: tuple[Result, str] | None = None  # the one array that this is a row of

    def equals(
        self,
        expected: Any,
        or_shape: tuple[int, ...] | None = None,
        mistakes: Mapping[str, Any] | None = None,
        otherwise: str = "",
    ) -> None:
        """Require these values.

        `mistakes` has, for each hint, the wrong values that earn it. `otherwise` is said of wrong
        values that show no pattern.
        """
        self._check.compared_values = True
        if is_table(expected):
            from checks import tables

            if problem := tables.diagnose(self._value, expected):
                self._fail(self._known(mistakes) or problem, describe(expected))
            return
        expected, got = np.asarray(expected), hints.as_numbers(self._value)
        if got is not None and got.shape == or_shape:
            expected = expected.reshape(got.shape)
        if hints.matches(got, expected):
            return
        if self._check.quick:
            self._check.fail(hints.WRONG_VALUES)
        if self._whole and got is not None and got.shape != expected.shape:
            self._whole[0]._fail(hints.ONE_ARRAY, self._whole[1])
        hint = self._known(mistakes, or_shape) or self._hint(expected)
        if otherwise and hint in (hints.WRONG_VALUES, hints.NEARLY):
            hint = otherwise
        # The place of a difference would give away an entry of a hidden result.
        place = _first_difference(got, expected) if self._call or not self._check.hidden else []
        self._fail(hint, describe(expected), *place)

    def ran(self) -> None:
        """Require only that the call raised no error."""
        if self._call and self._call.failure:
            self._fail("", "no error")

    def has_shape(self, *shape: int) -> np.ndarray:
        """Require finite numbers in this shape (none for one number), and return them."""
        got = hints.as_numbers(self._value)
        wanted = f"shape {shape}" if shape else "one number"
        if got is None:
            self._fail(self._about_none() if self._value is None else hints.NOT_NUMBERS, wanted)
        if got.shape != shape and (shape or got.size != 1):
            self._fail(hints.WRONG_SHAPE, wanted)
        if not np.isfinite(got).all():
            self._fail(hints.NOT_FINITE, "finite numbers")
        return got.reshape(shape)

    def is_between(self, low: float, high: float, hint: str = "") -> None:
        if not low <= self.has_shape() <= high:
            self._fail(hint or "The value is not plausible.", f"a number from {low} to {high}")

    def is_multiple_of(self, unit: float, hint: str) -> None:
        """Require a whole number of units, such as a count of samples over their total."""
        got = self.has_shape()
        if not hints.matches(got, np.round(got / unit) * unit):
            self._fail(hint, "a whole number" if unit == 1 else f"a multiple of {unit:.8g}")

    def parts(self, *names: str) -> list[Result]:
        """Require a sequence with one item for each name, and return the items."""
        value, wanted = self._value, f"{_items(len(names))}: {', '.join(names)}"
        if value is None:
            self._fail(self._about_none(), wanted)
        is_sequence = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
        is_one_array = isinstance(value, np.ndarray) and value.dtype != object and is_sequence
        if not is_sequence or (is_one_array and len(value) != len(names)):
            self._fail(hints.ONE_ARRAY if is_one_array else hints.ONE_VALUE, wanted)
        if len(value) != len(names):
            self._fail(hints.WRONG_COUNT, wanted, got=_items(len(value)))
        items = [Result(self._check, item, self._origin, name) for name, item in zip(names, value)]
        for item in items:
            item._whole = (self, wanted) if is_one_array else None
        return items

    def includes(self, name: str, expected: Any) -> None:
        """Require a sequence with these values as an item, wherever in it that is."""
        self._check.compared_values = True
        is_sequence = isinstance(self._value, Sequence) or getattr(self._value, "ndim", 0) > 0
        items = self._value if is_sequence else []
        if not any(hints.matches(hints.as_numbers(item), expected) for item in items):
            hint = self._about_none() if self._value is None else f"No item is the right {name}."
            self._fail(hint, f"among its items, {name} = {describe(np.asarray(expected))}")

    def prints_progress(self, values: Sequence[float], every: int) -> None:
        """Require a progress line after every so many steps, given the values from step 0 on."""
        self._check.compared_values = True
        call, total = self._call, len(values) - 1
        assert call, "only a call prints"
        self.ran()
        due = range(every, total + 1, every)
        if problem := _progress_problem(PROGRESS.findall(call.printed.lower()), values, due):
            lines = [f"Iteration {step}/{total}, objective = {values[step]}." for step in due]
            got = call.printed_lines("Got") or [Own(labelled("Got", "nothing printed"))]
            call.printed = ""  # it is shown once
            expected = labelled("Expected", "\n".join(lines) or "no progress line")
            self._check.fail(problem, call, *got, expected)

    def _known(self, mistakes: Mapping[str, Any] | None, or_shape: object = None) -> str | None:
        got = hints.as_numbers(self._value)
        got = got.squeeze() if got is not None and got.shape == or_shape else got
        fitting = [hint for hint, wrong in (mistakes or {}).items() if hints.matches(got, wrong)]
        return fitting[0] if len(fitting) == 1 else None

    def _hint(self, expected: np.ndarray) -> str:
        if self._value is None:
            return self._about_none()
        call = self._call
        hint = hints.diagnose(self._value, expected, call.arguments if call else ())
        if hint == hints.WRONG_VALUES and call and not self._part and not call.condition:
            return hint if hints.diagnose(call.with_floats(), expected) else hints.ONLY_FLOATS
        return hint or hints.WRONG_VALUES

    def _about_none(self) -> str:
        if self._part or not self._call:
            return hints.IS_NONE
        has_return = self._check.cells_run.has_return(self._call.name)
        return hints.RETURN_GAVE_NONE if has_return else hints.RETURNED_NONE

    def _fail(self, diagnosis: str, expected: str, *more: str, got: str = "") -> NoReturn:
        call, code, kind = self._call, "", Kind.WRONG_VALUE
        if call and call.failure:
            diagnosis, got, code, kind = call.failure
        part = [labelled("Item", self._part)] if self._part else []
        got = Own(labelled("Got", got or describe(self._value)))
        details = [*part, got, labelled("Expected", expected), *more]
        if call:
            self._check.fail(diagnosis, call, *details, code=code, kind=kind)
        self._check.fail(diagnosis, *details, subject=str(self._origin))


def _items(count: int) -> str:
    return f"{count} item{'s' * (count != 1)}"


def _first_difference(got: np.ndarray | None, expected: np.ndarray) -> list[str]:
    """Point to a wrong entry, where there are too many to compare by eye."""
    if got is None or got.shape != expected.shape or got.size <= 8:
        return []
    wrong = ~np.isclose(got, expected, hints.TOLERANCE, hints.TOLERANCE)
    at = tuple(np.argwhere(wrong)[0].tolist())
    where = f"first at {list(at)}, with {show(got[at])} for {show(expected[at])}"
    return [Own(labelled("Differs", where))]


def _progress_problem(found: list[tuple[str, ...]], values: Sequence[float], due: range) -> str:
    total, steps = len(values) - 1, {int(step) for step, _, _ in found}
    if due and not found:
        return "No line of the form `Iteration n/N, objective = o.` was printed."
    # An opening or a closing line is a harmless extra print.
    if not set(due) <= steps <= {0, *due, total}:
        return "Progress is printed at the wrong steps. It is due at multiples of `print_output`."
    for step, out_of, number in (line for line in found if int(line[0]) in due):
        rounding = float(Decimal(5).scaleb(int(Decimal(number).as_tuple().exponent) - 1))
        before, after = (
            np.isclose(float(number), value, hints.TOLERANCE, hints.TOLERANCE + rounding)
            for value in values[int(step) - 1 : int(step) + 1]
        )
        if int(out_of) != total:
            return "The number after the slash should be the total number of steps."
        if before and not after:
            return "The printed objective lags by one: it is the value before that step."
        if not after:
            return "The printed objective is not its value after that step."
    return ""

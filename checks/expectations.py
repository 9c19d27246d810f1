"""The questions that a test can ask of a value that an answer gave."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NoReturn

import numpy as np

from checks import diagnoses, leeway, patterns
from checks.calls import Call
from checks.evidence import Comparison
from checks.failure import CheckFailed, Kind, Own, Secret
from checks.reporting import Reporter
from checks.structures import difference
from checks.writing_values import describe, holds_table, is_table, labelled, outline, show

PROGRESS = re.compile(
    r"iteration\s+(\d{1,9})\s*/\s*(\d{1,9})\s*,\s*objective\s*=\s*"
    r"(?:np\.float64\(|\[+\s*)?(-?\d{1,400}(?:\.\d{1,400})?(?:e[-+]?\d{1,3})?)"
)


class Result:
    """What a call gave, one item of that, or the value of a variable."""

    def __init__(self, check: Reporter, value: Any, origin: Call | str, part: str = "") -> None:
        self._check, self._value, self._origin, self._part = check, value, origin, part
        self._call = origin if isinstance(origin, Call) else None
        self._whole: tuple[Result, str] | None = None  # the one array that this is a row of

    def equals(
        self,
        expected: Any,
        or_shape: tuple[int, ...] | None = None,
        mistakes: Mapping[str, Any] | None = None,
        otherwise: str = "",
        same_types: bool = False,
        within: float = 0,
        any_order: bool = False,
        or_row: bool = False,
        equal_nan: bool = False,
    ) -> None:
        """Require these values.

        `mistakes` has, for each diagnosis, the wrong values that earn it. `otherwise` is said of
        wrong values that show no pattern. With `same_types`, a tuple or an array is not a list.
        """
        self._check.compared_values = True
        raised = self._call.failure if self._call else None
        if within or any_order or or_row:
            expected = leeway.fitted(self._value, expected, within, any_order, or_row)
        is_equal = not raised and (
            _is_equal(self._value, expected, or_shape, same_types)
            or (equal_nan and not difference(self._value, expected))
        )
        if is_equal and not self._check.surveying:
            return
        if self._check.quick:
            diagnosis, kind = diagnoses.WRONG_VALUES, raised.kind if raised else Kind.WRONG_VALUE
            failure = CheckFailed([f"✗ {self._check.title}", diagnosis], diagnosis, kind)
            failure.got, failure.expected = self._value, expected
            raise failure
        fits = {
            words: _is_equal(self._value, wrong, or_shape, same_types)
            for words, wrong in (mistakes or {}).items()
        }
        comparison = None
        if self._call:
            want = _in_its_shape(self._value, expected, or_shape)
            comparison = Comparison(self._call, self._part, self._value, want, is_equal, fits)
        if survey := self._check.surveying:
            if comparison and comparison.call in survey.calls:
                comparison.call.is_wrong |= not is_equal
                survey.comparisons.append(comparison)
            return
        if holds_table(expected):
            self._fail_on_tables(expected, fits, comparison, otherwise)
        if not raised and leeway.both_hold_nan(self._value, expected):
            self._fail(leeway.EXPECTS_NAN, describe(expected))
        is_numeric = not same_types and _is_numeric(expected) and not _holds_tuples(expected)
        if is_numeric:
            diagnosis, place = self._about_numbers(expected, or_shape)
        else:
            diagnosis, place = self._about_structure(expected, same_types)
        if not raised:
            cause = self._named_mistake(comparison, fits)
            if comparison and is_numeric and not cause:
                cause = self._cause_in_numbers(comparison)
            diagnosis = cause or diagnosis
        if otherwise and diagnosis in (diagnoses.WRONG_VALUES, diagnoses.NEARLY):
            diagnosis = otherwise
        # The place of a difference would give away part of a hidden result.
        is_shown = place and not raised and (self._call or not self._check.hidden)
        self._fail(
            diagnosis,
            describe(expected, is_numeric),
            *([Own(labelled("Differs", place))] if is_shown else []),
            got=describe(self._value, is_numeric),
        )

    def ran(self) -> None:
        """Require only that the call raised no error."""
        if self._call and self._call.failure and not self._check.surveying:
            self._fail("", "no error")

    def has_shape(self, *shape: int) -> np.ndarray:
        """Require finite numbers in this shape (none for one number), and return them."""
        got = diagnoses.as_numbers(self._value)
        wanted = f"shape {shape}" if shape else "one number"
        if got is None:
            self._fail(self._about_none() if self._value is None else diagnoses.NOT_NUMBERS, wanted)
        if got.shape != shape and (shape or got.size != 1):
            self._fail(diagnoses.WRONG_SHAPE, wanted)
        if not np.isfinite(got).all():
            self._fail(diagnoses.NOT_FINITE, "finite numbers")
        return got.reshape(shape)

    def is_between(self, low: float, high: float, hint: str = "") -> None:
        if not low <= self.has_shape() <= high:
            self._fail(hint or "The value is not plausible.", f"a number from {low} to {high}")

    def is_multiple_of(self, unit: float, hint: str) -> None:
        """Require a whole number of units, such as a count of samples over their total."""
        got = self.has_shape()
        if not diagnoses.matches(got, np.round(got / unit) * unit):
            self._fail(hint, "a whole number" if unit == 1 else f"a multiple of {unit:.8g}")

    def parts(self, *names: str) -> list[Result]:
        """Require a sequence with one item for each name, and return the items."""
        value, wanted = self._value, f"{_items(len(names))}: {', '.join(names)}"
        if value is None and self._check.surveying:
            value = [None] * len(names)  # so that the cases after an error are reached
        if value is None:
            self._fail(self._about_none(), wanted)
        is_sequence = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
        is_one_array = isinstance(value, np.ndarray) and value.dtype != object and is_sequence
        if not is_sequence or (is_one_array and len(value) != len(names)):
            self._fail(diagnoses.ONE_ARRAY if is_one_array else diagnoses.ONE_VALUE, wanted)
        if len(value) != len(names):
            self._fail(diagnoses.WRONG_COUNT, wanted, got=_items(len(value)))
        items = [Result(self._check, item, self._origin, name) for name, item in zip(names, value)]
        for item in items:
            item._whole = (self, wanted) if is_one_array else None
        return items

    def includes(self, name: str, expected: Any) -> None:
        """Require a sequence with these values as an item, wherever in it that is."""
        self._check.compared_values = True
        is_sequence = isinstance(self._value, Sequence) or getattr(self._value, "ndim", 0) > 0
        items = self._value if is_sequence else []
        if any(_is_equal(item, expected) for item in items):
            return
        if self._call and self._check.surveying:
            self._call.is_wrong = True
        else:
            why = self._about_none() if self._value is None else f"No item is the right {name}."
            self._fail(why, f"among its items, {name} = {describe(expected)}")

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

    def _named_mistake(self, comparison: Comparison | None, fits: Mapping[str, bool]) -> str:
        """Return the one mistake of the author's that fits, as far as the cases bear it out."""
        fitting = [words for words in fits if fits[words]]
        if comparison and fitting:  # a variable has no other case
            survey = self._check.survey(comparison.call)
            fitting = [said for words in fitting if (said := survey.about_mistake(words))]
        return fitting[0] if len(fitting) == 1 else ""

    def _cause_in_numbers(self, failed: Comparison) -> str:
        """Return a pattern in every case's numbers, or what a call with floats shows."""
        typical = self._check.typical
        if not (typical and typical.passed):
            cause = patterns.cause(failed, lambda: self._check.survey(failed.call).like(failed))
            if cause and (not typical or typical.cause == cause):  # it must hold there too
                return cause
        if not self._part and _is_equal(failed.call.with_floats(), failed.expected):
            is_cut = _is_equal(failed.got, np.trunc(np.asarray(failed.expected, float)))
            return diagnoses.TRUNCATED if is_cut else diagnoses.ONLY_FLOATS
        return ""

    def _about_numbers(self, expected: Any, or_shape: tuple[int, ...] | None) -> tuple[str, str]:
        """Return the facts, and the place of the first difference if it is hard to see."""
        got = diagnoses.as_numbers(self._value)
        if self._value is None:
            return self._about_none(), ""
        if got is None:
            found = difference(self._value, expected)
            return diagnoses.NOT_NUMBERS, str(found) if found and found.place else ""
        want = np.asarray(_in_its_shape(got, expected, or_shape), float)
        if self._whole and got.shape != want.shape:
            whole, wanted = self._whole
            whole._fail(diagnoses.ONE_ARRAY, wanted)
        return diagnoses.about_numbers(got, want), _first_difference(got, want)

    def _about_structure(self, expected: Any, same_types: bool) -> tuple[str, str]:
        if self._value is None:
            return self._about_none(), ""
        found = difference(self._value, expected, same_types)
        if not found:
            return diagnoses.WRONG_VALUES, ""
        is_plain_to_see = not found.place and not isinstance(expected, (dict, set, frozenset))
        return found.hint, "" if is_plain_to_see else str(found)

    def _fail_on_tables(
        self, expected: Any, fits: dict[str, bool], comparison: Comparison | None, otherwise: str
    ) -> NoReturn:
        """Fail on tables that differ. Students see expected rows only for a visible case."""
        found = difference(self._value, expected) if self._value is not None else None
        diagnosis = self._named_mistake(comparison, fits) or otherwise
        diagnosis = diagnosis or (found.hint if found else self._about_none())
        guard = Secret if self._check.hidden else Own
        if found and found.rows:
            details = Own(labelled("Differs", str(found))), guard(labelled("Rows", found.rows))
            self._fail(diagnosis, outline(expected), *details, got=outline(self._value))
        self._fail(diagnosis, outline(expected), guard(labelled("Rows", show(expected))))

    def _about_none(self) -> str:
        if self._part or not self._call:
            return diagnoses.IS_NONE
        has_return = self._check.cells_run.has_return(self._call.name)
        return diagnoses.RETURN_GAVE_NONE if has_return else diagnoses.RETURNED_NONE

    def _fail(self, diagnosis: str, expected: str, *more: str, got: str = "") -> NoReturn:
        call, code, kind = self._call, "", Kind.WRONG_VALUE
        if call and call.failure:
            diagnosis, got, code, kind, _ = call.failure
        elif call and self._value is not None and (fault := self._check.fault_in(call.name)):
            diagnosis, code = fault
        if call:
            call.is_wrong = True
        part = [labelled("Item", self._part)] if self._part else []
        got = Own(labelled("Got", got or describe(self._value)))
        details = [*part, got, labelled("Expected", expected), *more]
        if call:
            self._check.fail(diagnosis, call, *details, code=code, kind=kind)
        self._check.fail(diagnosis, *details, subject=str(self._origin))


def _items(count: int) -> str:
    return "1 item" if count == 1 else f"{count} items"


def _is_numeric(value: Any) -> bool:
    return not is_table(value) and diagnoses.as_numbers(value) is not None


def _holds_tuples(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and any(isinstance(item, tuple) for item in value)


def _is_equal(
    value: Any, expected: Any, or_shape: tuple[int, ...] | None = None, same_types: bool = False
) -> bool:
    want = None if same_types or is_table(expected) else diagnoses.as_numbers(expected)
    if want is None:
        return not difference(value, expected, same_types)
    return diagnoses.matches(diagnoses.as_numbers(value), _in_its_shape(value, want, or_shape))


def _in_its_shape(value: Any, expected: Any, or_shape: tuple[int, ...] | None) -> Any:
    """Return what is expected, in the second shape that will do if the value has that."""
    got = diagnoses.as_numbers(value) if or_shape else None
    if got is not None and got.shape == or_shape and got.size == np.size(expected):
        return np.reshape(expected, got.shape)
    return expected


def _first_difference(got: np.ndarray, expected: np.ndarray) -> str:
    """Point to a wrong entry, where there are too many to compare by eye."""
    if got.shape != expected.shape or got.size <= 8:
        return ""
    wrong = ~np.isclose(got, expected, diagnoses.TOLERANCE, diagnoses.TOLERANCE)
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"first at {list(at)}, with {show(got[at])} for {show(expected[at])}"


def _progress_problem(found: list[tuple[str, ...]], values: Sequence[float], due: range) -> str:
    total, steps = len(values) - 1, {int(step) for step, _, _ in found}
    if due and not found:
        return "No line of the form `Iteration n/N, objective = o.` was printed."
    # An opening or a closing line is a harmless extra print.
    if not set(due) <= steps <= {0, *due, total}:
        return "A progress line is missing, or there is one too many. Compare the steps' numbers."
    is_right, is_late = [], []
    for step, out_of, number in found:
        if int(step) not in due:
            continue
        rounding = float(Decimal(5).scaleb(int(Decimal(number).as_tuple().exponent) - 1))
        before, after = (
            np.isclose(float(number), value, diagnoses.TOLERANCE, diagnoses.TOLERANCE + rounding)
            for value in values[int(step) - 1 : int(step) + 1]
        )
        if int(out_of) != total:
            return "The number after the slash should be the total number of steps."
        is_right.append(after)
        is_late.append(before)
    if all(is_right):
        return ""
    if all(is_late) and len(is_late) > 1:
        return "The printed objective lags by one: it is the value before that step."
    return "The printed values of the objective differ from the expected ones."

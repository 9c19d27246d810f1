"""The sentences that say why a test failed, and when two results count as equal.

A diagnosis quotes no value and no size, so it is safe to show for a hidden case.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

TOLERANCE = 1e-6

NOT_ANSWERED = "This is not answered yet."
USES_FAILING = "It uses `{}`, whose own check fails. Start there."
RETURNED_NONE = "The result is None. Is a `return` missing?"
RETURN_GAVE_NONE = "The result is None. Either no `return` was reached, or it was given None."
IS_NONE = "The value is None."
LEFTOVER_RAISE = "The line `raise NotImplementedError()` is still there. Delete it."
ONE_ARRAY = "The result is one array, where a sequence of separate items is expected."
ONE_VALUE = "The result is one value, where a sequence of separate items is expected."
WRONG_COUNT = "The result does not hold the right number of items."
NOT_NUMBERS = "The result is not a number or a rectangular array of numbers."
WRONG_SHAPE = "The result has the wrong shape."
EXTRA_AXIS = "The values are right here, but the shape is not. An axis of length 1 counts too."
TRANSPOSED = "The result is the transpose of the expected one."
WRONG_AXIS = "The work seems to run along the wrong axis: rows and columns have swapped roles."
NOT_FINITE = "The result holds inf or nan. Look for an overflow, x/0, log(0) or a negative root."
WRONG_SIGN = "The sign is wrong: the result is minus the expected one."
SUM_FOR_MEAN = "The result is too large by a factor of the number of rows. A sum for a mean?"
MEAN_FOR_SUM = "The result is too small by a factor of the number of rows. A mean for a sum?"
CONSTANT_FACTOR = "The result is off by a constant factor."
PERCENTAGE = "The result is 100 times too large. A percentage for a fraction?"
TRUNCATED = "The fractions were cut off, as when floats are stored in an integer array."
ONLY_FLOATS = "The result is right for float arrays, but not for the same numbers as integers."
CHANGED_ARGUMENT = "An argument was changed. `x -= y` and `x[i] = y` change `x`: make a new array."
FIRST_MISSING = "The first value is missing; the rest are right."
ONE_MINUS = "The result is one minus the expected one."
LAST_MISSING = "The last value is missing; the rest are right."
ONE_TOO_MANY = "There is one value too many; the rest are right."
NOT_SUMMED = "The result is an array whose sum is the expected number. Is a sum missing?"
NOT_AVERAGED = "The result is an array whose mean is the expected number. Is a mean missing?"
SQUARED = "The result is the square of the expected one. Is a square root missing?"
ROOTED = "The result is the square root of the expected one."
REVERSED = "The values are right, but in reverse order."
REORDERED = "The values are right, but in another order."
ROUNDED = "The result is the expected one, rounded. Keep all its digits."
ONE_TOO_HIGH = "Every value is too high by 1. Python counts from 0."
CONSTANT_OFFSET = "Every value is off by the same amount."
CLIPPED = "The values are right, except that the largest or smallest were cut off at a limit."
NEARLY = "The values are close, but outside the tolerance. Is a small constant added, or rounding?"
CARET = "In Python, `^` is not a power. Write `x**2` for a square."
RETURN_IN_LOOP = "A `return` inside the loop ends it on the first pass. Does it belong outside?"
WRONG_VALUES = "The values differ from the expected ones."
FIRST_ROW = "Only the first row is wrong."
FIRST_COLUMN = "Only the first column is wrong."
NEVER_ENDS = "It was stopped after {:g} seconds, as marking would. Does a loop never end?"
NOT_RUN = "This was not run, since the function did not finish on typical inputs. Start there."
INTERRUPTED = "You stopped it before it had finished. Does a loop never end?"
POSSIBLE_MISTAKE = "One mistake that gives this result, though others may too: {}"


class ErrorCause(NamedTuple):
    """What an error means, where both its message and the line that raised it fit."""

    message: str  # a regular expression
    line: str  # another; the line is empty if the call itself was refused
    diagnosis: str


ERROR_CAUSES = [
    ErrorCause(r"bitwise_xor|operand type\(s\) for \^", r"\^", CARET),
    ErrorCause(
        r"Cannot cast ufunc .* to dtype\('int",
        r"[-+*/]=",
        "`x -= y` and the like cannot store floats in an integer array.",
    ),
    ErrorCause(
        "mismatch in its core dimension|not aligned",
        r"@|matmul|dot",
        "In a matrix product, the first needs as many columns as the second has rows.",
    ),
    ErrorCause("could not be broadcast together", r".", "Two arrays' shapes do not fit."),
    ErrorCause(
        "must have same number of dimensions",
        r"stack|concatenate|append",
        "Arrays that are joined need the same number of axes: (s,) has one, and (s, 1) has two.",
    ),
    ErrorCause(
        "truth value of an array",
        r"\b(if|elif|while|and|or|not)\b|(?<![.\w])(max|min|sorted)\(",
        "`if`, `and`, `max` and the like need one value, not an array.",
    ),
    ErrorCause(
        "is not defined", r".", "A name is misspelt, or no line that has been run gives it a value."
    ),
    ErrorCause("positional argument", r"^$", "Keep the parameters that the function was given."),
    ErrorCause(
        "unexpected keyword argument", r"^$", "A parameter that has a default must keep its name."
    ),
]


def about_error(message: str, line: str) -> str:
    """Return what the error means at this line of the student's, if anything is known."""
    for cause in ERROR_CAUSES:
        if re.search(cause.message, message) and re.search(cause.line, line):
            return cause.diagnosis
    return ""


def as_numbers(value: Any) -> np.ndarray | None:
    """Return the value as a float array, or None if it is anything but numbers."""
    try:
        array = np.asarray(value)
        if array.dtype == object:
            array = np.asarray(array.tolist())
    except (ValueError, TypeError):
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def close(got: np.ndarray, expected: np.ndarray) -> bool:
    """Whether values agree, as by np.allclose, which is several times slower on small arrays."""
    if got.shape != expected.shape:
        return False
    is_near = np.abs(got - expected) <= TOLERANCE * (1 + np.abs(expected))
    return bool((is_near & np.isfinite(expected) | (got == expected)).all())


def matches(got: np.ndarray | None, expected: Any) -> bool:
    """Whether values are `close`, where one number may come in an array of any shape."""
    want = np.asarray(expected, float)
    return got is not None and close(got.reshape(()) if got.size == 1 > want.ndim else got, want)


def about_numbers(got: np.ndarray, want: np.ndarray) -> str:
    """Return the plain facts about a wrong result, with no guess at their cause."""
    if got.size == 1 > want.ndim:
        got = got.reshape(())
    if got.shape != want.shape:
        return EXTRA_AXIS if close(got.squeeze(), want.squeeze()) else WRONG_SHAPE
    return WRONG_VALUES if np.isfinite(got).all() else NOT_FINITE

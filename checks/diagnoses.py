"""Compare a result with the expected one, and name the cause where the numbers show it.

A hint quotes no value and no size, so it is safe to show for a hidden case.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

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
EXTRA_AXIS = "The values are right but the shape is not: (s,) and (s, 1) are different shapes."
TRANSPOSED = "The result is the transpose of the expected one."
WRONG_AXIS = "The work seems to run along the wrong axis: rows and columns have swapped roles."
NOT_FINITE = "The result holds inf or nan. Look for an overflow, 0/0, log(0) or a negative root."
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

# By some words of the error's own message.
ERRORS = {
    "bitwise_xor": CARET,
    "operand type(s) for ^": CARET,
    "Cannot cast ufunc": "`x -= y` and the like cannot store floats in an integer array.",
    "mismatch in its core dimension": "In `a @ b`, a needs as many columns as b has rows.",
    "not aligned": "In a matrix product, the first needs as many columns as the second has rows.",
    "could not be broadcast together": "Two arrays' shapes do not fit: print them.",
    "truth value of an array": "`if`, `and`, `max` and the like need one value, not an array.",
    "is not defined": "A name is misspelt, or the line that sets it is gone or has not been run.",
    "positional argument": "A function was given more or fewer arguments than it takes.",
    "unexpected keyword argument": "A parameter that has a default must keep its name.",
}


def about_error(message: str) -> str:
    return next((hint for words, hint in ERRORS.items() if words in message), "")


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
    """As np.allclose, which takes several times as long over small arrays."""
    if got.shape != expected.shape:
        return False
    is_near = np.abs(got - expected) <= TOLERANCE * (1 + np.abs(expected))
    return bool((is_near & np.isfinite(expected) | (got == expected)).all())


def matches(got: np.ndarray | None, expected: Any) -> bool:
    """As `close`, but one number may come in an array of any shape."""
    want = np.asarray(expected, float)
    return got is not None and close(got.reshape(()) if got.size == 1 > want.ndim else got, want)


def diagnose(value: Any, expected: Any, arguments: Sequence[Any] = ()) -> str | None:
    """Return None if the value is right, and otherwise the best-supported hint."""
    if value is None:
        return RETURNED_NONE
    got, want = as_numbers(value), np.asarray(expected, float)
    if got is None:
        return NOT_NUMBERS
    if want.ndim == 0 and got.size == 1:
        got = got.reshape(())
    if close(got, want):
        return None
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    if got.shape != want.shape:
        return _shape_hint(got, want, arrays)
    if not np.isfinite(got).all():
        return NOT_FINITE
    # Labels are so few that they fit a pattern by chance.
    if _whole(want) and len(np.unique(want)) < 3 and want.size < 9:
        return WRONG_VALUES
    if close(got.T, want):
        return TRANSPOSED
    if not _whole(want) and close(1 - got, want):
        return ONE_MINUS
    has_integers = any(array.dtype.kind == "i" for array in arrays)
    if got.any() and got.size > (1 if has_integers else 3) and close(got, np.trunc(want)):
        return TRUNCATED
    hint = _factor_hint(got, want, arrays) or _axis_hint(got, want) or _pattern_hint(got, want)
    return hint or _place_hint(got, want) or WRONG_VALUES


def _whole(array: np.ndarray) -> bool:
    return bool((array == np.round(array)).all())


def _shape_hint(got: np.ndarray, want: np.ndarray, arrays: list[np.ndarray]) -> str:
    if want.ndim == 2 and min(want.shape) > 1 and close(got.T, want):
        return TRANSPOSED
    if close(got.squeeze(), want.squeeze()):
        return TRANSPOSED if got.shape == want.shape[::-1] else EXTRA_AXIS
    if got.ndim == want.ndim == 1 and got.size > 1 and close(got, want[1:]):
        return FIRST_MISSING
    if got.ndim == want.ndim == 1 and min(got.size, want.size) > 2:
        if close(got, want[:-1]):
            return LAST_MISSING
        if close(got[1:], want) or close(got[:-1], want):
            return ONE_TOO_MANY
    if want.ndim == 0 and got.size and not _whole(want):
        if close(got.sum(), want) or close(got.mean(), want):
            return NOT_SUMMED if close(got.sum(), want) else NOT_AVERAGED
    matrices = [array for array in arrays if array.ndim == 2]
    if matrices and got.ndim == want.ndim == 1 and min(got.size, want.size) > 1:
        # The rows of the first matrix and the columns of the last are the axes of their product.
        if {got.size, want.size} == {len(matrices[0]), matrices[-1].shape[1]}:
            return WRONG_AXIS
    return WRONG_SHAPE


def _factor_hint(got: np.ndarray, want: np.ndarray, arrays: list[np.ndarray]) -> str | None:
    clear = np.abs(want) > 1000 * TOLERANCE
    if not clear.any():
        return None
    factor = float(np.median(got[clear] / want[clear]))
    if abs(factor) < TOLERANCE or not close(got / factor, want):
        return None
    # Any one number is a multiple of any other, so it needs a telling factor.
    is_pattern = len(np.unique(np.abs(want[clear]).round(6))) > 3
    if not is_pattern and _whole(want):
        return None
    rows = len(arrays[0]) if arrays and arrays[0].ndim else 0
    if np.isclose(factor, -1):
        return WRONG_SIGN
    if np.isclose(factor, 100) and 0 < want.min() <= want.max() < 1:
        return PERCENTAGE
    if rows > 2 and np.isclose(factor, rows):
        return SUM_FOR_MEAN
    if rows > 2 and np.isclose(factor * rows, 1):
        return MEAN_FOR_SUM
    return CONSTANT_FACTOR if is_pattern else None


def _axis_hint(got: np.ndarray, want: np.ndarray) -> str | None:
    """Notice rows that add up to the constant that the columns should, or the reverse."""
    if want.ndim != 2 or min(want.shape) < 2 or np.ptp(got) == 0:
        return None
    for axis in (0, 1):
        total = want.sum(axis).mean()
        should, does, other = (
            np.allclose(sums, total, TOLERANCE, TOLERANCE)
            for sums in (want.sum(axis), got.sum(axis), got.sum(1 - axis))
        )
        if should and other and not does:
            return WRONG_AXIS
    return None


def _pattern_hint(got: np.ndarray, want: np.ndarray) -> str | None:
    variety = len(np.unique(want.round(6)))
    if variety < 3 and _whole(want):
        return None
    if want.min() >= 0 and close(got, want**2):
        return SQUARED
    if want.min() >= 0 and close(got, np.sqrt(want)):
        return ROOTED
    if any(close(got, want.round(decimals)) for decimals in range(1 if variety > 2 else 2, 6)):
        return ROUNDED
    if np.allclose(got, want, 1e-4, 1e-4):
        return NEARLY
    if variety < 3:
        return None
    if close(got, want + 1) and _whole(want):
        return ONE_TOO_HIGH
    if close(got - np.mean(got - want), want):
        return CONSTANT_OFFSET
    if _whole(want) and variety < 4:  # labels, which may be in another order by chance
        return None
    if close(got[::-1], want) or close(got[..., ::-1], want):
        return REVERSED
    if close(np.sort(got, axis=None), np.sort(want, axis=None)):
        return REORDERED
    if len(np.unique(got)) > 3 and close(got, want.clip(got.min(), got.max())):
        return CLIPPED
    return None


def _place_hint(got: np.ndarray, want: np.ndarray) -> str | None:
    """Notice a table that is wrong in its first row or column alone, where a bias goes."""
    if want.ndim != 2 or min(want.shape) < 2 or _whole(want):
        return None
    wrong = ~np.isclose(got, want, TOLERANCE, TOLERANCE)
    for lines, line in [(wrong, "row"), (wrong.T, "column")]:
        if len(lines) > 2 and lines[0].all() and not lines[1:].any():
            return f"Only the first {line} is wrong."
    return None

"""Ways in which wrong numbers relate to the right ones, such as by a sign or a transpose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from checks import diagnoses
from checks.diagnoses import TOLERANCE, as_numbers, close
from checks.evidence import Comparison, differ_in_size


@dataclass(frozen=True)
class Numbers:
    """One case's result, the expected one, and the arrays that went in."""

    got: np.ndarray
    want: np.ndarray
    arrays: list[np.ndarray]

    @property
    def rows(self) -> int:
        return len(self.arrays[0]) if self.arrays else 0


Pattern = Callable[[Numbers], bool]


def cause(failed: Comparison, every_case: Callable[[], list[Comparison]]) -> str:
    """Return a pattern that holds in every case, of which two that differ in size must fail."""
    first = _numbers(failed)
    if not first or not first.got.any():  # zeros fit too much
        return ""
    fitting = {words: fits for words, fits in _patterns(first).items() if fits(first)}
    comparisons = every_case() if fitting else []
    wrong = [one for one in comparisons if not one.is_equal]
    cases = [numbers for numbers in map(_numbers, comparisons) if numbers]
    if len(cases) < len(comparisons) or not differ_in_size(one.call for one in wrong):
        return ""
    if len({case.rows for case in cases}) < 2:  # so any factor could be that number
        fitting.pop(diagnoses.SUM_FOR_MEAN, None)
        fitting.pop(diagnoses.MEAN_FOR_SUM, None)
    return next((words for words, fits in fitting.items() if all(map(fits, cases))), "")


def _numbers(comparison: Comparison) -> Numbers | None:
    got, want = as_numbers(comparison.got), as_numbers(comparison.expected)
    if got is None or want is None or not got.size or not want.size:
        return None
    arrays = [a for a in comparison.call.arguments if isinstance(a, np.ndarray) and a.ndim]
    return Numbers(got.reshape(()) if got.size == 1 > want.ndim else got, want, arrays)


def _patterns(first: Numbers) -> dict[str, Pattern]:
    """Return those worth trying, the most telling first. Any constant comes from this case."""
    transposed = {diagnoses.TRANSPOSED: lambda n: close(n.got.T, n.want)}
    if first.got.shape != first.want.shape:
        return transposed | OF_ANOTHER_SHAPE
    largest = np.argmax(np.abs(first.want))
    factor = first.got.flat[largest] / first.want.flat[largest]
    offset = np.mean(first.got - first.want)
    patterns = transposed | OF_THE_SAME_SHAPE
    if factor:
        patterns[diagnoses.CONSTANT_FACTOR] = lambda n: close(n.got / factor, n.want)
    patterns[diagnoses.CONSTANT_OFFSET] = lambda n: close(n.got - offset, n.want)
    if len(np.unique(first.want)) > 3:  # a few labels are often in another order by chance
        patterns |= OF_VARIED_VALUES
    return patterns


def _has_the_other_length(case: Numbers) -> bool:
    """The rows of the first matrix and the columns of the last are the axes of their product."""
    matrices = [array for array in case.arrays if array.ndim == 2]
    if not matrices or case.got.ndim != 1 or case.want.ndim != 1:
        return False
    return {case.got.size, case.want.size} == {len(matrices[0]), matrices[-1].shape[1]}


def _adds_up_the_other_way(case: Numbers) -> bool:
    """Whether its rows add up to the constant that the columns should, or the reverse."""
    if case.want.ndim != 2 or case.got.shape != case.want.shape or not np.ptp(case.got):
        return False
    for axis in (0, 1):
        totals = np.r_[case.want.sum(axis), case.got.sum(1 - axis)]
        if np.allclose(totals, totals[0], TOLERANCE, TOLERANCE):
            return True
    return False


def _are_vectors(case: Numbers) -> bool:
    return case.got.ndim == case.want.ndim == 1


def _is_rounded(case: Numbers) -> bool:
    return any(close(case.got, case.want.round(decimals)) for decimals in range(1, 6))


def _is_near(case: Numbers) -> bool:
    return case.got.shape == case.want.shape and np.allclose(case.got, case.want, 1e-4, 1e-4)


def _is_reversed(case: Numbers) -> bool:
    return any(close(np.flip(case.got, axis), case.want) for axis in range(case.got.ndim))


def _only_first_row_differs(got: np.ndarray, want: np.ndarray) -> bool:
    return got.ndim == want.ndim == 2 and len(want) > 1 and close(got[1:], want[1:])


OF_ANOTHER_SHAPE: dict[str, Pattern] = {
    diagnoses.FIRST_MISSING: lambda n: _are_vectors(n) and close(n.got, n.want[1:]),
    diagnoses.LAST_MISSING: lambda n: _are_vectors(n) and close(n.got, n.want[:-1]),
    diagnoses.ONE_TOO_MANY: lambda n: (
        _are_vectors(n) and (close(n.got[1:], n.want) or close(n.got[:-1], n.want))
    ),
    diagnoses.NOT_SUMMED: lambda n: close(n.got.sum(), n.want),
    diagnoses.NOT_AVERAGED: lambda n: close(n.got.mean(), n.want),
    diagnoses.WRONG_AXIS: _has_the_other_length,
}
OF_THE_SAME_SHAPE: dict[str, Pattern] = {
    diagnoses.ONE_MINUS: lambda n: close(1 - n.got, n.want),
    diagnoses.WRONG_SIGN: lambda n: close(-n.got, n.want),
    diagnoses.TRUNCATED: lambda n: close(n.got, np.trunc(n.want)),
    diagnoses.PERCENTAGE: lambda n: close(n.got / 100, n.want),
    diagnoses.SUM_FOR_MEAN: lambda n: n.rows > 0 and close(n.got / n.rows, n.want),
    diagnoses.MEAN_FOR_SUM: lambda n: n.rows > 0 and close(n.got * n.rows, n.want),
    diagnoses.WRONG_AXIS: _adds_up_the_other_way,
    diagnoses.SQUARED: lambda n: n.want.min() >= 0 and close(np.sqrt(n.got), n.want),
    diagnoses.ROOTED: lambda n: n.got.min() >= 0 and close(n.got**2, n.want),
    diagnoses.ROUNDED: _is_rounded,
    diagnoses.NEARLY: _is_near,
    diagnoses.ONE_TOO_HIGH: lambda n: not np.any(n.want % 1) and close(n.got - 1, n.want),
}
OF_VARIED_VALUES: dict[str, Pattern] = {
    diagnoses.REVERSED: _is_reversed,
    diagnoses.REORDERED: lambda n: close(np.sort(n.got, axis=None), np.sort(n.want, axis=None)),
    diagnoses.CLIPPED: lambda n: (
        len(np.unique(n.got)) > 2 and close(n.got, n.want.clip(n.got.min(), n.got.max()))
    ),
    diagnoses.FIRST_ROW: lambda n: _only_first_row_differs(n.got, n.want),
    diagnoses.FIRST_COLUMN: lambda n: _only_first_row_differs(n.got.T, n.want.T),
}

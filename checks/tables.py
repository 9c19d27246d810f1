"""Compare a DataFrame or Series with the expected one. No hint quotes a label or a value.

Labels, their order and the values count. Types of column, such as int or float, do not, and nor
does the name of a Series or of an index.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from checks import diagnoses
from checks.showing import is_table

NOT_A_FRAME = "The result is not a DataFrame."
NOT_A_SERIES = "The result is not a Series."
SERIES_FOR_FRAME = "The result is a Series, not a DataFrame. `table[[name]]` keeps a DataFrame."
FRAME_FOR_SERIES = "The result is a DataFrame, not a Series. `table[name]` gives a Series."
TRANSPOSED = "The rows and the columns have changed places."
COLUMN_IN_INDEX = "A column has become the index. `reset_index()` makes it a column again."
INDEX_IN_COLUMN = "What should be the index is a column. `set_index` makes it the index."
COLUMN_ORDER = "The columns are in the wrong order."
COLUMN_MISSING = "A column is missing."
COLUMN_EXTRA = "There is a column too many."
COLUMN_NAMES = "A column has the wrong name. Capitals and spaces count."
TOO_FEW_ROWS = "There are too few rows."
TOO_MANY_ROWS = "There are too many rows."
ROW_ORDER = "The rows are right, but in the wrong order."
ROW_LABELS = "The values are right, but the labels in the index are not."
MISSING_VALUES = "Some values are missing (NaN) that should not be."
TEXT_FOR_NUMBERS = "A column that should hold numbers holds text."
WRONG_VALUES = "The values in the table differ from the expected ones."


def diagnose(value: Any, expected: pd.DataFrame | pd.Series) -> str | None:
    """Return None if the table is right, and otherwise the best-supported hint."""
    if isinstance(expected, pd.Series):
        if not isinstance(value, pd.Series):
            return FRAME_FOR_SERIES if is_table(value) else NOT_A_SERIES
        return _row_hint(value.to_frame(), expected.to_frame())
    if not isinstance(value, pd.DataFrame):
        return SERIES_FOR_FRAME if is_table(value) else NOT_A_FRAME
    return _column_hint(value, expected) or _row_hint(value, expected)


def _column_hint(got: pd.DataFrame, want: pd.DataFrame) -> str | None:
    if _same(got.columns, want.columns):
        return None
    if _same(got.index, want.columns) and _same(got.columns, want.index):
        return TRANSPOSED
    have, need = _tally(got.columns), _tally(want.columns)
    missing, extra = need - have, have - need
    if missing and missing <= _tally(got.index.names):
        return COLUMN_IN_INDEX
    if extra and extra <= _tally(want.index.names):
        return INDEX_IN_COLUMN
    if missing and extra:
        return COLUMN_NAMES
    return COLUMN_MISSING if missing else COLUMN_EXTRA if extra else COLUMN_ORDER


def _row_hint(got: pd.DataFrame, want: pd.DataFrame) -> str | None:
    if len(got) != len(want):
        return TOO_FEW_ROWS if len(got) < len(want) else TOO_MANY_ROWS
    pairs = [(a, b) for (_, a), (_, b) in zip(got.items(), want.items()) if not _same(a, b)]
    if not pairs and _same(got.index, want.index):
        return None
    if _tally(got.itertuples(name=None)) == _tally(want.itertuples(name=None)):
        return ROW_ORDER
    if not pairs:
        return ROW_LABELS
    if _tally(got.itertuples(False, None)) == _tally(want.itertuples(False, None)):
        if isinstance(want.index, pd.RangeIndex):  # the labels only count the rows
            return ROW_ORDER
    for have, need in pairs:
        if (have.isna().to_numpy() & need.notna().to_numpy()).any():
            return MISSING_VALUES
        if need.dtype.kind in "iuf" and any(isinstance(item, str) for item in have):
            return TEXT_FOR_NUMBERS
    return WRONG_VALUES


def _same(got: Any, want: Any) -> bool:
    return len(got) == len(want) and all(map(_equal, got, want))


def _equal(got: Any, want: Any) -> bool:
    if _is_missing(got) or _is_missing(want):
        return _is_missing(got) and _is_missing(want)
    are_sequences = [
        pd.api.types.is_list_like(x, False) and not isinstance(x, dict) for x in (got, want)
    ]
    if any(are_sequences):
        return all(are_sequences) and _same(got, want)
    if isinstance(want, float) and isinstance(got, (int, float, np.number)) and np.isfinite(want):
        return bool(abs(got - want) <= diagnoses.TOLERANCE * (1 + abs(want)))
    if isinstance(want, int) and isinstance(got, float):
        return abs(got - want) <= diagnoses.TOLERANCE
    return bool(got == want)


def _is_missing(item: Any) -> bool:
    return pd.api.types.is_scalar(item) and bool(pd.isna(item))


def _tally(items: Iterable[Any]) -> Counter[str]:
    """Count labels or rows in a form that ignores rounding errors and types of number."""

    def plain(item: Any) -> str:
        if isinstance(item, tuple):
            return repr([plain(part) for part in item])
        return f"{item:.6g}" if isinstance(item, float) else repr(item)

    return Counter(map(plain, items))

"""Compare a DataFrame or Series with the expected one. No hint quotes a label or a value.

Labels, their order and the values count. Types of column, such as int or float, do not, and nor
does the name of a Series or of an index.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from checks import diagnoses, leeway
from checks.writing_values import as_code, is_table, show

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


def locate(value: Any, expected: Any) -> tuple[str, str]:
    """Say where two tables first differ, and set a few of their rows there side by side."""
    got, want = pd.DataFrame(value), pd.DataFrame(expected)
    if value.ndim == 1:
        got.columns = want.columns = pd.Index([""])
    if not _same(got.columns, want.columns):
        return _about_columns(got.columns, want.columns), _side_by_side(got, want, 0, 0)
    pairs = zip(got.itertuples(name=None), want.itertuples(name=None))
    for row, (have, need) in enumerate(pairs):
        if wrong := [n for n, pair in enumerate(zip(have, need)) if not _equal(*pair)]:
            column = max(wrong[0] - 1, 0)  # a row starts with its label
            part = "the index" if wrong[0] == 0 else f"column {show(got.columns[column])}"
            part = "the values" if wrong[0] and value.ndim == 1 else part
            place = f"first in {part}, at your row {show(have[0])}"
            return place, _side_by_side(got, want, row, column)
    end = min(len(got), len(want))
    return f"first after {end} rows, where one table ends", _side_by_side(got, want, end, 0)


def _about_columns(got: pd.Index, want: pd.Index) -> str:
    missing = ", ".join(show(name) for name in want if name not in got)
    extra = ", ".join(show(name) for name in got if name not in want)
    parts = [f"{how}: {names}" for how, names in [("missing", missing), ("extra", extra)] if names]
    return "in its columns; " + ("; ".join(parts) or f"they should be {show(want.tolist())}")


def _side_by_side(got: pd.DataFrame, want: pd.DataFrame, row: int, column: int) -> str:
    top, left = max(row - 1, 0), max(column - 3, 0)
    yours, theirs = (
        [title, *table.iloc[top : top + 3, left : left + 4].to_string(max_colwidth=20).split("\n")]
        for title, table in [("Yours", got), ("Expected", want)]
    )
    width, pairs = max(map(len, yours)), zip_longest(yours, theirs, fillvalue="")
    return "\n".join(f"{a:{width}}  |  {b}".rstrip() for a, b in pairs if (a + b).strip())


def fitted(value: Any, expected: Any, within: float, any_order: bool) -> Any:
    """Fit a table as `leeway.fitted` does.

    In any order, a mere numbering of rows does not count.
    """
    if not is_table(value) or value.shape != expected.shape:
        return expected
    if any_order:
        if value.ndim == 2 and _tally(value.columns) == _tally(expected.columns):
            expected = expected[value.columns]
        is_labelled = expected.index.dtype.kind not in "iu" or expected.index.name is not None
        rows = [[*pd.DataFrame(one).itertuples(is_labelled, None)] for one in (value, expected)]
        expected = expected.iloc[leeway.matching_order(rows[0], rows[1], within)]
        expected = expected if is_labelled else expected.set_axis(value.index)
    if within:
        have, need = value.to_numpy(object), expected.to_numpy(object)
        near = np.reshape(
            [_is_within(a, b, within) for a, b in zip(have.flat, need.flat)], need.shape
        )
        expected = expected.astype(object).mask(near, have).infer_objects()
    return expected


def _is_within(got: Any, want: Any, within: float) -> bool:
    are_numbers = all(isinstance(item, (int, float)) for item in (got, want))
    return are_numbers and abs(got - want) <= within


def table_as_code(table: Any) -> str:
    if table.ndim == 2:
        pairs = (f"{as_code(name)}: {_column_as_code(column)}" for name, column in table.items())
        parts = ["{" + ", ".join(pairs) + "}"]
    else:
        parts = [_column_as_code(table)]
    if table.index.name is not None or not table.index.equals(pd.RangeIndex(len(table))):
        names = tuple(table.index.names) if table.index.nlevels > 1 else table.index.name
        parts.append(f"index=pd.Index({_column_as_code(table.index)}, name={as_code(names)})")
    if table.ndim == 1 and table.name is not None:
        parts.append(f"name={as_code(table.name)}")
    return f"pd.{'DataFrame' if table.ndim == 2 else 'Series'}({', '.join(parts)})"


def _column_as_code(column: Any) -> str:
    values, kind = as_code(column.tolist()), column.dtype
    if isinstance(kind, pd.CategoricalDtype):
        return f"pd.Categorical({values}, {as_code(kind.categories.tolist())}, {kind.ordered})"
    return f"pd.array({values}, {kind.name!r})" if getattr(kind, "na_value", 0) is pd.NA else values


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

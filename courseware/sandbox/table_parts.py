"""Take a table, column or index apart into plain data for the codec, and put it together again."""

import re
from typing import Any

import numpy as np
import pandas as pd

UNLIKE_LABELS = "identically-labeled"  # what pandas says of `==` between such tables
MAX_LABELS = 10_000  # of categories, and of a level of an index: they are hashed, so can clash
ZONE = re.compile(r"(?!dateutil)\w[\w/:+-]*")  # and so no path of a file
NULLABLE = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)]
NULLABLE += ["Float32", "Float64", "boolean", "string", "str"]
MAX_COLUMNS, MAX_ROWS = 5_000, 2**25
INDEXES = pd.Index, pd.RangeIndex, pd.MultiIndex, pd.DatetimeIndex, pd.TimedeltaIndex
KINDS = (pd.DataFrame, pd.Series, *INDEXES, pd.CategoricalIndex, pd.IntervalIndex, pd.PeriodIndex)
TIMES = [f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in "s ms us ns".split()]


def is_table(value: Any) -> bool:
    return type(value) in (pd.DataFrame, pd.Series)


def without_labels(value: Any) -> Any:
    """The value with a bare array in place of each table, as a test of arrays expects."""
    if is_table(value):
        return np.array(value)
    if type(value) is dict:
        return {key: without_labels(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(without_labels, value))
    if type(value) is np.ndarray and value.dtype == object:
        return np.fromiter(map(without_labels, value.flat), object).reshape(value.shape)
    return value


def holds_table(value: Any) -> bool:
    if type(value) is np.ndarray:
        value = list(value.flat) if value.dtype == object else None
    if type(value) in (dict, list, tuple):
        return any(map(holds_table, value.values() if isinstance(value, dict) else value))
    return is_table(value)


def take_apart(table: pd.DataFrame | pd.Series | pd.Index) -> list[Any]:
    """Turn a table into plain data. Raise OverflowError for too many columns or labels."""
    if isinstance(table, pd.Index):
        return ["labels", _index(table)]
    if isinstance(table, pd.Series):
        return ["series", _index(table.index), table.name, _column(table)]
    if table.shape[1] > MAX_COLUMNS:
        raise OverflowError("too many columns")
    columns = [_column(column) for _, column in table.items()]
    return ["frame", _index(table.index), _index(table.columns), columns]


def _index(index: pd.Index) -> list[Any]:
    if isinstance(index, pd.MultiIndex):
        return ["levels", list(index.names), list(map(_labels, index.levels)), list(index.codes)]
    if isinstance(index, pd.RangeIndex):
        return ["range", index.name, range(index.start, index.stop, index.step)]
    return ["index", index.name, _column(index), getattr(index, "freqstr", None)]


def _labels(labels: pd.Index) -> list[Any]:
    if len(labels) > MAX_LABELS:
        raise OverflowError("too many labels")
    return _column(labels)


def _column(column: pd.Series | pd.Index) -> list[Any]:
    kind = str(column.dtype)
    if kind == "category":
        values = column.array
        return [kind, values.codes, _labels(values.categories), bool(values.ordered)]
    if kind in TIMES:
        return [kind, column.to_numpy().view(np.int64)]
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return ["zoned", column.array.tz_convert(None).to_numpy(), str(column.dtype.tz)]
    if isinstance(column.dtype, pd.IntervalDtype | pd.PeriodDtype):
        return ["spans", np.asarray(column, object)]
    if kind in NULLABLE:
        return [kind, column.to_numpy(object, na_value=None)]
    return ["numpy", np.asarray(column)]


def put_together(parts: Any) -> pd.DataFrame | pd.Series | pd.Index:
    """Make a table again, of only the types named in this file, whatever the parts say."""
    match parts:
        case [str("labels"), index]:
            return _to_index(index)
        case [str("series"), index, name, column]:
            labels, values = _to_index(index), _to_column(column)
            return pd.Series(values, labels, values.dtype, name)
        case [str("frame"), index, names, list(columns)]:
            labels, found = _to_index(index), [_to_column(column) for column in columns]
            if all(len(values) == len(labels) for values in found):
                series = {n: pd.Series(v, dtype=v.dtype) for n, v in enumerate(found)}
                frame = pd.DataFrame(series, pd.RangeIndex(len(labels)))
                frame.index, frame.columns = labels, _to_index(names)
                return frame
    raise ValueError("not a table")


def _to_index(parts: Any) -> pd.Index:
    match parts:
        case [str("index"), name, column, str() | None as frequency]:
            values = _to_column(column)
            index = pd.Index(values, values.dtype, name=name, tupleize_cols=False)
            if frequency and not isinstance(index, pd.PeriodIndex):
                index.freq = frequency
            return index
        case [str("range"), name, range() as numbers] if len(numbers) <= MAX_ROWS:
            return pd.RangeIndex(numbers, name=name)
        case [str("levels"), list(names), list(levels), list(codes)]:
            return pd.MultiIndex(list(map(_to_labels, levels)), codes, names=names)
    raise ValueError("not an index")


def _to_labels(column: Any) -> pd.Index:
    if len(labels := _to_index(["index", None, column, None])) > MAX_LABELS:
        raise ValueError("too many labels")
    return labels


def _to_column(parts: Any) -> Any:
    match parts:
        case [str(kind), np.ndarray(ndim=1) as values, *rest]:
            if kind == "category" and len(rest) == 2:
                return pd.Categorical.from_codes(values, _to_labels(rest[0]), rest[1] is True)
            if kind in TIMES and values.dtype == np.int64:
                return values.view(kind)
            if kind == "zoned" and values.dtype.kind == "M" and ZONE.fullmatch(rest[0]):
                return pd.DatetimeIndex(values, tz="UTC").tz_convert(rest[0]).array
            if kind == "spans":
                return pd.array(values)
            if kind in NULLABLE:
                return pd.array(values, kind)
            if kind == "numpy":
                return values
    raise ValueError("not a column")

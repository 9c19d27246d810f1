"""Take a DataFrame or Series apart into plain data for the codec, and put it together again."""

from typing import Any

import numpy as np
import pandas as pd

UNLIKE_LABELS = "identically-labeled"  # what pandas says of `==` between such tables
MAX_LABELS = 10_000  # of categories, and of a level of an index: they are hashed, so can clash
NULLABLE = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)]
NULLABLE += ["Float32", "Float64", "boolean", "string", "str"]
TIMES = [f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in "s ms us ns".split()]


def is_table(value: Any) -> bool:
    return isinstance(value, pd.DataFrame | pd.Series)


def objects_in(table: pd.DataFrame | pd.Series) -> list[Any]:
    """Its labels, and the values in its columns of objects."""
    frame = pd.DataFrame(table)
    columns = [frame.index, frame.columns, *(column for _, column in frame.items())]
    return [item for column in columns if column.dtype.kind == "O" for item in column]


def without_labels(value: Any) -> Any:
    """The value with a bare array in place of each table, as a test of arrays expects."""
    if is_table(value):
        return np.array(value)
    if isinstance(value, dict):
        return {key: without_labels(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_labels, value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.fromiter(map(without_labels, value.flat), object).reshape(value.shape)
    return value


def holds_table(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        value = list(value.flat) if value.dtype == object else None
    if isinstance(value, dict | list | tuple):
        return any(map(holds_table, value.values() if isinstance(value, dict) else value))
    return is_table(value)


def take_apart(table: pd.DataFrame | pd.Series) -> list[Any]:
    if isinstance(table, pd.Series):
        return ["series", _index(table.index), table.name, _column(table)]
    columns = [_column(column) for _, column in table.items()]
    return ["frame", _index(table.index), _index(table.columns), columns]


def _index(index: pd.Index) -> list[Any]:
    if isinstance(index, pd.MultiIndex):
        return ["levels", list(index.names), list(map(_labels, index.levels)), list(index.codes)]
    return ["index", index.name, _column(index)]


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
    if kind in NULLABLE:
        return [kind, column.to_numpy(object, na_value=None)]
    return ["numpy", np.asarray(column)]


def put_together(parts: Any) -> pd.DataFrame | pd.Series:
    """Only types named in this file are made, whatever the parts say."""
    match parts:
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
        case [str("index"), name, column]:
            values = _to_column(column)
            return pd.Index(values, values.dtype, name=name, tupleize_cols=False)
        case [str("levels"), list(names), list(levels), list(codes)]:
            return pd.MultiIndex(list(map(_to_labels, levels)), codes, names=names)
    raise ValueError("not an index")


def _to_labels(column: Any) -> pd.Index:
    if len(labels := _to_index(["index", None, column])) > MAX_LABELS:
        raise ValueError("too many labels")
    return labels


def _to_column(parts: Any) -> Any:
    match parts:
        case [str(kind), np.ndarray(ndim=1) as values, *rest]:
            if kind == "category" and len(rest) == 2:
                return pd.Categorical.from_codes(values, _to_labels(rest[0]), rest[1] is True)
            if kind in TIMES and values.dtype == np.int64:
                return values.view(kind)
            if kind in NULLABLE:
                return pd.array(values, kind)
            if kind == "numpy":
                return values
    raise ValueError("not a column")

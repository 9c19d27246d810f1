"""Reduce a value to a number, so that thousands can be compared and none leaves the kernel."""

import contextlib
import math
import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

STEPS = 1e4 / math.pi  # irrational, so that no round number lies where rounding could go either way
MAX_NUMBERS, SAMPLE = 200, 16
TABLES = (pd.DataFrame, pd.Series)


class Digests(NamedTuple):
    """Digests of what a trial run gave."""

    values: int
    shape: int  # and a table's labels
    outline: int  # its values but for their order, sign and scale
    type: int
    printed: int


def digest(value: Any, depth: int = 0) -> int:
    """A digest of its numbers, to about four figures, and negative if it could match by chance."""
    if value is None or isinstance(value, str):
        return -1 - _crc(repr(value)[:200])
    if (
        type(value) in (np.ndarray, np.float64)
        and value.dtype == float
        and value.size <= MAX_NUMBERS
    ):
        return _digest_of_floats(value.tobytes())
    if (numbers := _numbers(value)) is not None:
        return _digest_of(numbers)
    if isinstance(value, list | tuple | np.ndarray) and depth < 4:
        return 1 + _crc([digest(item, depth + 1) for item in value[:50]])
    if isinstance(value, dict | set | frozenset) and depth < 4:
        items = value.items() if isinstance(value, dict) else value
        return 1 + _crc(sorted(digest(item, depth + 1) for item in items))
    return -1 - _crc(type(value).__name__)


def summary(result: Any, printed: str) -> tuple[Digests, list[int]]:
    """Return its digests, and its first few numbers, rounded."""
    kind, text = _crc(type(result).__name__), _crc(printed)
    if (numbers := _numbers(result)) is None:
        parts = result[:50] if isinstance(result, tuple | list) else []
        found = [_numbers(part) or [] for part in parts]
        whole, shape = digest(result), _crc([_shape(part) for part in parts])
        sample = [x for some in found[:8] for x in some[:SAMPLE]]
        return Digests(whole, shape, whole, kind, text), _rounded(sample)
    sizes = sorted(abs(x) for x in numbers)
    scale = sizes[-1] if len(sizes) > 2 and sizes[-1] else 1
    outline = _digest_of([x / scale for x in sizes])
    found_result = Digests(_digest_of(numbers), _crc(_shape(result)), outline, kind, text)
    return found_result, _rounded(numbers[:SAMPLE])


def _shape(value: Any) -> object:
    if isinstance(value, TABLES):
        labels = list(value.columns) if isinstance(value, pd.DataFrame) else value.name
        return value.shape, labels, list(value.index[:SAMPLE])
    return len(value) if isinstance(value, list | tuple) else getattr(value, "shape", ())


@lru_cache(1024)
def _digest_of_floats(data: bytes) -> int:
    """The digest of an array's bytes, remembered, as most are those of the version before."""
    return _digest_of(np.frombuffer(data).tolist())


def _digest_of(numbers: list[float]) -> int:
    found = 1 + _crc(_rounded(numbers))
    is_plain = len(numbers) <= 2 and not any(x % 1 for x in numbers)
    return -found if is_plain else found


def _rounded(numbers: list[float]) -> list[int]:
    return [round(math.asinh(x) * STEPS) if abs(x) < 1e300 else 10**7 for x in numbers]


def _numbers(value: Any) -> list[float] | None:
    """Its numbers as a short list, since plain Python is quicker than NumPy for so few."""
    if isinstance(value, int | float):
        return [value]
    if isinstance(value, list | tuple | range) or hasattr(value, "__array__"):
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            array = _table_as_array(value) if isinstance(value, TABLES) else np.asarray(value)
            if array.dtype.kind in "biuf":
                return (array if array.size <= MAX_NUMBERS else _folded(array)).ravel().tolist()
    return None


def _folded(array: Any) -> Any:
    """Sums over stretches of a long array, to which every number makes a difference."""
    numbers = np.arcsinh(np.nan_to_num(array.ravel().astype(float), nan=math.pi))
    return np.add.reduceat(numbers, np.arange(MAX_NUMBERS) * len(numbers) // MAX_NUMBERS)


def _table_as_array(table: Any) -> Any:
    """A table as numbers. A named index counts as a column, and text gets a number."""
    columns = [table] if table.ndim == 1 else [column for _, column in table.items()]
    keys = [table.index] if any(table.index.names) else []
    arrays = (column.to_numpy() for column in [*keys, *columns])
    return np.column_stack(
        [a if a.dtype.kind in "biuf" else [_crc(item) % 997 + 0.5 for item in a] for a in arrays]
    )


def _crc(value: object) -> int:
    return zlib.crc32(str(value).encode(errors="replace"))

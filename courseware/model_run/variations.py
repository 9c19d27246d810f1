"""Make other arguments that keep to what an example shows. No model answer is run here."""

import math
import random
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

Arguments = dict[int | str, Any]  # by position or keyword

ATTEMPTS = 1500
GROWTH = (0, 1, 1, 2, 2, 3, 4, 6)
LARGE = 30  # a size above this shrinks, so that a failing call can be read


class Unlike(Exception):
    """This attempt does not keep to the example."""


def variations(
    example: Arguments, fixed: Collection[int | str], others: Sequence[Arguments], seed: str
) -> Iterator[Arguments]:
    """Yield changes to the example. `others` are its fellows, which widen a number's range."""
    source = random.Random(seed)
    for _ in range(ATTEMPTS):
        with suppress(Unlike):
            yield Variation(source).of(example, fixed, others)


class Variation:
    def __init__(self, source: random.Random) -> None:
        self._random, self._growth = source, source.choice(GROWTH)
        self._sizes = {0: 0, 1: 1}  # the new one for each of the example's
        self._columns: list[tuple[list[Any], list[Any]]] = []  # the example's, and the new

    def of(
        self, example: Arguments, fixed: Collection[int | str], others: Sequence[Arguments]
    ) -> Arguments:
        for key in fixed:
            self._sizes |= {size: size for size in _shape(example[key])}
        for key, value in example.items():
            if isinstance(value, str) and key != 0 and isinstance(example.get(0), str):
                self._sizes[len(value)] = len(value)  # the first text may have to be as long
        free = {key: value for key, value in example.items() if key not in fixed}
        new = {key: self._like(value) for key, value in free.items() if _shape(value)}
        for key, value in free.items():
            if is_number(value) or isinstance(value, str):
                fellows = [other[key] for other in others if is_number(other.get(key))]
                new[key] = self._single(value, fellows, is_first=key == 0)
        self._require_the_same_order(example, example | new)
        return new

    def _require_the_same_order(self, example: Arguments, new: Arguments) -> None:
        """Refuse a change of order among sizes, among numbers, or of a count within a size."""
        numbers = [(example[key], new[key]) for key in example if is_number(example[key])]
        sizes = [(old, size) for old, size in self._sizes.items() if old > 1]
        pairs = [*combinations(numbers, 2), *combinations(sizes, 2)]
        for (number, new_number), (size, new_size) in product(numbers, sizes):
            if _is_count(number, size):
                pairs.append(((number, new_number), (size, new_size)))
        for (a, new_a), (b, new_b) in pairs:
            if (a < b, a > b) != (new_a < new_b, new_a > new_b):
                raise Unlike

    def _size(self, old: int) -> int:
        if old not in self._sizes:
            grown = old + self._growth if self._random.random() < 0.7 else old
            is_shrunk = old > LARGE and self._random.random() < 0.9
            self._sizes[old] = self._random.randint(8, LARGE) if is_shrunk else grown
        return self._sizes[old]

    def _single(self, value: Any, fellows: list[Any], is_first: bool) -> Any:
        """Vary an argument that is one number or text. One that the data holds stays among it."""
        if value in (0, 1, -1):
            return value
        if _is_count(value, value) and value in self._sizes:
            return self._sizes[value]
        alike = [(old, new) for old, new in self._columns if type(old[0]) is type(_plain(value))]
        among = [item for old, new in alike if value in old for item in new if not _is_gap(item)]
        if isinstance(value, str):
            if among:
                return self._random.choice(among)
            return self._text(value) if is_first and not alike else value
        ends = [value, _half(value), *(fellows if self._random.random() < 0.5 else [])]
        if among := [item for item in among if min(ends) <= item <= max(ends)]:
            return self._random.choice([*among, min(among), max(among)])  # slips lie at the ends
        number = self._number(value, ends)
        if any((value in old) != (number in new) for old, new in alike):
            raise Unlike
        return number

    def _number(self, value: Any, ends: Sequence[Any] = ()) -> Any:
        if value in (0, 1, -1):
            return value
        ends = ends or [value, _half(value)]
        number = self._between(min(ends), max(ends), value == round(value))
        return value if number in (0, 1) else type(value)(number)

    def _between(self, low: Any, high: Any, is_whole: bool) -> Any:
        if is_whole:
            return self._random.randint(math.ceil(low), math.floor(high))
        decimals = max(2, 2 - math.floor(math.log10(high - low)))
        return min(max(round(self._random.uniform(low, high), decimals), low), high)

    def _text(self, text: str) -> str:
        """Other words from a sentence, or other letters in a word or two."""
        words = text.split(" ")
        if len(words) > 2:
            return " ".join(self._random.choices(words, k=self._size(len(words))))
        return " ".join(self._word(word, self._size(len(word))) for word in words)

    def _word(self, word: str, length: int) -> str:
        if not word.isalpha():  # it may have a format
            return word
        drawn = "".join(self._random.choices(word, k=length))
        return drawn.title() if word.istitle() else drawn

    def _like(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame | pd.Series):
            return self._table(value)
        if isinstance(value, np.ndarray) and value.size and value.ndim:
            return self._array(value)
        if type(value) is dict:
            items = list(value.values())
            if _is_column(items) and len(items) > 2:
                return dict(zip(value, self._column(items, len(items), ordered=False)))
            return {key: self._like(item) for key, item in value.items()}
        if type(value) is set and _is_column(list(value)):
            return set(self._column(sorted(value), self._size(len(value))))
        if type(value) in (list, tuple) and value:
            return type(value)(self._sequence(value))
        return self._number(value) if is_number(value) else value

    def _sequence(self, items: Any) -> list[Any]:
        is_pair = isinstance(items, tuple) and len(items) == 2  # such as a point
        if _is_column(items) and not is_pair:
            return self._column(list(items), self._size(len(items)), may_repeat=True)
        kind = type(items[0])
        if kind in (list, tuple, dict) and all(type(item) is kind for item in items):
            if kind is dict and all(item.keys() == items[0].keys() for item in items):
                rows = self._rows([[item[key] for item in items] for key in items[0]])
                return [dict(zip(items[0], row)) for row in rows]
            if kind is not dict and len({len(item) for item in items}) == 1:
                if kind is list and items[0] and all(is_number(x) for row in items for x in row):
                    return list(self._array(np.array(items)).tolist())
                return [kind(row) for row in self._rows([list(c) for c in zip(*items)])]
        return [self._like(item) for item in items]

    def _array(self, array: np.ndarray) -> np.ndarray:
        if array.dtype == object and not _is_column(array.ravel()):
            items = (self._like(item) for item in array.flat)
            return np.fromiter(items, object).reshape(array.shape)
        if array.dtype.kind not in "biufUO":
            return array
        if array.ndim == 2 and min(array.shape) > 1 and array.dtype.kind in "iuf":
            return self._matrix(array).astype(array.dtype)
        shape = tuple(map(self._size, array.shape))
        values = np.array(self._column(array.ravel().tolist(), math.prod(shape), may_repeat=True))
        return values.astype(array.dtype).reshape(shape)

    def _matrix(self, matrix: np.ndarray) -> np.ndarray:
        height, width = matrix.shape
        if np.array_equal(matrix, matrix.T):  # it may have to be a covariance, or distances
            order = self._random.sample(range(height), height)
            return matrix[order][:, order]
        if matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1):  # probabilities, or one-hot
            rows = self._random.choices(matrix.tolist(), k=self._size(height))
            return np.array([self._random.sample(row, width) for row in rows])
        varying = [n for n in range(width) if len(set(matrix[:, n])) > 1] or [0]
        extra = self._size(width) - width
        sources = [*range(width), *self._random.choices(varying, k=max(extra, 0))]
        sources = sorted(sources)[: self._size(width)]
        return np.array(self._rows(matrix.T[sources].tolist()))

    def _table(self, table: Any) -> Any:
        if table.empty:
            return table
        frame = pd.DataFrame(table)
        rows = self._rows([column.tolist() for _, column in frame.items()])
        if len(rows) > len(table) and not table.index.equals(pd.RangeIndex(len(table))):
            raise Unlike  # there are no more labels
        index = table.index[: len(rows)] if len(rows) <= len(table) else None
        new = pd.DataFrame(rows, index, frame.columns).astype(frame.dtypes)
        return new if table.ndim == 2 else new.iloc[:, 0].rename(table.name)

    def _rows(self, columns: list[list[Any]]) -> list[tuple[Any, ...]]:
        if not columns or not all(map(_is_column, columns)):
            raise Unlike
        size = self._size(len(columns[0]))
        rows = list(zip(*(self._column(column, size) for column in columns)))
        if len(set(rows)) < size and len(set(zip(*columns))) == len(columns[0]):
            raise Unlike
        return rows

    def _column(
        self, values: list[Any], size: int, may_repeat: bool = False, ordered: bool = True
    ) -> list[Any]:
        """Values with the same range, order, share of repeats and share of gaps."""
        present = [value for value in values if not _is_gap(value)]
        gaps = [value for value in values if _is_gap(value)]
        missing = min(math.ceil(size * len(gaps) / len(values)), size)
        if size == 1:
            return [self._like(values[0])]
        if len(set(present)) < 2:
            self._columns.append((values, values))
            return (values * size)[:size]
        ordered = ordered and len(present) > 2
        rises = ordered and present == sorted(present)
        falls = ordered and present == sorted(present, reverse=True)
        pool = self._pool(present, size - missing)
        if len(pool) < size - missing and len(set(present)) == len(present):
            if not (may_repeat and rises and is_number(present[0])):  # as [1, 2, 3] may
                raise Unlike
        drawn = pool + self._random.choices(pool, k=size - missing - len(pool))
        self._random.shuffle(drawn)
        if rises or falls:
            drawn.sort(reverse=falls)
        if is_number(present[0]) and 0 < min(present) and math.isclose(sum(present), 1):
            drawn = [share / sum(drawn) for share in drawn]
        for _ in range(missing):
            drawn.insert(self._random.randint(0, len(drawn)), gaps[0])
        self._columns.append((present, drawn))
        return drawn

    def _pool(self, values: list[Any], size: int) -> list[Any]:
        """The different values of a new column. Labels and dates are the example's own."""
        distinct = sorted(set(values))
        wanted = min(max(math.ceil(size * len(distinct) / len(values)), 2), size)
        if isinstance(values[0], str) and len(distinct) == len(values):  # names, and not labels
            for word in self._random.choices(distinct, k=2 * max(size - len(values), 0)):
                distinct.append(self._word(word, len(word) + self._random.randint(0, 3)))
            distinct = list(dict.fromkeys(distinct))
        if not is_number(values[0]):
            return self._random.sample(distinct, min(wanted, len(distinct)))
        low, high = distinct[0], distinct[-1]
        is_whole = all(value == round(value) for value in distinct)
        are_few = len(distinct) in (2, high - low + 1) or 2 * len(distinct) <= len(values)
        if is_whole and are_few and len(distinct) < min(len(values), size):
            return distinct
        pool: dict[Any, None] = {}
        kind = float if any(isinstance(value, float) for value in values) else int
        while len(pool) < (min(wanted, high - low + 1) if is_whole else wanted):
            is_kept = self._random.random() < 0.15  # it may lie on a boundary
            value = self._random.choice(distinct) if is_kept else self._between(low, high, is_whole)
            pool[kind(value)] = None
        return list(pool)


def is_number(value: Any) -> bool:
    is_real = isinstance(value, int | float | np.integer | np.floating)
    return is_real and not isinstance(value, bool) and abs(value) < math.inf


def _half(number: Any) -> Any:
    return int(number / 2) if isinstance(number, int) else number / 2


def _is_count(value: Any, size: int) -> bool:
    return isinstance(value, int | np.integer) and bool(value <= size)


def _is_gap(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _is_column(values: Any) -> bool:
    """Whether these are single values of one kind, with or without gaps."""
    present = [value for value in values if not _is_gap(value)]
    are_alike = all(map(is_number, present)) or (
        len({type(value) for value in present}) == 1 and not any(map(is_number, present))
    )
    return len(values) > 0 and are_alike and all(map(pd.api.types.is_scalar, present))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
        return tuple(value.shape)
    return (len(value),) if isinstance(value, list | tuple | dict | set) else ()

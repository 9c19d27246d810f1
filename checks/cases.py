"""Seeded random inputs for hidden cases. They come smallest first, and are short to write out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

# Up to four sizes, and the scale of the numbers.
TYPICAL = [
    ((3, 2, 4, 5), 1),
    ((2, 4, 3, 6), 1),
    ((5, 3, 2, 4), 20),
    ((4, 7, 5, 3), 0.2),
    ((8, 5, 7, 2), 1),
    ((13, 9, 11, 10), 20),
    ((37, 6, 8, 3), 1),
]
SMALL, LARGER = (3, 2, 4, 5), (5, 4, 3, 2)
DEPTHS = [
    ("with one layer", [2, 4]),
    ("with three layers", [2, 4, 3, 2]),
    ("with three layers", [3, 3, 3, 3]),
    ("with four layers", [3, 2, 5, 4, 3]),
]


def layers(*matrices: Any) -> np.ndarray:
    """Return the matrices as an array of objects, which np.array refuses for some shapes."""
    sequence = np.empty(len(matrices), dtype=object)
    for index, matrix in enumerate(matrices):
        sequence[index] = np.array(matrix)
    return sequence


class Draw:
    """Random arrays for one hidden case."""

    def __init__(self, random: np.random.RandomState, integers: float, scale: float) -> None:
        self.random, self._integers, self.scale = random, integers, scale

    def __call__(
        self, *shape: int, scale: float | None = None, between: tuple[float, float] | None = None
    ) -> np.ndarray:
        """Return values strictly `between` two limits, or else within ±2 × scale."""
        reach = 2 * (scale or self.scale)
        low, high = between or (-reach, reach)
        if not self._next_is_whole():
            return self._floats(low, high, shape)
        if not between:
            return self.random.randint(-math.ceil(reach), math.ceil(reach) + 1, shape)
        if math.floor(low) + 1 >= math.ceil(high):  # no whole number lies inside
            return self._floats(low, high, shape)
        return self.random.randint(math.floor(low) + 1, math.ceil(high), shape)

    def _next_is_whole(self) -> bool:
        return bool(self.random.rand() < self._integers)

    def _floats(self, low: float, high: float, shape: Sequence[int]) -> np.ndarray:
        return self.random.uniform(low, high, shape)

    def labels(self, classes: int, *shape: int) -> np.ndarray:
        return self.random.randint(0, classes, shape)

    def every_label(self, classes: int, size: int) -> np.ndarray:
        """Return labels (size,) from which no class is absent, given room."""
        return self.random.permutation(np.r_[:classes, self.labels(classes, size)][:size])

    def data_matrix(self, rows: int, features: int, scale: float | None = None) -> np.ndarray:
        """Return a matrix (rows, features + 1) whose first column is ones."""
        return np.insert(self(rows, features, scale=scale), 0, 1, axis=1)

    def network(self, *widths: int, scale: float = 0.5) -> np.ndarray:
        """Return the layers' weights, for an input and layers of these widths."""
        return layers(*(self(m + 1, n, scale=scale) for m, n in itertools.pairwise(widths)))

    def large_weights(self, rows: int, columns: int) -> np.ndarray:
        """Return weights that put all scores near ±1000, or columns far apart, or rows."""
        weights, kind = self.random.randn(rows, columns), self.random.randint(3)
        if kind == 2:
            weights[1:] += self.random.choice([-1000, 1000], (rows - 1, 1)) / max(rows // 4, 1)
        else:
            weights[0] += self.random.choice([-1000, 1000], columns if kind else 1)
        return weights

    def retyped(self, whole_numbers: np.ndarray) -> np.ndarray:
        return whole_numbers.astype(int if self.random.rand() < self._integers else float)


class ShortDraw(Draw):
    """Random arrays whose floats have few digits, and which take the given types in turn."""

    def __init__(self, random: np.random.RandomState, types: Sequence[type], scale: float) -> None:
        super().__init__(random, types[0] is int, scale)
        self._types = itertools.cycle(types)

    def _next_is_whole(self) -> bool:
        return next(self._types) is int

    def _floats(self, low: float, high: float, shape: Sequence[int]) -> np.ndarray:
        decimals = 2 - min(math.floor(math.log10((high - low) / 4)), 0)
        values = super()._floats(low, high, shape).round(decimals)
        if low == -high:
            return values
        step = 10.0**-decimals  # rounding must not reach a limit, such as 0 for a logarithm
        return values.clip(low + step, high - step).round(decimals + 6)

    def large_weights(self, rows: int, columns: int) -> np.ndarray:
        return super().large_weights(rows, columns).round(2)


def typical(seed: int, sizes: int) -> Iterator[tuple[Any, ...]]:
    random = np.random.RandomState(seed)
    for shape, scale in TYPICAL:
        yield ShortDraw(random, [float], scale), *shape[:sizes]


def special(seed: int, ones: Sequence[str]) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Yield each case with its condition. A size with an empty name is never 1."""
    random, sizes = np.random.RandomState(seed), len(ones)

    def case(condition: str, shape: Sequence[int], *types: type) -> tuple[str, tuple[Any, ...]]:
        return condition, (ShortDraw(random, types or [float], 1), *shape[:sizes])

    for shape in (SMALL, LARGER):
        for index, name in enumerate(ones):
            if name:
                yield case(f"with {name}", [*shape[:index], 1, *shape[index + 1 :]])
        yield case("with integer arrays", shape, int)
        yield case("with a mix of integer and float arrays", shape, int, float)
        yield case("with a mix of integer and float arrays", shape, float, int)
    if sizes > 1:
        yield case("when the sizes are equal", [3] * sizes)
    if sizes > 1 and all(ones):
        yield case("when every size is 1", [1] * sizes)


def mixed(seed: int, sizes: int) -> Iterator[tuple[Any, ...]]:
    random = np.random.RandomState(seed)
    for share_of_integers in (0, 1, 0.5):
        unequal = [int(size) for size in random.choice(range(3, 9), sizes, replace=False)]
        larger = [int(size) for size in random.randint(9, 15, sizes)]
        ones = [[*unequal[:i], 1, *unequal[i + 1 :]] for i in range(sizes)]
        shapes = [unequal, unequal[::-1], [4] * sizes, larger, [2] * sizes, *ones, [1] * sizes]
        for number, shape in enumerate(shapes):
            yield (Draw(random, share_of_integers, (1, 40, 0.2)[number % 3]), *shape)

"""Tell whether a result turns on a tie or on rounding, where right answers may differ.

Each tie-break disturbs the arguments so that ties fall differently. It counts only if the
example's own result stands up to it, so an example with a tie in it asks for ties.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from courseware.model_run.variations import Arguments, is_number

NUDGE = 1e-10
SHUFFLES = 3
TABLES = pd.DataFrame | pd.Series
SEQUENCES = list | tuple | str | np.ndarray | TABLES


@dataclass(frozen=True)
class Disturbed:
    arguments: Arguments
    undo: Callable[[Any], Any] = lambda result: result  # for a result that holds new labels


TieBreak = list[Callable[[Arguments], Disturbed]]  # a result must stand up to each


def tie_breaks(example: Arguments) -> Iterator[TieBreak]:
    lengths = {}
    for key, value in example.items():
        items = _items(value)
        numbers = [item for item in items if is_number(item)]
        whole = sum(number == round(number) for number in numbers)
        if whole:
            yield [partial(_nudged, key, sign, True) for sign in (1, -1)]
        if whole < len(numbers):
            yield [partial(_nudged, key, sign, False) for sign in (1, -1)]
        if isinstance(value, SEQUENCES):
            if len(items) > 1 or isinstance(value, str):
                lengths[len(value)] = key
                yield [partial(_relabelled, key)]
    for key in lengths.values():
        yield [partial(_reordered, key, seed) for seed in range(SHUFFLES + 1)]


def _nudged(key: int | str, sign: int, whole_too: bool, arguments: Arguments) -> Disturbed:
    noise = random.Random(0)

    def nudge(item: Any) -> Any:
        if is_number(item) and (whole_too or isinstance(item, float)):
            return item + sign * NUDGE * (1 + abs(item)) * noise.uniform(-1, 1)
        return item

    return Disturbed(arguments | {key: _each(arguments[key], nudge)})


def _reordered(key: int | str, seed: int, arguments: Arguments) -> Disturbed:
    """Shuffle every argument that is as long as this one or, for seed 0, put first values last."""
    rows = list(map(repr, _parts(arguments[key])))
    first = {row: place for place, row in reversed(list(enumerate(rows)))}
    order = sorted(range(len(rows)), key=lambda place: -first[rows[place]])
    if seed:
        random.Random(seed).shuffle(order)
    changed: Arguments = {}
    for name, value in arguments.items():
        if isinstance(value, SEQUENCES) and len(_parts(value)) == len(order):
            if isinstance(value, list | tuple):
                changed[name] = type(value)(value[place] for place in order)
            elif isinstance(value, str):
                gap = " " if " " in value else ""
                changed[name] = gap.join(_parts(value)[place] for place in order)
            else:
                changed[name] = value.take(order, axis=0)
    return Disturbed(arguments | changed)


def _parts(value: Any) -> Any:
    if isinstance(value, str) and " " in value:
        return value.split(" ")
    return value.to_numpy() if isinstance(value, TABLES) else value


def _relabelled(key: int | str, arguments: Arguments) -> Disturbed:
    """Swap the first label with the last, and so on."""
    items = _items(arguments[key])
    labels = sorted({item for item in items if isinstance(item, str)})
    labels = labels or sorted({item for item in items if is_number(item)})
    opposite = dict(zip(labels, reversed(labels)))

    def swap(value: Any) -> Any:
        if isinstance(value, TABLES) and value.index.dtype.kind == "O":
            value = value.rename(index=opposite)
        return _each(value, lambda item: opposite.get(item, item))

    return Disturbed(arguments | {key: swap(arguments[key])}, swap)


def _items(value: Any) -> list[Any]:
    found: list[Any] = []
    _each(value, found.append)
    return found


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    """The value, with a change to every single item in it."""
    if isinstance(value, pd.Series):
        return pd.Series(_each(value.tolist(), change), value.index, name=value.name)
    if isinstance(value, pd.DataFrame):
        return value.apply(_each, args=(change,))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.fromiter(_each(list(value.flat), change), object).reshape(value.shape)
    if isinstance(value, np.ndarray):
        return np.array(_each(value.tolist(), change))
    if type(value) in (list, tuple):
        return type(value)(_each(item, change) for item in value)
    if isinstance(value, dict):
        return {key: _each(item, change) for key, item in value.items()}
    return change(value) if pd.api.types.is_scalar(value) else value


def holds(value: Any, test: Callable[[Any], bool]) -> bool:
    return any(isinstance(item, float) and test(item) for item in _items(value))

"""The types that cross as their parts, beside the commonest, which the codec knows itself."""

import datetime as dt
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath
from typing import Any

import numpy as np
import pandas as pd

MAX_CLASHES = 1000  # keys with one hash, which would make a dict take minutes to build
# Classes that are safe to call wherever a test runs. Any other stays in the kernel.
_SAFE = [bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict, type(None)]
CLASSES = {repr(kind): kind for kind in [*_SAFE, object, *np.sctypeDict.values()]}


@dataclass(frozen=True)
class PlainType:
    kind: type
    parts: Callable[[Any], Iterable[Any]]
    make: Callable[..., Any]
    test: Callable[[Any], bool] | None = None  # where it is not enough to be of exactly this kind

    @property
    def tag(self) -> str:
        return repr(self.kind)

    def takes(self, value: Any) -> bool:
        return self.test(value) if self.test else type(value) is self.kind


def require_few_clashes(keys: list[Any]) -> list[Any]:
    if len(keys) > MAX_CLASHES and max(Counter(map(hash, keys)).values()) > MAX_CLASHES:
        raise ValueError("too many keys have one hash")
    return keys


def _fields(*names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(value, name) for name in names]


def _as_dict(mapping: Any) -> list[dict[Any, Any]]:
    return [dict(mapping)]


def _iso(time: Any) -> list[str]:
    return [time.isoformat()]


def _keys(*keys: Any) -> Any:
    return dict.fromkeys(require_few_clashes(list(keys))).keys()


def _named_parts(value: Any) -> list[Any]:
    return [type(value).__module__, type(value).__name__, value._fields, tuple(value)]


def _named_tuple(module: str, name: str, fields: tuple[str, ...], items: tuple[Any, ...]) -> Any:
    if len(fields) > 255:
        raise ValueError("too many fields")
    return namedtuple(name, fields, rename=True, module=module)(*items)


def _default_dict(factory: Any, items: dict[Any, Any]) -> defaultdict[Any, Any]:
    return defaultdict(factory if callable(factory) else None, {**items})


_TYPES = [
    PlainType(complex, _fields("real", "imag"), complex),
    PlainType(Fraction, _fields("numerator", "denominator"), lambda *n: Fraction(*map(int, n))),
    PlainType(Decimal, lambda number: [str(number)], Decimal),
    PlainType(bytearray, lambda data: [bytes(data)], lambda data: bytearray(memoryview(data))),
    PlainType(range, _fields("start", "stop", "step"), range),
    PlainType(slice, _fields("start", "stop", "step"), slice),
    PlainType(deque, lambda q: [q.maxlen, *q], lambda most, *items: deque(items, most)),
    PlainType(Counter, _as_dict, lambda items: Counter({**items})),
    PlainType(OrderedDict, _as_dict, lambda items: OrderedDict({**items})),
    PlainType(defaultdict, lambda d: [d.default_factory, dict(d)], _default_dict),
    PlainType(type({}.keys()), list, _keys),
    PlainType(type({}.values()), list, lambda *values: dict(enumerate(values)).values()),
    PlainType(type({}.items()), _as_dict, lambda items: {**items}.items()),
    PlainType(tuple, _named_parts, _named_tuple, lambda value: hasattr(value, "_fields")),
    PlainType(PosixPath, lambda path: [str(path)], PosixPath),
    PlainType(dt.date, _iso, dt.date.fromisoformat),
    PlainType(dt.time, _iso, dt.time.fromisoformat),
    PlainType(dt.datetime, _iso, dt.datetime.fromisoformat),
    PlainType(dt.timedelta, _fields("days", "seconds", "microseconds"), dt.timedelta),
    PlainType(pd.Timestamp, _iso, pd.Timestamp),
    PlainType(pd.Timedelta, lambda span: [span.to_timedelta64()], pd.Timedelta),
    PlainType(pd.Interval, _fields("left", "right", "closed"), pd.Interval),
    PlainType(pd.Period, lambda period: [str(period), period.freqstr], pd.Period),
    PlainType(type(pd.NA), lambda _: [], lambda: pd.NA),
    PlainType(type(pd.NaT), lambda _: [], lambda: pd.NaT),
    PlainType(np.matrix, _fields("A"), lambda array: np.ndarray.view(array, np.matrix)),
    PlainType(
        np.ma.MaskedArray,
        lambda array: [array.data, np.ma.getmaskarray(array)],
        lambda data, mask: np.ma.MaskedArray(np.ndarray.view(data), np.ndarray.view(mask)),
    ),
    PlainType(
        type, lambda kind: [repr(kind)], CLASSES.__getitem__, lambda k: k in CLASSES.values()
    ),
    PlainType(np.dtype, _fields("str"), np.dtype, lambda dtype: dtype.kind != "V"),
]
BY_TAG = {plain.tag: plain for plain in _TYPES}
BY_TYPE: dict[Any, PlainType] = {plain.kind: plain for plain in _TYPES}
BY_TYPE |= {type(np.dtype(code)): BY_TYPE[np.dtype] for code in np.typecodes["All"]}

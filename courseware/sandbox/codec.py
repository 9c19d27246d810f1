"""Carry plain data out of a student's kernel. Decoding trusts nothing and runs nothing."""

import base64
import contextlib
import json
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from courseware.sandbox import tables

MAX_BYTES = 32 * 2**20
MAX_ITEMS = 500_000
MAX_DEPTH = 20
MAX_DIMENSIONS = 16
MAX_KEYS = 10_000  # of a dict or set, since keys can be made to clash
MAX_COLUMNS = 5_000  # a wider table goes as a bare array
COLUMN_COST = 50  # in items: pandas takes that much longer to make one
DTYPES = {np.dtype(code).str for code in "?bBhHiIqQefdFD"}


class CodecError(ValueError):
    """The value is too large or too deep, or the message is malformed."""


class Opaque:
    """Stands for a value that is not plain data. It equals nothing, and is not even true."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __repr__(self) -> str:
        return f"<{self.kind}>"

    def __bool__(self) -> bool:
        return False


def encode(value: Any) -> bytes:
    message = json.dumps(_pack(value, 0, iter(range(MAX_ITEMS)))).encode()
    if len(message) > MAX_BYTES:
        raise CodecError("the value is too large")
    return message


def decode(message: bytes) -> Any:
    # Counting first keeps the parser from building millions of tiny objects.
    if len(message) > MAX_BYTES or message.count(b",") + message.count(b"[") > 8 * MAX_ITEMS:
        raise CodecError("the value is too large")
    try:
        return _unpack(json.loads(message), 0, iter(range(MAX_ITEMS)))
    except Exception as error:  # pandas has many ways to refuse a table
        raise CodecError(f"malformed value: {str(error)[:80]}") from None


def was_changed(argument: Any, state: Any) -> bool:
    """Whether what came back for an argument differs from what the argument would come back as."""
    return encode(decode(encode(argument))) != encode(state)


def _spend(depth: int, allowance: Iterator[int], items: int = 1) -> None:
    if depth > MAX_DEPTH or next(islice(allowance, items - 1, None), None) is None:
        raise CodecError("the value is too large or too deeply nested")


def _pack(value: Any, depth: int, allowance: Iterator[int]) -> Any:
    _spend(depth, allowance)

    def each(items: Any) -> list[Any]:
        return [_pack(item, depth + 1, allowance) for item in items]

    if isinstance(value, np.generic):
        value = float(value) if value.dtype.kind == "f" else value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, dict):
        return ["dict", each(value.keys()), each(value.values())]
    if isinstance(value, bytes):
        return ["bytes", base64.b64encode(value).decode()]
    if isinstance(value, Sequence):
        return ["tuple" if isinstance(value, tuple) else "list", each(value)]
    if isinstance(value, set | frozenset) and len(value) <= MAX_KEYS:
        return ["set" if isinstance(value, set) else "frozenset", each(value)]
    if isinstance(value, complex):
        return ["complex", float(value.real), float(value.imag)]
    if isinstance(value, Fraction):
        return ["fraction", int(value.numerator), int(value.denominator)]
    if isinstance(value, pd.DataFrame | pd.Series) and value.shape[1:] < (MAX_COLUMNS,):
        with contextlib.suppress(OverflowError):  # with too many labels, it goes as a bare array
            parts = tables.take_apart(value)
            _spend(depth, allowance, COLUMN_COST * _columns(parts))
            return ["table", each(parts)]
    if not hasattr(type(value), "__array__"):
        return ["opaque", type(value).__name__]
    array = np.asarray(value)
    if array.nbytes > MAX_BYTES:
        raise CodecError("the value is too large")
    if array.dtype.kind == "f" and array.dtype.str not in DTYPES:
        array = array.astype(float)
    if array.dtype.str not in DTYPES:
        return ["objects", array.shape, each(array.flat)]
    return ["array", array.shape, array.dtype.str, base64.b64encode(array.tobytes()).decode()]


def _unpack(node: Any, depth: int, allowance: Iterator[int]) -> Any:
    _spend(depth, allowance)

    def each(items: list[Any]) -> list[Any]:
        return [_unpack(item, depth + 1, allowance) for item in items]

    match node:
        case None | bool() | int() | float():
            return node
        case str():
            return node.encode(errors="replace").decode()  # no lone surrogates
        case ["list", list(items)]:
            return each(items)
        case ["tuple", list(items)]:
            return tuple(each(items))
        case ["dict", list(keys), list(values)] if len(keys) <= MAX_KEYS:
            return dict(zip(each(keys), each(values), strict=True))
        case ["set" | "frozenset" as kind, list(items)] if len(items) <= MAX_KEYS:
            return (set if kind == "set" else frozenset)(each(items))
        case ["bytes", str(data)]:
            return base64.b64decode(data, validate=True)
        case ["complex", float(real), float(imaginary)]:
            return complex(real, imaginary)
        case ["fraction", int(numerator), int(denominator)]:
            return Fraction(numerator, denominator)
        case ["table", list(items)]:
            parts = each(items)
            _spend(depth, allowance, COLUMN_COST * _columns(parts))
            return tables.put_together(parts)
        case ["opaque", str(kind)] if kind.isidentifier():
            return Opaque(kind[:40])
        case ["array", list(shape), str(dtype), str(data)] if dtype in DTYPES and _fits(shape):
            array = np.frombuffer(base64.b64decode(data, validate=True), dtype).reshape(shape)
            return (array.view(np.uint8) if array.dtype == bool else array).astype(dtype)
        case ["objects", list(shape), list(items)] if _fits(shape):
            return np.fromiter(each(items), object, len(items)).reshape(shape)
    raise CodecError("not plain data")


def _columns(parts: Any) -> int:
    """How many arrays a table's parts hold, counting its labels."""
    return (
        sum(map(_columns, parts))
        if isinstance(parts, list | tuple)
        else int(isinstance(parts, np.ndarray))
    )


def _fits(shape: list[Any]) -> bool:
    # An empty array can claim any other length, and looping over it would never end.
    return (
        len(shape) <= MAX_DIMENSIONS
        and all(type(length) is int and length >= 0 for length in shape)
        and math.prod(max(length, 1) for length in shape) <= (MAX_BYTES if all(shape) else 10_000)
    )

"""Carry values out of a student's kernel, with their types.

Decoding trusts nothing and runs nothing. Whatever is not plain data goes as a reference, which
each end makes and reads in its own way.
"""

import base64
import contextlib
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from courseware.sandbox import table_parts
from courseware.sandbox.plain_types import BY_TAG, BY_TYPE, require_few_clashes

MAX_BYTES = 32 * 2**20
MAX_ITEMS = 500_000
MAX_DEPTH = 20
MAX_DIMENSIONS = 16
COLUMN_COST = 50  # in items: pandas takes that much longer to make one
ARRAY_KINDS = "biufcmMSU"  # NumPy's letters for the types that are only bytes


class CodecError(ValueError):
    """The value is too large or too deep, or the message is malformed."""


class Opaque:
    """Stands for a value that is not plain data. It equals nothing, and is not even true."""

    def __init__(self, reference: Any = None) -> None:
        self.reference = reference

    def __bool__(self) -> bool:
        return False


def encode(value: Any, refer: Callable[[Any], Any] = lambda value: None) -> bytes:
    message = json.dumps(_Packer(refer).pack(value, 0)).encode()
    if len(message) > MAX_BYTES:
        raise CodecError("the value is too large")
    return message


def decode(message: bytes, resolve: Callable[[Any], Any] = Opaque) -> Any:
    # Counting first keeps the parser from building millions of tiny objects.
    if len(message) > MAX_BYTES or message.count(b",") + message.count(b"[") > 8 * MAX_ITEMS:
        raise CodecError("the value is too large")
    try:
        return _Unpacker(resolve).unpack(json.loads(message), 0)
    except Exception as error:  # pandas has many ways to refuse a table
        raise CodecError(f"malformed value: {str(error)[:80]}") from None


class _Allowance:
    def __init__(self) -> None:
        self._items = MAX_ITEMS

    def spend(self, depth: int, items: int = 1) -> None:
        self._items -= items
        if depth > MAX_DEPTH or self._items < 0:
            raise CodecError("the value is too large or too deeply nested")


class _Packer(_Allowance):
    def __init__(self, refer: Callable[[Any], Any]) -> None:
        super().__init__()
        self._refer = refer

    def pack(self, value: Any, depth: int) -> Any:
        """A value as JSON's data. Only exact types are plain, since a subclass may do anything."""
        self.spend(depth)
        kind = type(value)

        def each(items: Any) -> list[Any]:
            return [self.pack(item, depth + 1) for item in items]

        if kind is int and value.bit_length() > 64:  # Python will not read long decimals
            return ["int", hex(value)]
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in (list, tuple, set, frozenset):
            return [kind.__name__, each(value)]
        if kind is dict:
            return ["dict", each(value), each(value.values())]
        if kind is bytes:
            return ["bytes", base64.b64encode(value).decode()]
        if kind is np.ndarray or issubclass(kind, np.generic) and kind.__module__ == "numpy":
            if value.nbytes > MAX_BYTES:
                raise CodecError("the value is too large")
            if value.dtype == object:
                return ["objects", value.shape, each(value.flat)]
            if value.dtype.kind in ARRAY_KINDS:
                array = np.array(value)
                data = base64.b64encode(array.tobytes()).decode()
                tag = "array" if kind is np.ndarray else "scalar"
                return [tag, array.shape, array.dtype.str, data]
        elif kind in table_parts.KINDS:
            with contextlib.suppress(OverflowError):
                parts = table_parts.take_apart(value)
                self.spend(depth, COLUMN_COST * _columns(parts))
                return ["table", each(parts)]
        elif plain := BY_TYPE.get(kind) or BY_TYPE.get(kind.__base__):
            if plain.takes(value):
                return [plain.tag, each(plain.parts(value))]
        return ["reference", self._refer(value)]


class _Unpacker(_Allowance):
    def __init__(self, resolve: Callable[[Any], Any]) -> None:
        super().__init__()
        self._resolve = resolve

    def unpack(self, node: Any, depth: int) -> Any:
        self.spend(depth)

        def each(items: list[Any]) -> list[Any]:
            return [self.unpack(item, depth + 1) for item in items]

        match node:
            case None | bool() | int() | float():
                return node
            case str():
                return node.encode(errors="replace").decode()  # no lone surrogates
            case ["list", list(items)]:
                return each(items)
            case ["tuple", list(items)]:
                return tuple(each(items))
            case ["dict", list(keys), list(values)]:
                return dict(zip(require_few_clashes(each(keys)), each(values), strict=True))
            case ["set" | "frozenset" as kind, list(items)]:
                return (set if kind == "set" else frozenset)(require_few_clashes(each(items)))
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["bytes", str(data)]:
                return base64.b64decode(data, validate=True)
            case ["array" | "scalar" as kind, list(shape), str(dtype), str(data)] if _fits(shape):
                array = _array(shape, np.dtype(dtype), data)
                return array if kind == "array" else array[()]
            case ["objects", list(shape), list(items)] if _fits(shape):
                return np.fromiter(each(items), object, len(items)).reshape(shape)
            case ["table", list(items)]:
                parts = each(items)
                self.spend(depth, COLUMN_COST * _columns(parts))
                return table_parts.put_together(parts)
            case ["reference", reference]:
                return self._resolve(reference)
            case [str(tag), list(items)] if tag in BY_TAG:
                return BY_TAG[tag].make(*each(items))
        raise CodecError("not plain data")


def _array(shape: list[int], dtype: np.dtype[Any], data: str) -> np.ndarray:
    if dtype.kind not in ARRAY_KINDS:
        raise CodecError("not plain data")
    array = np.frombuffer(base64.b64decode(data, validate=True), dtype).reshape(shape)
    if dtype.kind == "U" and (array.reshape(-1).view(np.uint32) > 0x10FFFF).any():
        raise CodecError("not text")
    return (array.view(np.uint8) if dtype.kind == "b" else array).astype(dtype)


def _columns(parts: Any) -> int:
    """How many arrays a table's parts hold, counting its labels."""
    if isinstance(parts, list | tuple):
        return sum(map(_columns, parts))
    return int(isinstance(parts, np.ndarray))


def _fits(shape: list[Any]) -> bool:
    # An empty array can claim any other length, and looping over it would never end.
    return (
        len(shape) <= MAX_DIMENSIONS
        and all(type(length) is int and length >= 0 for length in shape)
        and math.prod(max(length, 1) for length in shape) <= (MAX_BYTES if all(shape) else 10_000)
    )

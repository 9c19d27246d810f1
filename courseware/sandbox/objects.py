"""Inside the kernel: the objects that tests hold handles to, and what may be done with them."""

import contextlib
import copy
import operator
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from courseware.sandbox import codec
from courseware.sandbox.ancestry import ancestry

# Each gives a value for the test to judge. Comparison and truth would let the object judge itself.
SPECIAL_METHODS: dict[str, Callable[..., Any]] = {
    "__call__": operator.call,
    "__getitem__": operator.getitem,
    "__setitem__": operator.setitem,
    "__len__": len,
    "__iter__": iter,
    "__next__": next,
    "__float__": float,
    "__int__": int,
    "__index__": operator.index,
    "__array__": np.asarray,
    "__repr__": repr,
    "__str__": str,
}
# How to take the plain value out of an instance of a subclass.
PLAIN_BASES: dict[type, Callable[[Any], Any]] = {
    **{kind: kind for kind in (int, float, list, tuple, dict, set, pd.DataFrame, pd.Series)},
    str: str.__str__,
    np.ndarray: np.asarray,
}

_held: list[Any] = []
_numbers: dict[int, int] = {}  # by id


def held(number: int) -> Any:
    return _held[number]


def named(name: str) -> Any:
    return vars(sys.modules["__main__"])[name]


def refer(value: Any) -> list[Any]:
    """Describe an object: its number, class's ancestry, special methods and own ancestry."""
    if id(value) not in _numbers:
        _numbers[id(value)] = len(_held)
        _held.append(value)
    members = {name for kind in type(value).__mro__[:-1] for name in vars(kind)}
    methods = sorted(members & {*SPECIAL_METHODS, "__eq__"})
    own = ancestry(value) if isinstance(value, type) else []
    return [_numbers[id(value)], ancestry(type(value)), methods, own]


def encoded(value: Any) -> bytes:
    """What is too large to be copied stays here too."""
    try:
        return codec.encode(value, refer)
    except codec.CodecError:
        return codec.encode(codec.Opaque(), lambda _: refer(value))


def _plain(value: Any) -> Any:
    return next(PLAIN_BASES[kind](value) for kind in type(value).__mro__ if kind in PLAIN_BASES)


OPERATIONS: dict[str, Any] = {"get": getattr, "set": setattr, "dir": dir, "copy": copy.deepcopy}
OPERATIONS |= SPECIAL_METHODS | {"plain": _plain}


def use(target: Any, operation: str, pickled: bytes) -> bytes:
    """Return the result on one line, and then the new state of each argument, or an empty line."""
    arguments, keywords = pickle.loads(pickled)
    given = [*arguments, *keywords.values()]
    before = list(map(_state, given))
    value = OPERATIONS[operation](target, *arguments, **keywords)
    changes = (b"" if now == was else now for was, now in zip(before, map(_state, given)))
    result = codec.encode(value, refer) if operation == "__array__" else encoded(value)
    return b"\n".join([result, *changes])


def _state(argument: Any) -> bytes:
    is_instance = type(argument).__module__ == "__main__" and id(argument) not in _numbers
    with contextlib.suppress(codec.CodecError, TypeError):
        return codec.encode(vars(argument) if is_instance else argument, refer)
    return b""

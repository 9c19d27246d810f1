"""Outside the kernel: handles to the objects that stay in it.

A handle has its object's attributes, calls, items and length, and its class's ancestry. It never
equals a plain value and has no truth of its own, so the test does all the judging.
"""

import io
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NoReturn

import cloudpickle
import numpy as np
import pandas as pd

from courseware.sandbox import codec, objects, table_parts
from courseware.sandbox.ancestry import ancestry, local_class, look_alike
from courseware.sandbox.student_errors import StudentError, error_class

PLAIN_BASES = {ancestry(kind)[0] for kind in objects.PLAIN_BASES}
MAX_STEPS = 20_000  # items taken from objects in one test, since some never end
_PLAIN = (int, float, str, list, dict, set, np.ndarray, pd.DataFrame, pd.Series, pd.Index)
# With these, an object could pose as plain data, and say that it `.equals` whatever it is given.
POSING = {name for kind in _PLAIN for name in dir(kind)}


class Copying(Enum):
    """How closely the values that a test gets keep to their types."""

    EXACT = auto()
    PLAIN = auto()  # an instance of a subclass, as of `list`, comes as its plain value
    BARE = auto()  # and a table comes as an array


class CannotCross(Exception):
    """A test asked of a handle what only the object itself could say."""


@dataclass(frozen=True)
class Reference:
    kernel: "Kernel"
    number: int
    ancestry: list[str]  # of its class
    has_own_equality: bool
    lineage: list[str]  # its own ancestry, if it is a class


class Handle:
    __slots__ = ("_reference",)

    def __getattribute__(self, name: str) -> Any:
        reference = _reference(self)
        if name == "__class__":  # which `isinstance` asks for
            return local_class(reference.ancestry[0]) or _library_base(reference) or type(self)
        if name.startswith("__array") or name == "__deepcopy__":
            return object.__getattribute__(self, name)
        return reference.kernel.attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        _use(self, "set", name, value)

    def __dir__(self) -> Any:
        return _use(self, "dir")

    def __deepcopy__(self, memo: object) -> Any:
        return self if callable(self) else _use(self, "copy")

    def __bool__(self) -> NoReturn:
        raise CannotCross(f"A {type(self).__name__} is neither true nor false outside the kernel.")

    def __hash__(self) -> int:
        return _reference(self).number

    def __eq__(self, other: object) -> bool:
        if _reference(self).lineage and _lineage(other):
            return _reference(self).lineage[0] == _lineage(other)[0]
        if self is not other and is_handle(other) and _reference(self).has_own_equality:
            raise CannotCross(
                f"Only the kernel could compare a {type(self).__name__} with another."
            )
        return self is other

    def __instancecheck__(self, instance: object) -> bool:
        names = _reference(instance).ancestry if is_handle(instance) else ancestry(type(instance))
        return _reference(self).lineage[0] in names

    def __subclasscheck__(self, kind: object) -> bool:
        return _reference(self).lineage[0] in _lineage(kind)


def is_handle(value: object) -> bool:
    return issubclass(type(value), Handle)


def _reference(handle: Any) -> Reference:
    reference: Reference = object.__getattribute__(handle, "_reference")
    return reference


def _lineage(kind: Any) -> list[str]:
    if is_handle(kind):
        return _reference(kind).lineage
    return ancestry(kind) if isinstance(kind, type) else []


def _library_base(reference: Reference) -> Any:
    return next(filter(None, map(local_class, reference.ancestry[:-1])), None)


def _use(handle: Handle, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
    return _reference(handle).kernel.use(handle, operation, arguments, keywords)


def _forwarding(method: str) -> Callable[..., Any]:
    def forwarded(handle: Handle, /, *arguments: Any, **keywords: Any) -> Any:
        if method == "__array__":  # NumPy converts the type itself
            return _use(handle, method)
        return _use(handle, method, *arguments, **keywords)

    return forwarded


class Kernel:
    """The kernel as one test sees it."""

    def __init__(
        self,
        ask: Callable[..., bytes],
        allowed: Collection[str] | None,
        given_classes: Collection[str],
        copying: Copying,
    ) -> None:
        """Reach it by `ask`.

        `allowed` has the names in POSING that may be used, or None for all.
        """
        self._ask, self._allowed, self._copying = ask, allowed, copying
        self._given_classes = given_classes
        self._handles: dict[int, Any] = {}
        self._steps = 0
        self.attributes: set[str] = set()  # those in POSING that it did look up
        self.gave_table = self.gave_subclass = False

    def read(self, names: list[str]) -> dict[str, Any]:
        """Those of these variables that exist."""
        lines = self._ask("read", names).split(b"\n") if names else []
        return {name: self._value(line) for name, line in zip(names, lines) if line}

    def attribute(self, handle: Handle, name: str) -> Any:
        if name in POSING:
            if self._allowed is not None and name not in self._allowed:
                raise AttributeError(f"a {type(handle).__name__} is not plain data with `{name}`")
            value = self.use(handle, "get", (name,), {})
            self.attributes.add(name)
            return value
        return self.use(handle, "get", (name,), {})

    def use(
        self, handle: Handle, operation: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        if operation in ("__next__", "__getitem__"):
            self._steps += 1
        if self._steps > MAX_STEPS:
            raise CannotCross(f"A {type(handle).__name__} gave over {MAX_STEPS:,} items.")
        given, pickled = [*arguments, *keywords.values()], io.BytesIO()
        _Pickler(pickled, self._given_classes).dump((arguments, keywords))
        try:
            number = _reference(handle).number
            reply = self._ask("use", number, operation, size_of(given), payload=pickled.getvalue())
        except StudentError as error:
            if operation == "__next__" and type(error).__name__ == "StopIteration":
                raise StopIteration from None
            raise
        result, *changes = reply.split(b"\n")
        for argument, change in zip(given, changes):
            if change and not is_handle(argument):
                _copy_state(self._decode(change), argument)
        return self._value(result)

    def _value(self, message: bytes) -> Any:
        value = self._decode(message)
        self.gave_table |= table_parts.holds_table(value)
        return table_parts.without_labels(value) if self._copying is Copying.BARE else value

    def _decode(self, message: bytes) -> Any:
        try:
            return codec.decode(message, self._handle)
        except codec.CodecError as error:
            raise CannotCross(f"It could not leave the kernel: {error}.") from None

    def _handle(self, reference: Any) -> Any:
        number, names, methods, lineage = reference
        if "builtins:BaseException" in lineage:  # only a real class will do after `except`
            return error_class(lineage)
        if names[0] == "builtins:module":  # whose functions would judge in the test's place
            return codec.Opaque()
        if number not in self._handles:
            special = objects.SPECIAL_METHODS.keys() & {*methods, "__repr__"}
            members = {method: _forwarding(method) for method in special} | {"__slots__": ()}
            handle = self._handles[number] = look_alike(names[0], Handle, members)()
            ours = Reference(self, int(number), _texts(names), "__eq__" in methods, _texts(lineage))
            object.__setattr__(handle, "_reference", ours)
        if names[0] not in PLAIN_BASES and not PLAIN_BASES.isdisjoint(names):
            self.gave_subclass = True
            if self._copying is not Copying.EXACT:
                return self.use(self._handles[number], "plain", (), {})
        return self._handles[number]


def _texts(items: list[Any]) -> list[str]:
    return [str(item) for item in items]


class _Pickler(cloudpickle.Pickler):
    """Pickles a handle as its object, and a class of the course's as the kernel's own."""

    def __init__(self, file: io.BytesIO, given_classes: Collection[str]) -> None:
        super().__init__(file)
        self._given_classes = given_classes

    def reducer_override(self, value: Any) -> Any:
        if is_handle(value):
            return objects.held, (_reference(value).number,)
        if isinstance(value, type) and value.__module__ == "__main__":
            if value.__qualname__ in self._given_classes:
                return objects.named, (value.__qualname__,)
        return super().reducer_override(value)


def _copy_state(state: Any, argument: Any) -> None:
    """Change an argument as the call changed its copy, so that the test can see it."""
    if type(argument).__module__ == "__main__" and type(state) is dict:
        vars(argument).clear()
        vars(argument).update(state)
    elif type(state) is not type(argument):
        return
    elif isinstance(argument, np.ndarray):
        if argument.dtype == state.dtype:
            argument[...] = np.resize(state, argument.shape)
        if argument.shape != state.shape and argument.size == state.size:
            argument.resize(state.shape, refcheck=False)
    elif isinstance(argument, list | deque | bytearray):
        argument.clear()
        argument.extend(state)
    elif isinstance(argument, dict | set):
        argument.clear()
        argument.update(state)
    elif table_parts.is_table(argument):
        argument.__init__(state)
    elif isinstance(argument, tuple):
        for item_state, item in zip(state, argument):
            _copy_state(item_state, item)


def size_of(value: Any) -> int:
    """Roughly how many numbers it holds, or how many steps it asks for."""
    if type(value) is np.ndarray and value.dtype != object:
        return int(value.size)
    if type(value) in (list, tuple, np.ndarray):
        return sum(map(size_of, value.flat if type(value) is np.ndarray else value))
    if type(value) is int:
        return min(abs(value), 200)
    return int(value.size) if table_parts.is_table(value) else 1

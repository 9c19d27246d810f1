"""Describe what a test relies on, so that the kernel's can be compared with the course's own."""

import builtins
import contextlib
import hashlib
from functools import reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any

from courseware.sandbox import codec

OBJECT = "<an object>"  # ends the digest of what holds one, whose state is not described


def describe(names: dict[str, Any], imports: list[str], dotted: list[str]) -> dict[str, str]:
    """A digest for each dotted name, such as `np.allclose`, once the test's imports have run."""
    names, found = vars(builtins) | names, dict.fromkeys(dotted, "")
    for statement in imports:
        with contextlib.suppress(Exception):
            exec(statement, names)
    for name in dotted:
        first, *attributes = name.split(".")
        with contextlib.suppress(Exception):
            essence = codec.encode(reduce(getattr, attributes, names[first]), _essence)
            found[name] = hashlib.sha256(essence).hexdigest()
            if OBJECT.encode() in essence:
                found[name] += OBJECT
    return found


def _essence(value: Any, is_member: bool = False) -> Any:
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):
        return _essence(value.__code__)
    if isinstance(value, CodeType):
        constants = [_essence(c) if isinstance(c, CodeType) else repr(c) for c in value.co_consts]
        return [value.co_name, value.co_code.hex(), value.co_names, constants]
    label = [type(value).__name__, str(getattr(value, "__name__", ""))]
    if isinstance(value, type) and not is_member:
        members = (item for kind in value.__mro__ for item in vars(kind).items())
        return [label, [[name, _essence(one, True)] for name, one in members if callable(one)]]
    return label if callable(value) else [OBJECT, *label]

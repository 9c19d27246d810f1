"""Show a test what a call did in the kernel: the error that it raised, and what it changed."""

import builtins
from enum import StrEnum
from typing import Any

import numpy as np

from courseware.sandbox import codec, tables

# Types that steer loops or need special arguments are mirrored in name only.
SPECIAL = (StopIteration, StopAsyncIteration, UnicodeError, ExceptionGroup, SyntaxError)


class Sign(StrEnum):
    """Something that code did in the kernel, which may cost it marks unjustly."""

    DROPPED_ARGUMENT = "dropped argument"  # it gave a stand-in one that the model does not take
    CHAINED_ASSIGNMENT = "chained assignment"  # which pandas 3 ignores


class StudentError(Exception):
    """Raised in a test for an error in the kernel. Its subclasses mirror the built-in types."""

    student_line = ""
    stop: BaseException | None = None  # if the examiner stopped the code, and wrote the message

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would quote the message a second time


def mirror(kind: str, message: str) -> StudentError:
    builtin = getattr(builtins, kind, None)
    if not (isinstance(builtin, type) and issubclass(builtin, BaseException)):
        kind, builtin = "RuntimeError", RuntimeError
    ordinary = issubclass(builtin, Exception) and not issubclass(builtin, SPECIAL)
    error: StudentError = type(kind, (StudentError, builtin)[: 1 + ordinary], {})(message)
    return error


def copy_state(state: Any, argument: Any) -> None:
    """Change an argument as the call changed its copy, so that the test can see it."""
    if isinstance(argument, np.ndarray) and isinstance(state, np.ndarray):
        if argument.dtype == object and argument.shape == state.shape:
            argument[...] = state
        elif argument.dtype == state.dtype and argument.tobytes() != state.tobytes():
            argument[...] = np.resize(state, argument.shape)
        if argument.shape != state.shape and argument.size == state.size:
            argument.resize(state.shape, refcheck=False)
    elif isinstance(argument, list) and isinstance(state, list):
        argument[:] = state
    elif isinstance(argument, dict) and isinstance(state, dict):
        argument.clear()
        argument.update(state)
    elif isinstance(argument, set) and isinstance(state, set):
        argument.clear()
        argument.update(state)
    elif tables.is_table(argument) and type(state) is type(argument):
        if codec.was_changed(argument, state):
            argument.__init__(state)
    elif isinstance(argument, tuple) and isinstance(state, tuple):
        for item_state, item in zip(state, argument):
            copy_state(item_state, item)

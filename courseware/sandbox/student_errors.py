"""An error of a student's code: as the kernel describes it, and as it is raised again outside."""

import builtins
import contextlib
import traceback
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from courseware.sandbox.ancestry import ancestry, local_class, look_alike

# Types that steer loops or need special arguments are raised again in name only.
SPECIAL = (StopIteration, StopAsyncIteration, UnicodeError, ExceptionGroup, SyntaxError)
# Whose errors a test can catch as their own type. Some, such as unittest's, would skip the test.
LIBRARIES = "__main__ builtins decimal json numpy pandas re scipy sklearn statistics".split()


class Sign(StrEnum):
    """Something that code did in the kernel, which may cost it marks unjustly."""

    DROPPED_ARGUMENT = "dropped argument"  # it gave a stand-in one that the model does not take
    CHAINED_ASSIGNMENT = "chained assignment"  # which pandas 3 ignores


class Described(NamedTuple):
    kind: str  # the nearest built-in type
    message: str
    file: str = ""  # with `line`, the innermost place in a cell
    line: int = 0
    ancestry: Sequence[str] = ()


class StudentError(Exception):
    """Raised in a test for an error in the kernel. Subclasses are named after built-in types."""

    student_line = ""
    stop: BaseException | None = None  # if the examiner stopped the code, and wrote the message

    def __init__(self, message: str) -> None:
        self.args = (message,)  # a library's own class may want other arguments

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would quote the message a second time


def describe(error: BaseException) -> Described:
    kind = next(c.__name__ for c in type(error).__mro__ if getattr(builtins, c.__name__, 0) is c)
    places = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    in_cells = [(file, line) for file, line in places if file.startswith("<cell")]
    file, line = in_cells[-1] if in_cells else ("", 0)
    message = ""
    with contextlib.suppress(Exception):
        message = str(error.msg if isinstance(error, SyntaxError) else error)
    if isinstance(error, StudentError):
        kind = type(error).__name__
    return Described(kind, message[:1000], file, line or 0, ancestry(type(error)))


def raised_again(described: Described) -> StudentError:
    kind, builtin = described.kind, getattr(builtins, described.kind, None)
    if not (isinstance(builtin, type) and issubclass(builtin, BaseException)):
        kind, builtin = "RuntimeError", RuntimeError
    made: Any = type(kind, (StudentError,), {})
    for base in (builtin, error_class(described.ancestry)):
        if (
            issubclass(base, Exception)
            and issubclass(base, builtin)
            and not issubclass(base, SPECIAL)
        ):
            with contextlib.suppress(TypeError):  # the two cannot be joined
                made = type(kind, (StudentError, base), {})
    error: StudentError = made(described.message[:1000])
    return error


def error_class(names: Sequence[str]) -> type[BaseException]:
    """The class that stands outside the kernel for the one of this ancestry, for `except`."""
    if not names:
        return Exception
    if names[0].partition(":")[0].partition(".")[0] in LIBRARIES:
        if (found := local_class(names[0])) and issubclass(found, BaseException):
            return found
    base: Any = error_class(names[1:])
    return _stand_in(names[0], base)


@cache
def _stand_in(name: str, base: Any) -> type[BaseException]:
    return look_alike(name, base, {})

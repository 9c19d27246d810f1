"""Run one test cell, outside the kernel or inside it, and note how it ends."""

import ast
import contextlib
import linecache
import re
import traceback
from dataclasses import dataclass, field, fields
from functools import cache
from types import CodeType
from typing import Any, NamedTuple, Self

from courseware.errors import describe_fault
from courseware.model.statements import AWAITING
from courseware.sandbox import budgets, parallel, student_errors
from courseware.sandbox.assertions import Assertions, is_assertion
from courseware.sandbox.handles import CannotCross
from courseware.sandbox.streams import Streams
from courseware.sandbox.student_errors import StudentError

KEPT = 10_000  # characters of a value, or of what was printed
OF_A_CHECK = ("diagnosis", "cause", "detail", "guarded", "has_call")  # see `checks.CheckFailed`
TEST_FILE = re.compile(r"<test (.*)>")
ASSERTIONS = Assertions()


class Snippet(NamedTuple):
    """Some of a cell, with blank lines in place of what stands above it."""

    text: str
    test: str = ""  # the name of its cell, unless that is given code
    only_assigns: bool = False  # it gives names new values, and changes nothing else


@dataclass
class Ending:
    """The facts of one run of a test."""

    value: str = ""  # of its last expression, as Jupyter shows it
    printed: str = ""
    stderr: str = ""
    error: str = ""  # the nearest built-in type
    message: str = ""
    is_students: bool = False  # the error arose in their code
    student_line: str = ""
    lines: list[tuple[str, int]] = field(default_factory=list)  # in tests, outermost first
    values: list[str] = field(default_factory=list)  # in the assertion that failed
    check: dict[str, Any] = field(default_factory=dict)  # if `checks` found the failure
    fault: str = ""  # the log, if `checks` itself failed
    stopped: str = ""  # why, if it passed a limit or crashed
    is_out_of_time: bool = False
    stopped_in_a_call: bool = False
    called: str = ""  # the line that shows that call
    gave_table: bool = False
    gave_subclass: bool = False  # of a plain type
    attributes: list[str] = field(default_factory=list)  # see `handles.POSING`

    @classmethod
    def parsed(cls, facts: Any) -> Self:
        """Read an ending from another process, which may have been subverted."""
        sound = cls()
        with contextlib.suppress(TypeError, ValueError, AttributeError):
            ending = cls(**facts)
            if all(type(facts.get(f.name)) is type(vars(sound)[f.name]) for f in fields(cls)):
                ending.lines = [(str(test), int(line)) for test, line in ending.lines]
                ending.values = list(map(str, ending.values))
                return ending
        return cls(stopped="It left Python unable to run tests.")


def run_test(code: Snippet, names: dict[str, Any], streams: Streams) -> Ending:
    streams.out.take()
    streams.err.take()
    try:
        value = execute(code, names)
        ending = Ending(value="" if value is None else _shown(value))
    except BaseException as error:
        ending = _failure(error)
        ending.values = [] if ending.check else ASSERTIONS.values(error)
    ending.printed, ending.stderr = streams.out.getvalue()[:KEPT], streams.err.take()[:KEPT]
    return ending


def execute(code: Snippet, names: dict[str, Any]) -> Any:
    """Return the value of its last expression."""
    body, last = _compiled(code)
    parallel.evaluate(body, names)
    return parallel.evaluate(last, names) if last else None


@cache
def _compiled(code: Snippet) -> tuple[CodeType, CodeType | None]:
    filename = f"<test {code.test}>" if code.test else "<given>"
    tree, last = ast.parse(code.text, filename), None
    final = tree.body[-1] if tree.body else None
    is_silenced = re.search(r";\s*(#.*\s*)*\Z", code.text)
    if isinstance(final, ast.Expr) and not is_silenced and not is_assertion(final):
        last = compile(ast.Expression(final.value), filename, "eval", AWAITING)
        tree.body.pop()
    if code.test and "assert" in code.text:
        tree = ast.fix_missing_locations(ASSERTIONS.visit(tree))
    return compile(tree, filename, "exec", AWAITING), last


def _shown(value: Any) -> str:
    with contextlib.suppress(Exception):
        return repr(value)[:KEPT]
    return ""


def _failure(error: BaseException) -> Ending:
    echo = error.__context__  # `checks` may take an answer's NameError for the test's own
    if isinstance(echo, StudentError) and isinstance(echo, NameError) and _lines(echo):
        error = echo if hasattr(error, "diagnosis") else error
    described = student_errors.describe(error)
    ending = Ending(error=described.kind, message=described.message.strip(), lines=_lines(error))
    ending.called = str(vars(error).get("called", ""))
    if isinstance(error, StudentError):
        ending.is_students, ending.student_line = True, error.student_line
    elif "diagnosis" in vars(error) and type(error).__module__.startswith("checks."):
        ending.check = {name: getattr(error, name) for name in OF_A_CHECK}
        ending.check |= {"message": str(error), "kind": vars(error)["kind"].value}
    elif described.file:
        ending.is_students = True
        ending.student_line = linecache.getline(described.file, described.line).strip()[:200]
    elif _arose_in_checks(error) and isinstance(error, Exception):
        ending.fault = "" if isinstance(error, MemoryError | CannotCross) else describe_fault(error)
    ending.is_out_of_time = isinstance(error, budgets.Spent)
    return ending


def _lines(error: BaseException) -> list[tuple[str, int]]:
    places = traceback.walk_tb(error.__traceback__)
    named = ((TEST_FILE.fullmatch(frame.f_code.co_filename), line) for frame, line in places)
    return [(test[1], line or 0) for test, line in named if test][-50:]


def _arose_in_checks(error: BaseException) -> bool:
    """Whether an error arose in our `checks`, which should cope with any value."""
    is_ours = False
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if TEST_FILE.fullmatch(frame.f_code.co_filename):
            is_ours = False
        is_ours |= str(frame.f_globals.get("__package__")).partition(".")[0] == "checks"
    return is_ours

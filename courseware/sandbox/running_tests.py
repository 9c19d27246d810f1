"""Run one test cell in the examiner's own process, within limits, and see how it ends."""

import ast
import contextlib
import io
import re
import resource
import signal
import traceback
import warnings
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import Any

import psutil

from courseware.errors import MachineFault, Unmarkable, is_the_machines
from courseware.examining import verdicts
from courseware.examining.verdicts import Error, Place, Verdict
from courseware.model.coursework import Cell
from courseware.model.record import Kind
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.watchdog import OutOfTime, Stopped
from courseware.settings import Limits

ROOM_FOR_REPLIES = 256  # MB, beside what a test may use


def run_test(cell: Cell, names: dict[str, Any], limits: Limits) -> Verdict:
    body, last = _compiled(cell)
    try:
        # What is printed may be the student's, from a hidden case, so it is not kept.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            with _processor_limit(limits.cell_seconds), _memory_limit(limits.memory_mb):
                exec(body, names)
                value: Any = eval(last, names) if last else None
    except (MachineFault, Unmarkable):
        raise
    except Exception as error:
        if is_the_machines(error):
            raise MachineFault(f"{cell.name} could not run: {error!r}") from None
        return _failure(cell, error)
    if type(value) in (int, float) and not value >= cell.points:
        return verdicts.PartCredit(value if value > 0 else 0)
    return verdicts.Passed()


def halted(cell: Cell, stop: Stopped) -> Verdict:
    called = getattr(stop, "called", "")
    return verdicts.Halted(str(stop), isinstance(stop, OutOfTime), called, place=_place(cell, stop))


@contextlib.contextmanager
def _processor_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise OutOfTime(f"The test was stopped after {seconds:g} seconds on what your code gave.")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextlib.contextmanager
def _memory_limit(megabytes: int) -> Iterator[None]:
    """A wrong shape can make a test ask for all the machine's memory."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    wanted = psutil.Process().memory_info().vms + (megabytes + ROOM_FOR_REPLIES) * 2**20
    is_held_lower = soft != resource.RLIM_INFINITY and soft < wanted
    with contextlib.suppress(ValueError):  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_AS, (soft if is_held_lower else wanted, hard))
    try:
        yield
    except MemoryError as error:
        if is_held_lower and not isinstance(error, StudentError):
            raise MachineFault("`ulimit -v` is below the course's limit here. Raise it.") from None
        raise
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


@cache
def _compiled(cell: Cell) -> tuple[CodeType, CodeType | None]:
    tree, filename, last = ast.parse(cell.source), f"<{cell.name}>", None
    final = tree.body[-1] if tree.body else None
    if isinstance(final, ast.Expr) and not re.search(r";\s*(#.*\s*)*\Z", cell.source):
        last = compile(ast.Expression(final.value), filename, "eval")
        tree.body.pop()
    return compile(tree, filename, "exec"), last


def _failure(cell: Cell, error: BaseException) -> Verdict:
    echo = error.__context__  # `checks` may take an answer's NameError for the test's own
    if hasattr(error, "diagnosis") and isinstance(echo, StudentError):
        error = echo if isinstance(echo, NameError) and _lines_reached(cell, echo) else error
    place, said = _place(cell, error), str(error).strip()[:1000]
    if getattr(error, "diagnosis", ""):
        return _checked(error, place)
    if isinstance(error, StudentError):
        return verdicts.Raised(Error.of(error), place=place)
    if isinstance(error, AssertionError):
        return verdicts.WrongValue(said, place=place)
    if _arose_in_checks(cell, error) and not isinstance(error, MemoryError):
        return verdicts.Faulted(place=place, failure=error)
    return verdicts.CrashedTest(said, isinstance(error, MemoryError), place=place)


def _checked(error: Any, place: Place | None) -> Verdict:
    return verdicts.Checked(
        {kind.value: kind for kind in Kind}.get(error.kind.value, Kind.WRONG_VALUE),
        str(error),
        error.diagnosis,
        error.cause,
        error.detail,
        error.guarded,
        error.has_call,
        place=place,
        failure=error,
    )


def _lines_reached(cell: Cell, error: BaseException) -> list[int]:
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == f"<{cell.name}>"]


def _place(cell: Cell, error: BaseException) -> Place | None:
    if not (number := max(_lines_reached(cell, error), default=0)):
        return None
    lines, released = cell.source.split("\n"), cell.released.split("\n")
    shared = next((n for n, pair in enumerate(zip(lines, released)) if len(set(pair)) > 1), None)
    return Place(lines[number - 1].strip(), number > (len(released) if shared is None else shared))


def _arose_in_checks(cell: Cell, error: BaseException) -> bool:
    """Our `checks` should cope with any value, so an error below the test's lines is ours."""
    is_ours = False
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == f"<{cell.name}>":
            is_ours = False
        is_ours |= frame.f_globals.get("__package__") == "checks"
    return is_ours

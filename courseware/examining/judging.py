"""Turn the facts of one run of a test into a verdict."""

import ast
import re
from contextlib import suppress
from textwrap import dedent

from courseware.examining import verdicts
from courseware.examining.reach import visible_lines
from courseware.examining.verdicts import Error, Place, Verdict
from courseware.model.coursework import Cell, Coursework
from courseware.model.record import Kind
from courseware.model.statements import UNPARSABLE, as_python
from courseware.sandbox.running_tests import Ending
from courseware.sandbox.student_errors import Described, raised_again

MOST_LINES = 12  # of one statement
NUMPY_NUMBER = re.compile(r"np\.(?:float|int)\d+\((.*)\)")


def verdict_of(
    ending: Ending, test: Cell, coursework: Coursework, is_secret: bool, reads_withheld: bool
) -> Verdict:
    """The verdict on one run. With `is_secret`, a visible line may have met hidden values."""
    place = _place(ending, test, coursework, is_secret)
    name = type(
        raised_again(Described(ending.error, ""))
    ).__name__  # and so no text of the kernel's
    if ending.stopped:
        called = "" if reads_withheld else ending.called
        timing = ending.is_out_of_time, ending.stopped_in_a_call
        return verdicts.Halted(ending.stopped, *timing, called, place=place)
    if ending.check:
        return _checked(ending, place, is_secret or reads_withheld and place.is_hidden)
    if ending.fault:
        return verdicts.Faulted(ending.fault, place=place)
    if ending.is_students:
        return verdicts.Raised(Error(name, ending.message, ending.student_line), place=place)
    if ending.error == "AssertionError" or ending.error and place.is_a_raise:
        return verdicts.WrongValue(
            f"{name}: {ending.message}" if ending.message else "", place=place
        )
    if ending.error:
        return verdicts.CrashedTest(f"{name}: {ending.message}", name == "MemoryError", place=place)
    if ending.stderr and not (
        coursework.harmless and re.search(coursework.harmless, ending.stderr)
    ):
        return verdicts.Complained(place=place)
    return _credit(ending.value, test, coursework.is_conventional, place)


def _credit(value: str, test: Cell, is_conventional: bool, place: Place) -> Verdict:
    """The verdict for a test's last value. As in nbgrader, a plain number is its marks."""
    try:
        number = float(NUMPY_NUMBER.sub(r"\1", value) if is_conventional else value)
    except ValueError:
        return verdicts.Passed()
    if 0 <= number < test.points:
        return verdicts.PartCredit(number, place=place)
    if is_conventional:
        return verdicts.Passed() if number >= test.points else verdicts.PartCredit(0, place=place)
    return verdicts.TooMuchCredit(number) if number > test.points else verdicts.Passed()


def _checked(ending: Ending, place: Place, is_secret: bool) -> Verdict:
    said = {key: str(ending.check.get(key, "")) for key in ("diagnosis", "cause", "detail")}
    message, guarded = str(ending.check.get("message")), str(ending.check.get("guarded"))
    if is_secret:
        message = guarded = f"{message.splitlines()[0]}\n  {said['diagnosis']}"
    return verdicts.Checked(
        {kind.value: kind for kind in Kind}.get(str(ending.check.get("kind")), Kind.WRONG_VALUE),
        message,
        guarded=guarded,
        has_call=bool(ending.check.get("has_call")) and not is_secret,
        place=place,
        **said,
    )


def _place(ending: Ending, test: Cell, coursework: Coursework, is_secret: bool) -> Place:
    tests = {cell.name: cell for cell in coursework.cells} | {test.name: test}
    reached = [(tests[name], line) for name, line in ending.lines if name in tests]
    is_hidden = any(_is_hidden(cell, line) for cell, line in reached)
    lines = list(
        dict.fromkeys(_statement_at(cell, line) for cell, line in reached[:1] + reached[-1:])
    )
    return Place(
        tuple(line for line in lines[:-1] if not line.startswith("raise")) + tuple(lines[-1:]),
        is_hidden if reached else test.source != test.released,
        is_secret,
        tuple(ending.values),
        ending.printed.strip("\n"),
    )


def _is_hidden(test: Cell, line: int) -> bool:
    """Whether a line is hidden, or is in a loop where it can meet what a hidden part left."""
    if test.source == test.released:
        return False
    around = (node for node in _parsed(test).body if node.lineno <= line <= (node.end_lineno or 0))
    ends = [node.end_lineno or 0 for node in around if not isinstance(node, ast.FunctionDef)]
    return max([line, *ends]) > visible_lines(test)


def _statement_at(test: Cell, line: int) -> str:
    """The whole of a statement that goes on over several lines."""
    start, end = line, line
    for node in ast.walk(_parsed(test)):
        if isinstance(node, ast.Assert | ast.Expr | ast.Assign | ast.Raise):
            if node.lineno <= line <= (node.end_lineno or 0):
                start, end = node.lineno, node.end_lineno or line
    return dedent("\n".join(as_python(test.source).split("\n")[start - 1 : end][:MOST_LINES]))


def _parsed(test: Cell) -> ast.Module:
    with suppress(*UNPARSABLE):
        return ast.parse(as_python(test.source))
    return ast.Module([], [])

"""Score an ordinary test cell by nbgrader's rules, and say why without giving the test away."""

import ast
import re
from itertools import takewhile

from IPython.core.inputtransformer2 import TransformerManager

from courseware.examining.ordinary.running import Ran
from courseware.model.coursework import Cell, Exercise, Role
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import Judgement
from courseware.model.statements import UNPARSABLE


def judge(
    test: Cell, exercise: Exercise, runs: dict[Piece, Ran], harmless: str
) -> tuple[float | None, Judgement]:
    """A score of None is left to a person."""
    ran = next(ran for piece, ran in runs.items() if piece.cell is test)
    score: float | None = 0
    shown: list[str] = []
    if ran.stopped:
        diagnosis = ran.stopped
    elif ran.stderr and not ran.error and not (harmless and re.search(harmless, ran.stderr)):
        diagnosis = "The test or your code wrote to stderr, which counts as a failure."
        shown = [ran.stderr.strip()[:1000]] if test.master == test.released else []
    elif ran.error and ran.value is None:
        diagnosis, shown = _explain(test, exercise, ran, runs)
    elif (score := _credit(ran.value, test.points)) == test.points:
        return score, {"passed": True, "message": "✓ The test passes.", "diagnosis": ""}
    elif score is None:
        diagnosis = "The test gave more than it is worth, so a person sets this mark."
    else:
        diagnosis = f"The test gave {'part' if score else 'none'} of its marks."
    title = f"✗ {exercise.title}, {exercise.criterion(test)}"
    lines = "\n".join([*shown, diagnosis]).split("\n")
    trace = [
        f"{p.cell.name if p.cell else 'An added cell'}, line {n}: {line_of(p.source, n)}"
        for p, n in ran.places
    ]
    cause = ran.error and f"{ran.error}: {ran.message}"
    value = ran.value and f"Last value: {ran.value[:200]}"
    detail = "\n".join(filter(None, [*trace, cause, ran.stopped, ran.stderr, value]))
    message = "\n  ".join([title, *lines])
    return score, {"passed": False, "message": message, "diagnosis": diagnosis, "detail": detail}


def _credit(value: str | None, points: float) -> float | None:
    try:
        number = float(value or "")
    except ValueError:
        return points
    return None if number > points else number if number >= 0 else points


def _explain(
    test: Cell, exercise: Exercise, ran: Ran, runs: dict[Piece, Ran]
) -> tuple[str, list[str]]:
    """Return a diagnosis that is free of values, and the details that a student may see."""
    answer = next(piece for piece in runs if piece.cell is exercise.answer)
    own = [(piece, line) for piece, line in ran.places if is_students(piece)]
    in_tests = [(p.cell, line) for p, line in ran.places if p.cell and p.cell.role is Role.TEST]
    is_visible = test.master == test.released or bool(in_tests)
    is_visible &= all(_is_visible(cell, line) for cell, line in in_tests)
    shown = [f"Test line: {line_of(c.master, n)}" for c, n in in_tests[:1] if is_visible]
    if is_visible and ran.message:
        shown.append(f"{ran.error}: {ran.message}")
    shown += [f"Your line: {line_of(piece.source, line)}" for piece, line in own[-1:]]
    if test.master != test.released and not is_visible:
        shown.insert(0, "It failed in or after its hidden part.")

    is_unwritten = ran.error == "NotImplementedError" and own
    if is_students(answer) and is_blank(answer) and (is_unwritten or ran.error == "NameError"):
        return "This is not answered yet.", []
    if is_unwritten and own[-1][0] is not answer:
        return "It uses another answer of yours, which raises NotImplementedError.", shown
    before = takewhile(lambda piece: piece.cell is not test, runs)
    broken = [p for p in before if is_students(p) and (runs[p].error or runs[p].stopped)]
    if answer in broken:
        cause = runs[answer].stopped or f"It raised {runs[answer].error}."
        return f"Your answer's cell did not run to its end. {cause}", shown
    if own:
        return f"Your code stopped with an error: {ran.error}.", shown
    if ran.error == "AssertionError":
        return "An assertion failed.", shown
    return f"The test stopped with an error: {ran.error}.", shown


def _is_visible(test: Cell, line: int) -> bool:
    """Whether the whole statement comes before anything hidden, whose values it might show."""
    if test.master == test.released:
        return True
    lines, released = (text.lstrip().split("\n") for text in (test.master, test.released))
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(lines, released))))
    try:
        body = ast.parse(TransformerManager().transform_cell(test.master)).body
    except UNPARSABLE:
        return False
    ends = [node.end_lineno or 0 for node in body if node.lineno <= line]
    return bool(ends) and ends[-1] <= shared and not lines[0].startswith("%%")


def is_students(piece: Piece) -> bool:
    return not piece.cell or piece.cell.role is Role.ANSWER


def line_of(source: str, number: int) -> str:
    lines = source.lstrip().split("\n")  # IPython does not count leading blank lines
    return lines[number - 1].strip()[:200] if 0 < number <= len(lines) else ""

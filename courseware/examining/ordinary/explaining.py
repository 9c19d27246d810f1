"""Say why an ordinary test failed, without giving its hidden part away."""

import ast
import re
from itertools import takewhile
from textwrap import dedent

from IPython.core.inputtransformer2 import TransformerManager

from courseware.examining import wording
from courseware.examining.ordinary.running import Ran
from courseware.examining.ordinary.scoring import complains
from courseware.model.coursework import Cell, Exercise, Role
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import Judgement, Kind
from courseware.model.statements import UNPARSABLE, binds, free_names, statements

MOST_LINES = 12  # of one statement


def explain(
    test: Piece,
    exercise: Exercise,
    runs: dict[Piece, Ran],
    scored: tuple[float | None, Kind],
    harmless: str,
) -> Judgement:
    assert test.cell
    ran, cell, (score, kind) = runs[test], test.cell, scored
    before = list(takewhile(lambda piece: piece is not test, runs))
    shown: list[str] = []
    if ran.stopped:
        diagnosis, shown = ran.stopped, _details(cell, ran, before) if ran.places else []
    elif complains(ran, harmless):
        diagnosis = "The test or your code wrote to stderr, which counts as a failure."
        shown = [ran.stderr.strip()[:1000]] if cell.master == cell.released else []
    elif ran.error and ran.value is None:
        diagnosis, kind = _diagnose(exercise, ran, runs, before, kind)
        shown = [] if kind is Kind.NOT_ANSWERED else _details(cell, ran, before)
    elif score is None:
        diagnosis = "The test gave more than it is worth, so a person sets this mark."
    else:
        diagnosis = f"The test gave {'part' if score else 'none'} of its marks."
    trace = [
        f"{p.cell.name if p.cell else 'An added cell'}, line {n}: {line_of(p.source, n)}"
        for p, n in ran.places
    ]
    cause = ran.error and f"{ran.error}: {ran.message}"
    value = ran.value and f"Last value: {ran.value[:200]}"
    detail = filter(None, [*trace, cause, *ran.values, ran.stopped, ran.stderr, value])
    title = f"✗ {exercise.title}, {exercise.criterion(cell)}"
    return {
        "passed": False,
        "message": "\n".join([title, *shown, diagnosis]).replace("\n", "\n  "),
        "diagnosis": diagnosis,
        "detail": "\n".join(detail),
        "kind": kind,
    }


def passed_when_saved(test: Piece, runs: dict[Piece, Ran]) -> str:
    """A note on a wholly visible test that failed, if its saved outputs say otherwise."""
    assert test.cell
    if not (test.ran_cleanly and runs[test].error and test.cell.master == test.cell.released):
        return ""
    missing = re.match(r"name '(\w+)' is not defined", runs[test].message)
    bound = set().union(*(binds(piece.source) for piece in runs if piece.cell_type == "code"))
    return wording.passed_when_saved(
        missing[1] if missing and missing[1] not in bound else "", False
    )


def _diagnose(
    exercise: Exercise, ran: Ran, runs: dict[Piece, Ran], before: list[Piece], kind: Kind
) -> tuple[str, Kind]:
    """The words are free of values, so that a report can count them."""
    answer = next(piece for piece in runs if piece.cell is exercise.answer)
    own = [piece for piece, _ in ran.places if is_students(piece)]
    is_unwritten = ran.error == "NotImplementedError" and own
    if is_students(answer) and is_blank(answer) and (is_unwritten or ran.error == "NameError"):
        return "This is not answered yet.", Kind.NOT_ANSWERED
    if is_unwritten and own[-1] is not answer:
        return "It uses another answer of yours, which raises NotImplementedError.", kind
    if answer in before and is_students(answer) and (runs[answer].error or runs[answer].stopped):
        cause = runs[answer].stopped or f"It raised {runs[answer].error}."
        return f"Your answer's cell did not run to its end. {cause}", Kind.RAISED
    if own:
        return f"Your code stopped with an error: {ran.error}.", Kind.RAISED
    if ran.error == "AssertionError":
        return "An assertion failed.", kind
    return f"The test stopped with an error: {ran.error}.", kind


def _details(test: Cell, ran: Ran, before: list[Piece]) -> list[str]:
    """The failing line with its message and values, if the student has been given that line."""
    own = [f"Your line: {line_of(p.source, line)}" for p, line in ran.places if is_students(p)]
    in_tests = [(p.cell, line) for p, line in ran.places if p.cell and p.cell.role is Role.TEST]
    is_visible = test.master == test.released or bool(in_tests)
    if not (is_visible and all(_is_visible(cell, line) for cell, line in in_tests)):
        return ["It failed in or after its hidden part."] * (test.master != test.released) + own[
            -1:
        ]
    places = dict.fromkeys(in_tests[:1] + in_tests[-1:])
    shown = [f"Test line: {_statement(cell.master, line)}" for cell, line in places]
    if free_names(statements(test.released)).isdisjoint(_set_in_secret(before)):
        shown += [f"    where {value}" for value in ran.values]
    if ran.message:
        shown.append(f"{ran.error}: {ran.message}")
    return shown + own[-1:]


def _set_in_secret(pieces: list[Piece]) -> set[str]:
    """The names that were last given a value by a hidden test."""
    names: set[str] = set()
    for piece in (piece for piece in pieces if piece.cell_type == "code"):
        names -= binds(piece.source)
        if piece.cell and piece.cell.role is Role.TEST:
            for statement in statements(piece.source):
                if statement.text.strip() not in piece.cell.released:
                    names |= statement.binds
    return names


def _is_visible(test: Cell, line: int) -> bool:
    """Whether the whole statement comes before anything hidden, whose values it might show."""
    if test.master == test.released:
        return True
    lines, released = (text.lstrip().split("\n") for text in (test.master, test.released))
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(lines, released))))
    ends = [node.end_lineno or 0 for node in _parsed(test.master).body if node.lineno <= line]
    return bool(ends) and ends[-1] <= shared and not lines[0].startswith("%%")


def _statement(source: str, line: int) -> str:
    """The whole of a statement that goes on over several lines."""
    for node in ast.walk(_parsed(source)):
        if isinstance(node, ast.Assert | ast.Expr | ast.Assign):
            end = node.end_lineno or 0
            if node.lineno <= line <= end and node.lineno < end:
                lines = source.lstrip().split("\n")[node.lineno - 1 : end][:MOST_LINES]
                return dedent("\n".join(lines)).replace("\n", "\n" + " " * len("Test line: "))
    return line_of(source, line)


def _parsed(source: str) -> ast.Module:
    try:
        return ast.parse(TransformerManager().transform_cell(source))
    except UNPARSABLE:
        return ast.Module([], [])


def is_students(piece: Piece) -> bool:
    return not piece.cell or piece.cell.role is Role.ANSWER


def line_of(source: str, number: int) -> str:
    lines = source.lstrip().split("\n")  # IPython does not count leading blank lines
    return lines[number - 1].strip()[:200] if 0 < number <= len(lines) else ""

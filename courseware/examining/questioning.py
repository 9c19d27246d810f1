"""Choose which of a student's own functions to ask about, and which kinds of question."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress

from courseware.errors import Unmarkable
from courseware.examining.experiments import observe, set_the_scene, visible_calls
from courseware.examining.question_kinds import Asker, functions_in
from courseware.model.coursework import Coursework, Exercise
from courseware.model.job import AskQuestions
from courseware.model.pieces import Piece
from courseware.model.questions import CodeQuestion
from courseware.model.statements import UNPARSABLE, statements
from courseware.sandbox.connection import Connection
from courseware.sandbox.session import Session

WANTED = 3
LONGEST_CELL = 10_000  # characters


def questions(
    coursework: Coursework, pieces: list[Piece], task: AskQuestions, connection: Connection
) -> list[CodeQuestion]:
    """Choose questions from the preferred exercises, and from others for what those lack."""
    exercises = [e for e in coursework.exercises if e.is_function and e.tests]
    sources = {e: _source(e.subject, pieces) for e in exercises if task.only in (None, e.id)}
    ranked = sorted(filter(sources.get, sources), key=lambda e: -_size(sources[e]))
    preferred = [e for e in ranked if e.id in task.preferred]
    session, found = Session(connection), list[CodeQuestion]()
    with suppress(Unmarkable):  # the time is up
        set_the_scene(coursework, pieces, {name for e in ranked for name in e.names}, session)
        for some in (preferred, [e for e in ranked if e not in preferred]):
            waiting = [_ask(e, sources[e], session, found) for e in some]
            while waiting and len(found) < WANTED:
                if question := next(rest := waiting.pop(0), None):
                    found.append(question)
                    waiting.append(rest)
    return found


def _source(name: str, pieces: list[Piece]) -> str:
    """The last cell that defines it or, if the rest of that is not Python, only the function."""
    for piece in (p for p in reversed(pieces) if p.cell_type == "code" and not p.is_given):
        for statement in reversed(statements(piece.source)):
            if name in statement.binds:
                for text in (piece.source, statement.text) if statement.parses else ():
                    with suppress(*UNPARSABLE):
                        if len(text) < LONGEST_CELL and ast.parse(text):
                            return text.replace("\r", "\n")
                return ""
    return ""


def _size(source: str) -> int:
    return sum(1 for function in functions_in(source) for _ in ast.walk(function))


def _ask(
    exercise: Exercise, source: str, session: Session, asked: list[CodeQuestion]
) -> Iterator[CodeQuestion]:
    """Yield questions, each of the kind asked least, on a line not yet asked about."""
    defined = {function.name for function in functions_in(source)}
    calls = [c for c in visible_calls(exercise, session) if c.name in defined]
    calls.sort(key=lambda call: (call.name != exercise.subject, not call.is_whole))
    for call in calls:
        usual = observe(source, call, session)
        if not usual or usual.error or usual.outline == "None":
            continue
        if observe(source, call, session, times=2) != usual:  # random, or it keeps a state
            return
        asker = Asker(exercise, source, call, usual, session)
        kinds: dict[str, Callable[[], CodeQuestion | None]]
        kinds = {"shape": asker.shape, "change": asker.change, "value": asker.value}
        while kinds:
            kind = min(kinds, key=lambda kind: sum(question["kind"] == kind for question in asked))
            asker.taken = {q["line"] for q in asked if q["exercise"] == exercise.id}
            if question := kinds.pop(kind)():
                yield question

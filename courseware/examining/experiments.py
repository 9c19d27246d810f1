"""Run a student's own function, as it is or changed, on the inputs of a visible test.

No model answer is ever loaded here, and no hidden case is used.
"""

from contextlib import suppress
from dataclasses import dataclass

from courseware.examining.steps import steps_of
from courseware.model.coursework import Coursework, Exercise
from courseware.model.pieces import Piece
from courseware.model.statements import Statement, as_python, statements
from courseware.sandbox import probing
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped


@dataclass(frozen=True)
class VisibleCall:
    name: str
    pickled: bytes  # its arguments, which only the kernel opens
    texts: list[str]  # of the arguments
    shapes: list[str]  # of those that have one
    is_whole: bool  # they give every value, and not only shapes


@dataclass(frozen=True)
class Observation:
    returned: str = ""  # its value, where that is short
    outline: str = ""  # its kind and shape
    error: str = ""
    noted: tuple[tuple[str, str], ...] = ()  # see `probing`

    @property
    def ending(self) -> tuple[str, str, str]:
        return self.returned, self.outline, self.error


def set_the_scene(
    coursework: Coursework, pieces: list[Piece], names: set[str], session: Session
) -> None:
    """Run every definition, and the other statements that these functions need."""
    code = [piece.source for step in steps_of(coursework, pieces) for piece in step.pieces]
    found = [statement for source in code for statement in statements(source)]
    needed, wanted = set[Statement](), set(names)
    while more := {s for s in found if s.binds & wanted or _alters(s, needed)} - needed:
        needed |= more
        wanted.update(*(statement.reads for statement in more))
    session.define(code)
    for source in code:
        if not needed.isdisjoint(statements(source)):
            session.run(source, skipping=set(found) - needed)


def _alters(statement: Statement, needed: set[Statement]) -> bool:
    """Whether it changes a needed variable in place, as `table[0] = 1` does."""
    return any(s.binds & statement.alters for s in needed if not s.only_declares)


def visible_calls(exercise: Exercise, session: Session) -> list[VisibleCall]:
    """The calls that its first test makes in the release, up to the first that fails."""
    test = as_python((exercise.main_test or exercise.tests[0]).released)
    with suppress(Stopped, TypeError), session.connection.copy():
        session.ask("assign", {"__quick__": True, "In": []})
        return [
            VisibleCall(**call)
            for call in session.ask("probing", "calls_made", [*exercise.names], test)
        ]
    return []


def observe(source: str, call: VisibleCall, session: Session, times: int = 1) -> Observation | None:
    """The last of so many calls, in a copy of the kernel. None if it had to be stopped."""
    with suppress(Stopped, TypeError, ValueError), session.connection.copy():
        session.ask("redefine", f"{source}\n{probing.IMPORT}")
        message = ("probing", "observe", call.name, call.pickled, times)
        reply = session.connection.request(message, session.call_seconds)
        if not reply.error:
            returned, outline, noted = reply.value
            return Observation(str(returned), str(outline), noted=tuple(noted))
        if reply.error.kind not in ("RuntimeError", "BaseException"):  # which may be our limits
            return Observation(error=f"{reply.error.kind}: {reply.error.message}".strip())
    return None

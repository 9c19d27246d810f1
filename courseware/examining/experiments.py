"""Run a student's own function, as it is or changed, on the inputs of a visible test.

No model answer is ever loaded here, and no hidden case is used.
"""

import ast
import io
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from inspect import iscode
from operator import attrgetter
from typing import Any

import numpy as np

from courseware.examining.steps import steps_of
from courseware.examining.tester import Tester
from courseware.model.coursework import Coursework, Exercise
from courseware.model.pieces import Piece
from courseware.model.statements import Statement, statements
from courseware.sandbox import probing
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.session import Proxy, Session
from courseware.sandbox.watchdog import Stopped

MOST_CALLS = 6


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    texts: list[str]  # of the arguments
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
    """As `table[0] = 1` does, for a variable that is needed."""
    variables = (name for s in needed if not s.only_declares for name in s.binds)
    return statement.text.strip().startswith(tuple(v + mark for v in variables for mark in ".["))


def visible_calls(exercise: Exercise, tester: Tester, session: Session) -> list[Call]:
    """The calls that its first test makes in the release, up to the first that fails."""
    test, calls = exercise.main_test or exercise.tests[0], list[Call]()

    class Recorder(Proxy):
        def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
            if len(calls) < MOST_CALLS:
                calls.append(_call(self.__name__, *deepcopy((arguments, keywords)), test.released))
            return super().__call__(*arguments, **keywords)

    with suppress(Stopped), session.connection.copy(), session.counting_work():
        names = session.read(exercise.names)
        names |= {n: Recorder(session, n) for n in names if isinstance(names[n], Proxy)}
        tester.run(replace(test, source=test.released), {**names, "In": []}, session)
    return calls


def _call(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], test: str) -> Call:
    values = [*arguments, *keywords.values()]
    texts = [probing.written(value, 17) or _lambda_text(value, test) for value in values]
    labels = [""] * len(arguments) + [f"{key}=" for key in keywords]
    shown = [label + (t or f"<{outline(v)}>") for label, t, v in zip(labels, texts, values)]
    return Call(name, arguments, keywords, shown, all(texts))


def _lambda_text(function: Any, test: str) -> str:
    """Find what `check.written` made it from."""
    essence = attrgetter("co_code", "co_consts", "co_names")
    for node in ast.walk(ast.parse(test)) if hasattr(function, "__code__") else ():
        if isinstance(node, ast.Constant) and (text := str(node.value)).startswith("lambda "):
            with suppress(SyntaxError):
                codes = filter(iscode, compile(text, "<string>", "eval").co_consts)
                if essence(function.__code__) in map(essence, codes):
                    return text
    return ""


def outline(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple):
        is_nested = len(value) <= 4 and not all(map(np.isscalar, value))
        parts = f" ({'; '.join(map(outline, value))})" * is_nested
        return f"a {type(value).__name__} of length {len(value)}{parts}"
    if isinstance(value, int | float):
        return "a number"
    return "a function" if callable(value) else "None" if value is None else "some other value"


def observe(source: str, call: Call, session: Session, times: int = 1) -> Observation | None:
    """The last of so many calls, in a copy of the kernel. None if it had to be stopped."""
    with suppress(Stopped), session.connection.copy(), session.counting_work():
        session.ask("redefine", f"{source}\n{probing.IMPORT}")
        try:
            with redirect_stdout(io.StringIO()):
                for _ in range(times):
                    value = session.call(call.name, *deepcopy((call.arguments, call.keywords)))
        except StudentError as error:
            kind = type(error).__name__  # a RuntimeError may be a limit of ours
            return None if kind == "RuntimeError" else Observation(error=f"{kind}: {error}".strip())
        noted = session.read(["__noted__"]).get("__noted__", [])
        return Observation(probing.written(value), outline(value), noted=tuple(noted))
    return None

"""Run one test on one state of the notebook: outside the kernel, or inside a copy of it."""

import ast
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from courseware.examining import judging
from courseware.examining.findings import Attempt
from courseware.examining.reach import Placed, Reach, is_rehearsed, reach_of, reliances, uses_checks
from courseware.examining.verdicts import Verdict
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.statements import UNPARSABLE, as_python
from courseware.model.survey import Inside, Placing
from courseware.sandbox import table_parts
from courseware.sandbox.channel import Channel
from courseware.sandbox.handles import Copying
from courseware.sandbox.kernel import TRANSFORMERS
from courseware.sandbox.outside_tests import Request
from courseware.sandbox.reliances import OBJECT
from courseware.sandbox.running_tests import Ending, Snippet
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped

SIGNS = {
    Inside.MOCKS: "mock Mock MagicMock builtins",
    Inside.IDENTITY: "id assertIs assertIsNot shares_memory may_share_memory",
    Inside.INSPECTS: "inspect dis ast modules __code__ __globals__ In Out _i _ih",
    Inside.RUNS_TEXT: "eval exec pickle joblib read_pickle",
    Inside.MAGIC: "get_ipython",
}


class Testing:
    def __init__(self, coursework: Coursework, quick: bool) -> None:
        self.coursework, self._quick = coursework, quick
        self.placings = dict(coursework.survey["tests"]) if coursework.survey else {}
        self.hung: set[str] = set()  # functions that ran past their limits
        self._ended: dict[str, int] = {}  # by test, the line at which it failed

    def placing(self, test: Cell) -> Placing:
        if test.name not in self.placings:
            reason = self.inside_by_reading(test)
            return {"inside": reason.name} if reason and not self.reach(test).reads_withheld else {}
        return self.placings[test.name]

    def reach(self, test: Cell) -> Reach:
        unlike = self.placings.get(test.name, {}).get("unlike", ())
        return reach_of(self.coursework, test, frozenset(unlike))

    def inside_by_reading(self, test: Cell) -> Inside | None:
        """Why a test's text shows that it must run inside. One written with `checks` never must."""
        nodes: list[ast.AST] = []
        if uses_checks(test):
            return None
        with suppress(*UNPARSABLE):
            nodes = list(ast.walk(ast.parse(as_python(test.source))))
        words = {word for node in nodes for word in _words(node)}
        if any(map(_compares_identity, nodes)):
            return Inside.IDENTITY
        if self.reach(test).follows_run and self.reach(test).unknown:
            return Inside.MAGIC
        return next((why for why, signs in SIGNS.items() if words & set(signs.split())), None)

    @contextmanager
    def state(
        self, test: Cell, attempt: Attempt, session: Session, with_threads: bool = False
    ) -> Iterator[Channel]:
        """Open a copy of the kernel, as the test is to find it."""
        connection, inputs = session.connection, list(session.inputs)
        with connection.copy(attempt.bookmarks.get(test.name), with_threads) as copy:
            connection.refusals.new()  # of cells that were repeated to make the copy
            with suppress(Stopped):  # which the test then meets too
                for name in sorted(self.hung - {attempt.exercise.subject}):
                    if not session.has_model:  # no later exercise is to wait for it too
                        session.ask("disable", name)
            for cell in self.between(test, attempt):
                if cell.role is Role.GIVEN:
                    session.run(cell.source)
                else:
                    rehearse(cell, session)
            try:
                yield copy
            finally:
                session.inputs = inputs

    def between(self, test: Cell, attempt: Attempt) -> list[Cell]:
        """The course's cells that are still to be run, from the answer down to the test."""
        cells = self.coursework.cells
        below = cells[cells.index(attempt.exercise.answer) + 1 : cells.index(test)]
        return [
            cell
            for cell in ([] if attempt.has_reached_tests else below)
            if cell.role is Role.GIVEN
            or cell.role is Role.TEST
            and is_rehearsed(self.coursework, cell)
        ]

    def outside(self, test: Cell, attempt: Attempt, session: Session) -> Verdict:
        """Run a test outside the kernel. A subclass of a plain type will do for that type.

        In our own courseworks a table will also do for an array, unless labels are compared.
        """
        request = self.request(test, attempt, session)
        ending = session.test_outside(request)
        verdict = self.verdict(test, ending)
        if ending.gave_subclass and not (verdict.passed or ending.stopped):
            ending = session.test_outside(replace(request, copying=Copying.PLAIN))
            verdict = _better(verdict, self.verdict(test, ending), test)
        may_do = self.coursework.is_conventional and ending.gave_table and not ending.stopped
        if may_do and not (verdict.passed or table_parts.UNLIKE_LABELS in ending.message):
            ending = session.test_outside(replace(request, copying=Copying.BARE))
            verdict = _better(verdict, self.verdict(test, ending), test)
        return verdict

    def request(self, test: Cell, attempt: Attempt, session: Session) -> Request:
        reach = self.reach(test)
        classes = [
            p for p in reach.repeats if p.cell.role is Role.GIVEN and p.statement.declares_code
        ]
        # `checks` follows an exercise's names through the code that has run.
        names = attempt.exercise.names if uses_checks(test) else frozenset()
        return Request(
            Snippet(as_python(test.source), test.name),
            [placed.code for placed in self._repeats(test)],
            sorted(reach.live | names),
            reach.rebound,
            sorted(reach.unknown - {"In"}),
            {name for placed in classes for name in placed.statement.binds},
            self.placing(test).get("attributes", ()),
            more_names={"In": session.inputs, "__quick__": self._quick}
            if uses_checks(test)
            else {},
        )

    def inside(self, test: Cell, session: Session) -> Verdict:
        """Run a test in the kernel, which has the given cells and the rehearsed tests."""
        repeats = [
            placed.code
            for placed in self._repeats(test)
            if placed.cell.role is Role.TEST
            if placed.is_hidden
            or placed.statement.is_import
            or placed.statement.is_definition
            and placed.statement.only_declares
            or not is_rehearsed(self.coursework, placed.cell)
        ]
        code, seconds = (
            Snippet(as_python(test.source), test.name),
            session.connection.limits.cell_seconds,
        )
        ending = session.test_inside(code, repeats, seconds)
        return self.verdict(test, ending, could_quote=test.source != test.released)

    def rehearsed(self, test: Cell, attempt: Attempt) -> Verdict | None:
        """The verdict from inside the kernel, where running the visible part has given it."""
        ending = attempt.rehearsed.get(test.name)
        if not ending or any(placed.is_hidden for placed in self.reach(test).repeats):
            return None
        verdict = self.verdict(test, ending)
        has_failed_early = ending.error and verdict.place and not verdict.place.is_hidden
        return verdict if test.source == test.released or has_failed_early else None

    def note_end(self, test: Cell, ending: Ending) -> None:
        """Note the statement at which a test ended, so that no later test repeats it or beyond."""
        for name, line in ending.lines[:1]:
            if name == test.name:
                self._ended[name] = line

    def unlike(self, test: Cell, session: Session, touched: Collection[str] = ()) -> list[str]:
        """What it relies on that the kernel has otherwise than the course's own cells make it.

        An object cannot be compared, so it counts if its name is among those `touched`.
        """
        reach = self.reach(test)
        given = [placed.code for placed in reach.in_order if placed.cell.role is not Role.TEST]
        imports, names = reliances(test, reach)
        request = Request(Snippet(""), given, describing=(imports, names))
        ours = session.converse(request).facts or {}
        theirs = None
        with suppress(Stopped):
            theirs = session.ask("reliances", imports, names)
        theirs = theirs if isinstance(theirs, dict) else {}
        theirs |= {name: None for name in touched if ours.get(name, "").endswith(OBJECT)}
        return [name for name in [*names, TRANSFORMERS] if ours.get(name) != theirs.get(name)]

    def verdict(self, test: Cell, ending: Ending, could_quote: bool = False) -> Verdict:
        """Judge an ending. With `could_quote`, the student's code could reach a hidden test."""
        reach = self.reach(test)
        is_secret = could_quote or any(placed.is_hidden for placed in reach.repeats)
        return judging.verdict_of(ending, test, self.coursework, is_secret, reach.reads_withheld)

    def _repeats(self, test: Cell) -> list[Placed]:
        def was_reached(placed: Placed) -> bool:
            last = placed.line + placed.statement.text.rstrip().count("\n") + 1
            return last < self._ended.get(placed.cell.name, last + 1)

        return list(filter(was_reached, self.reach(test).in_order))


def rehearse(test: Cell, session: Session) -> Ending:
    """Run its visible part in the kernel, as the student's own Jupyter did."""
    code = Snippet(as_python(test.released), test.name)
    return (
        session.test_inside(code, [], session.call_seconds, remember=True)
        if code.text
        else Ending()
    )


def _better(first: Verdict, second: Verdict, test: Cell) -> Verdict:
    """The verdict that earns more or, of equals, the one that is not a crash of the test."""
    return max(first, second, key=lambda verdict: (verdict.worth(test), not verdict.is_a_crash))


def _words(node: ast.AST) -> list[str]:
    if isinstance(node, ast.alias | ast.ImportFrom):
        return (getattr(node, "name", "") or getattr(node, "module", "") or "").split(".")
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return [node.func.id]
    if isinstance(node, ast.Name):  # which may as well be a variable of the notebook's
        return [] if node.id in ("id", "modules", "dis", "eval") else [node.id]
    return (
        [node.attr] if isinstance(node, ast.Attribute) and node.attr not in ("id", "eval") else []
    )


def _compares_identity(node: ast.AST) -> bool:
    """Whether it compares objects with `is`, as `x is None` and `type(x) is int` do not."""
    if not (isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot)):
        return False
    sides = [node.left, node.comparators[0]]
    return not any(isinstance(s, ast.Constant) or ast.unparse(s).startswith("type(") for s in sides)

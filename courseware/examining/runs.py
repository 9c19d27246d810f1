"""One pass through the notebook in a new kernel, in which a costly statement gets a short turn."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from courseware.examining.findings import Attempt, Cut
from courseware.examining.one_test import rehearse
from courseware.examining.reach import is_rehearsed
from courseware.examining.steps import Flow, Step
from courseware.model.coursework import Cell, Coursework, Exercise, Role, Way
from courseware.model.pieces import Piece
from courseware.model.statements import Statement, binds, statements
from courseware.sandbox.connection import Connection
from courseware.sandbox.running_tests import Ending
from courseware.sandbox.session import Output, Session

CUT = "[This was taking long, so marking went on without it. Speed is not marked.]\n"
POSTPONED = "[Some of this cell needs a slow step above, so it was not run here.]\n"


class Run:
    def __init__(
        self,
        coursework: Coursework,
        steps: list[Step],
        flow: Flow,
        connection: Connection,
        patient: bool,
        calm: bool = False,
    ) -> None:
        """Start a kernel for some steps. A patient run gives every statement the full limit."""
        is_whole, limits = coursework.way is Way.ORDINARY, connection.limits
        self.session = Session(connection, calm and not is_whole, is_whole)
        self._coursework, self._flow = coursework, flow
        known = [piece.cell for step in steps for piece in step.pieces if piece.cell]
        self._cells = coursework.cells_of(coursework.notebook_of(known[0])) if known else []
        if not is_whole:
            own = [piece.source for step in steps for piece in step.pieces if not piece.is_given]
            self.session.define(own, self._reused())
        connection.refusals.new()  # each definition is run again in its place
        self.cuts: dict[Piece, Cut] = {}
        self.turn = 0.0 if patient else min(limits.turn_seconds, limits.cell_seconds / 2)
        self.refusal = ""  # the first so far, of those that students' code met
        self.replaced: set[str] = set()  # the exercises' main names
        self._pinned: dict[str, Cell] = {}  # stand-ins, each with its model answer
        self._functions = {e.subject for e in coursework.exercises if e.is_function}
        self._unfinished: set[str] = set()  # names that a cut has left missing or half-made
        self._postponed: set[Statement] = set()
        self._loaded: set[str] = set()  # cells of the model

    def _reused(self) -> set[str]:
        """The names that several of the course's cells set, each for a while."""
        code = (
            c for c in self._cells if c.cell_type == "code" and c.role in (Role.GIVEN, Role.ANSWER)
        )
        counts = Counter(name for cell in code for name in binds(cell.source))
        return set() if self._coursework.is_conventional else {n for n in counts if counts[n] > 1}

    @property
    def costly(self) -> set[Statement]:
        """The statements that took long, or that might have."""
        return self.session.costly | self._postponed

    def cell(self, piece: Piece, skipping: Collection[Statement] = ()) -> Output:
        notice = ""

        def turn_of(statement: Statement) -> float | None:
            nonlocal notice
            if piece.is_given or statement.only_declares:
                return 0
            behind = self._flow.behind(statement.reads)
            if behind & self._unfinished:
                self._unfinished |= self._flow.touched_by(statement)
                self._postponed.add(statement)
                notice = notice or POSTPONED
                return None
            if not behind & (self._functions - self.replaced):
                return 0  # no stand-in could make it faster
            return self.turn

        def on_cut(statement: Statement, busy_in: list[Any]) -> None:
            nonlocal notice
            self._unfinished |= self._flow.touched_by(statement)
            names = [name for name in busy_in if isinstance(name, str) and name in self._functions]
            self.cuts.setdefault(piece, Cut(self.turn, names))
            if len(self.cuts) == 1:  # follow-through will be needed now in any case
                self.turn = self.turn / 2
            notice = CUT

        if piece.cell and self._pinned:  # a later exercise may ask for the same name again
            taken = [
                n
                for n in binds(piece.cell.source)
                if self._pinned.get(n, piece.cell) is not piece.cell
            ]
            if taken:
                self.session.tell("unpin", taken)
        output = self.session.run(piece.source, skipping, turn_of, on_cut)
        refusal = self.session.connection.refusals.new()
        if output.errors or not piece.is_given:
            self.refusal = self.refusal or refusal
        if notice:
            output.text += f"\n{notice}" if output.text[-1:].strip() else notice
            output.pictures = []  # they would be half drawn
        return output

    def rehearse(self, test: Cell) -> Ending | None:
        if not is_rehearsed(self._coursework, test):
            return None
        ending = rehearse(test, self.session)
        self.refusal = self.refusal or self.session.connection.refusals.new()
        self.session.cell_signs |= self.session.call_signs
        return ending

    def attempt(self, exercise: Exercise, code: str) -> Attempt:
        """An attempt that is still to be made, with what the cells so far have met."""
        return Attempt(exercise, code, refusal=self.refusal, signs=self.session.cell_signs)

    def was_cut(self, step: Step) -> bool:
        if self._flow.behind_step(step) & self._unfinished:
            return True
        return step.is_plot and any(piece in self.cuts for piece in step.pieces)

    def put_model_in(self, exercise: Exercise) -> None:
        coursework = self._coursework
        # In our own, results are slow to compute, and only other results can depend on them.
        is_choosy = coursework.is_conventional
        unwanted = [
            e.answer
            for e in coursework.exercises
            if is_choosy and (e.by_person or exercise.is_function and not e.is_function)
        ]
        for cell in self._cells[: self._cells.index(exercise.answer) + 1]:
            if cell.id in self._loaded or cell.cell_type != "code" or cell in unwanted:
                continue
            if cell.role in (Role.GIVEN, Role.ANSWER):
                self.session.run_model(cell.source)
            elif cell.role is Role.TEST and is_rehearsed(coursework, cell):
                self.session.run_model(
                    "\n".join(s.text for s in statements(cell.released) if s.binds)
                )
            self._loaded.add(cell.id)
        self._pinned |= dict.fromkeys(
            exercise.names if exercise.is_function else (), exercise.answer
        )
        # Results are not pinned: a later answer may reuse a name such as `step_size`.
        self.session.tell("use_model", sorted(exercise.names), exercise.is_function)
        self.replaced.add(exercise.subject)
        self._unfinished -= exercise.names

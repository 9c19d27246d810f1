"""One pass through the notebook in a new kernel, in which a costly statement gets a short turn."""

from collections.abc import Collection
from typing import Any

from courseware.examining.findings import Attempt, Cut
from courseware.examining.steps import Flow, Step
from courseware.model.coursework import Coursework, Exercise, Role
from courseware.model.pieces import Piece
from courseware.model.statements import Statement
from courseware.sandbox.connection import Connection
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
        """A patient run gives every statement the full limit."""
        self.session, self._coursework, self._flow = Session(connection, calm), coursework, flow
        self.session.define(p.source for step in steps for p in step.pieces if not p.is_given)
        connection.refusals.new()  # each definition is run again in its place
        limits = connection.limits
        self.cuts: dict[Piece, Cut] = {}
        self.turn = 0.0 if patient else min(limits.turn_seconds, limits.cell_seconds / 2)
        self.refusal = ""  # the first so far, of those that students' code met
        self.replaced: set[str] = set()  # exercises
        self._functions = {e.id for e in coursework.exercises if e.is_function}
        self._unfinished: set[str] = set()  # names that a cut has left missing or half-made
        self._postponed: set[Statement] = set()
        self._loaded: set[str] = set()  # cells of the model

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

        output = self.session.run(piece.source, skipping, turn_of, on_cut)
        refusal = self.session.connection.refusals.new()
        if output.errors or not piece.is_given:
            self.refusal = self.refusal or refusal
        if notice:
            output.text += "\n" * bool(output.text[-1:].strip()) + notice
            output.pictures = []  # they would be half drawn
        return output

    def attempt(self, exercise: Exercise, code: str) -> Attempt:
        """One that is still to be made, with what the cells so far have met."""
        return Attempt(exercise, code, refusal=self.refusal, signs=self.session.cell_signs)

    def was_cut(self, step: Step) -> bool:
        if self._flow.behind_step(step) & self._unfinished:
            return True
        return step.is_plot and any(piece in self.cuts for piece in step.pieces)

    def put_model_in(self, exercise: Exercise) -> None:
        # Results are slow to compute, and only other results can depend on them.
        answers = [e for e in self._coursework.exercises if not e.by_person]
        needed = [e.answer for e in answers if e.is_function or not exercise.is_function]
        for cell in self._coursework.cells:
            if cell.id not in self._loaded and (cell.role is Role.GIVEN or cell in needed):
                self.session.run_model(cell.source)
                self._loaded.add(cell.id)
            if cell is exercise.answer:
                break
        # Results are not pinned: a later answer may reuse a name such as `step_size`.
        self.session.tell("use_model", sorted(exercise.names), exercise.is_function)
        self.replaced.add(exercise.id)
        self._unfinished -= exercise.names

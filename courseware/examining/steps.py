"""A repaired notebook as steps to run, and which of its names draw on which."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from courseware.examining.reach import reach_of
from courseware.model.coursework import Cell, Coursework, Exercise, Role
from courseware.model.pieces import Piece
from courseware.model.statements import Statement, statements

REACH_ANYTHING = {"globals", "vars", "eval", "exec", "get_ipython"}


@dataclass(eq=False)
class Step:
    """A cell to run, a test, or an exercise's answer with the student's cells directly below."""

    pieces: list[Piece]
    exercise: Exercise | None = None
    test: Cell | None = None
    tested: frozenset[str] = frozenset()  # the names that its exercise's tests take from the kernel
    is_overwritten: bool = False  # the course's own later cells give those names other values

    @property
    def is_plot(self) -> bool:
        return bool(self.exercise and self.exercise.by_person)

    @property
    def statements(self) -> Iterator[Statement]:
        return (statement for piece in self.pieces for statement in statements(piece.source))


def steps_of(
    coursework: Coursework, pieces: list[Piece], unrun: Collection[Piece] = ()
) -> list[Step]:
    exercises = {exercise.answer: exercise for exercise in coursework.exercises}
    steps: list[Step] = []
    below_answer = False
    for piece in pieces:
        cell, runs = piece.cell, piece.cell_type == "code" and piece not in unrun
        if (
            cell in exercises
            and cell
            and piece.cell_type == "code"
            and cell.role is not Role.SCHEME
        ):
            answer = piece if runs and cell.role is Role.ANSWER else Piece("code", "", cell=cell)
            steps.append(_answer_step(coursework, exercises[cell], answer))
            below_answer = True
        elif runs and not cell and below_answer:
            steps[-1].pieces.append(piece)
        elif runs and (not cell or piece.is_given):
            steps.append(Step([piece]))
        if cell and cell.role is Role.TEST:
            steps.append(Step([], test=cell))
        below_answer = below_answer and (
            not cell or cell.role is Role.ANSWER and cell.cell_type == "code"
        )
    return steps


def _answer_step(coursework: Coursework, exercise: Exercise, answer: Piece) -> Step:
    tested = frozenset().union(*(reach_of(coursework, test).live for test in exercise.tests))
    cells = coursework.cells_of(coursework.notebook_of(exercise.answer))
    below = [
        c for c in cells[cells.index(exercise.answer) + 1 :] if c.role in (Role.GIVEN, Role.ANSWER)
    ]
    later = (s for cell in below if cell.cell_type == "code" for s in statements(cell.source))
    is_overwritten = any((s.binds | s.alters) & exercise.names for s in later)
    return Step([answer], exercise, None, tested, is_overwritten and not coursework.is_conventional)


class Flow:
    """Which names draw on which. It errs towards "may", which costs time but never a mark."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        pieces = [piece for step in steps for piece in step.pieces]
        own = [s for piece in pieces if not piece.is_given for s in statements(piece.source)]
        self._variables = {n for s in own for n in (s.sets if s.only_declares else s.binds)}
        self._modules = {
            n for step in steps for s in step.statements if s.is_import for n in s.binds
        }
        self._declared: dict[str, list[Statement]] = {}
        for statement in (s for s in own if s.only_declares):
            for name in statement.binds - statement.sets:
                self._declared.setdefault(name, []).append(statement)
        self._seen: dict[Statement, frozenset[str]] = {}
        self._sources: dict[str, set[str]] = {}
        self.learn({})

    def learn(self, rebound: Mapping[Statement, frozenset[str]]) -> None:
        """Take in what statements were seen to bind, which their text cannot always show."""
        self._seen |= rebound
        for statement in (s for step in self._steps for s in step.statements):
            for name in self.touched_by(statement):
                self._sources.setdefault(name, set()).update(statement.reads)

    def bound_by(self, statement: Statement) -> frozenset[str]:
        """What running it binds, by itself or through `global` in a function that it calls."""
        if statement.only_declares:
            return statement.binds - statement.sets
        indirect = (called.sets for called in self._called_by(statement))
        return statement.binds.union(self._seen.get(statement, ()), *indirect)

    def touched_by(self, statement: Statement) -> frozenset[str]:
        """What it binds, and the student's variables that it may change, as by `x.append(y)`."""
        if statement.only_declares:
            return statement.binds
        reads = statement.reads.union(*(called.reads for called in self._called_by(statement)))
        return self.bound_by(statement) | reads & self._variables | self.altered_by(statement)

    def altered_by(self, statement: Statement) -> frozenset[str]:
        return statement.alters - self._modules

    def _called_by(self, statement: Statement) -> set[Statement]:
        found, waiting = set[Statement](), [statement]
        while waiting:
            new = {s for name in waiting.pop().reads for s in self._declared.get(name, ())} - found
            found |= new
            waiting += new
        return found

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they draw on."""
        found = set(waiting := list(names))
        while waiting:
            new = self._sources.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found | self._sources.keys() if found & REACH_ANYTHING else found

    def behind_step(self, step: Step) -> set[str]:
        if step.exercise and step.exercise.is_function:
            return self.behind(step.exercise.names | step.tested)
        names = step.exercise.names | step.tested if step.exercise else frozenset()
        return self.behind(names.union(*(statement.reads for statement in step.statements)))

    def needs(self, step: Step) -> list[Exercise]:
        """The earlier exercises that a step draws on."""
        names, earlier = self.behind_step(step), self._steps[: self._steps.index(step)]
        return [s.exercise for s in earlier if s.exercise and s.exercise.names & names]

    def is_touched_later(self, step: Step) -> bool:
        """Whether a cell further down may complete or correct this answer."""
        names = self.behind_step(step)
        return not step.is_overwritten and any(self._touches(p, names) for p in self._below(step))

    def sequel(self, step: Step) -> list[Piece]:
        """The last cell further down that makes its answer, after those that this one needs."""
        assert step.exercise
        names = step.exercise.names.difference(*map(self.bound_by, step.statements))
        names, below = (
            names | {step.exercise.subject},
            [] if step.is_overwritten else self._below(step),
        )
        for number, last in reversed(list(enumerate(below))):
            making = [s for s in statements(last.source) if self.bound_by(s) & names]
            if making and not last.is_given:
                needed = self.behind(name for s in making for name in s.reads)
                between = [p for p in below[:number] if p.is_given or not p.cell]
                return [*(piece for piece in between if self._touches(piece, needed)), last]
        return []

    def _below(self, step: Step) -> list[Piece]:
        return [p for later in self._steps[self._steps.index(step) + 1 :] for p in later.pieces]

    def _touches(self, piece: Piece, names: set[str]) -> bool:
        return any(self.touched_by(statement) & names for statement in statements(piece.source))

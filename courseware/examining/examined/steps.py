"""A repaired notebook as steps to run, and which of its names draw on which."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from courseware.model.coursework import Coursework, Exercise
from courseware.model.pieces import Piece
from courseware.model.statements import Statement, statements

REACH_ANYTHING = {"globals", "vars", "eval", "exec", "get_ipython"}


@dataclass(eq=False)
class Step:
    """A cell to run or, for an exercise, its answer and the student's cells directly below."""

    pieces: list[Piece]
    exercise: Exercise | None = None

    @property
    def is_plot(self) -> bool:
        return bool(self.exercise and self.exercise.by_person)

    @property
    def statements(self) -> Iterator[Statement]:
        return (statement for piece in self.pieces for statement in statements(piece.source))


def steps_of(coursework: Coursework, pieces: list[Piece]) -> list[Step]:
    exercises = {exercise.answer: exercise for exercise in coursework.exercises}
    steps: list[Step] = []
    below_answer = False
    for piece in pieces:
        runs = piece.cell_type == "code" and (not piece.cell or piece.is_given)
        if piece.cell in exercises and piece.cell and piece.cell_type == "code":
            steps.append(Step([piece], exercises[piece.cell]))
            below_answer = True
            continue
        below_answer = below_answer and not piece.cell
        if runs and below_answer:
            steps[-1].pieces.append(piece)
        elif runs:
            steps.append(Step([piece]))
    return steps


class Flow:
    """It errs towards "may draw on", which can cost time but never a mark."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        pieces = [piece for step in steps for piece in step.pieces]
        own = [s for piece in pieces if not piece.is_given for s in statements(piece.source)]
        self._variables = {name for s in own if not s.only_declares for name in s.binds}
        self._sources: dict[str, set[str]] = {}
        for statement in (s for step in steps for s in step.statements):
            for name in self.touched_by(statement):
                self._sources.setdefault(name, set()).update(statement.reads)

    def touched_by(self, statement: Statement) -> frozenset[str]:
        """What it binds, and the student's variables that it may change, as by `x.append(y)`."""
        changed = frozenset() if statement.only_declares else statement.reads & self._variables
        return statement.binds | changed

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
            return self.behind(step.exercise.names)
        names = step.exercise.names if step.exercise else frozenset()
        return self.behind(names.union(*(statement.reads for statement in step.statements)))

    def needs(self, step: Step) -> list[Exercise]:
        """The earlier exercises that a step draws on."""
        names, earlier = self.behind_step(step), self._steps[: self._steps.index(step)]
        return [s.exercise for s in earlier if s.exercise and s.exercise.names & names]

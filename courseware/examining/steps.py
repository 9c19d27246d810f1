"""A repaired notebook as steps to run, and which of its names draw on which."""

from collections.abc import Iterable, Iterator, Mapping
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
        self._variables = {n for s in own for n in (s.sets if s.only_declares else s.binds)}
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
        return self.bound_by(statement) | reads & self._variables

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
            return self.behind(step.exercise.names)
        names = step.exercise.names if step.exercise else frozenset()
        return self.behind(names.union(*(statement.reads for statement in step.statements)))

    def needs(self, step: Step) -> list[Exercise]:
        """The earlier exercises that a step draws on."""
        names, earlier = self.behind_step(step), self._steps[: self._steps.index(step)]
        return [s.exercise for s in earlier if s.exercise and s.exercise.names & names]

    def is_touched_later(self, step: Step) -> bool:
        """An answer may be completed or corrected further down."""
        names = self.behind_step(step)
        return any(self._touches(piece, names) for piece in self._below(step))

    def sequel(self, step: Step) -> list[Piece]:
        """The last cell further down that makes its answer, after those that this one needs."""
        assert step.exercise
        names = step.exercise.names.difference(*map(self.bound_by, step.statements))
        names, below = names | {step.exercise.id}, self._below(step)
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

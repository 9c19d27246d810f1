"""Decide which code to run and when to test it, including follow-through.

Up to three runs are made, each in a new kernel. The first has only the student's code. The second
replaces the earlier answers that failed, and the third replaces every earlier function, since one
that passes its tests may still be too slow for the real data.
"""

from dataclasses import dataclass

from courseware.examining.findings import Findings
from courseware.examining.tester import Tester
from courseware.model.coursework import Coursework, Exercise, Role
from courseware.model.pieces import Piece, is_blank
from courseware.model.statements import Statement, binds, reads
from courseware.sandbox.connection import Connection
from courseware.sandbox.session import Session


@dataclass
class Step:
    """A cell to run or, for an exercise, its answer and the student's cells directly below."""

    pieces: list[Piece]
    exercise: Exercise | None = None


class Examination:
    def __init__(self, coursework: Coursework, pieces: list[Piece], connection: Connection) -> None:
        self._coursework, self._connection = coursework, connection
        self._steps = _steps(coursework, pieces)
        self._tester = Tester(coursework)
        self._stuck: set[Statement] = set()
        self._findings = Findings()

    def run(self) -> Findings:
        self._own_run()
        answered = [s for s in self._steps if s.exercise and not is_blank(s.pieces[0])]
        failed = [n for n, step in enumerate(self._steps) if self._has_failed(step)]
        if failed:
            later = [step for step in answered if step in self._steps[failed[0] + 1 :]]
            self._follow_through([s for s in later if self._has_failed(s) or _is_plot(s)], False)
        first = next((step for step in self._steps if step.exercise), None)
        still = [s for s in answered if self._has_failed(s) or self._lacks_picture(s)]
        self._follow_through([step for step in still if step is not first], True)
        return self._findings

    def _own_run(self) -> None:
        session = self._new_session()
        tested_at: dict[Exercise, int] = {}
        for step in self._steps:
            for piece in step.pieces:
                self._findings.outputs[piece] = session.run(piece.source)
                if step.exercise and piece in (step.pieces[0], step.pieces[-1]):
                    self._attempt(step.exercise, session)
                    tested_at[step.exercise] = len(session.inputs)
        # An answer may be completed or corrected further down.
        for exercise, position in tested_at.items():
            if position < len(session.inputs):
                self._attempt(exercise, session)
        self._stuck = session.stuck

    def _follow_through(self, pending: list[Step], replace_all: bool) -> None:
        if not pending:
            return
        session, loaded = self._new_session(), set[str]()
        steps = self._steps[: self._steps.index(pending[-1]) + 1]
        read_later = [set[str]() for _ in steps]
        for index in reversed(range(len(steps) - 1)):
            sources = (piece.source for piece in steps[index + 1].pieces)
            read_later[index] = read_later[index + 1].union(*map(reads, sources))

        for step, wanted in zip(steps, read_later):
            exercise = step.exercise
            if step in pending:
                self._retry(step, session, keep_ties=not replace_all)
            if step is steps[-1]:
                break
            if exercise and exercise.is_function and (replace_all or self._has_failed(step)):
                # Its own attempts in this kernel are over, so its model can now come in.
                self._put_model_in(exercise, session, loaded)
                self._run_again(step, session, wanted)
            elif step not in pending:
                is_slow = exercise and not exercise.is_function
                if not is_slow or any(binds(piece.source) & wanted for piece in step.pieces):
                    self._run_again(step, session, wanted)
            if exercise and not exercise.is_function and self._has_failed(step):
                if exercise.names & wanted:
                    self._put_model_in(exercise, session, loaded)

    def _retry(self, step: Step, session: Session, keep_ties: bool) -> None:
        exercise = step.exercise
        assert exercise
        if _is_plot(step):
            pictures = [p for piece in step.pieces for p in session.run(piece.source).pictures]
            if pictures and pictures != self._own_pictures(step):
                self._findings.redrawn[exercise.id] = pictures
                self._findings.followed.add(exercise.id)
            return
        below = [p for s in self._steps[self._steps.index(step) + 1 :] for p in s.pieces]
        redone = [p for p in below if not p.cell and exercise.id in binds(p.source)][-1:]
        for pieces in (step.pieces[:1], step.pieces[1:], redone):
            for piece in pieces:
                session.run(piece.source)
            if pieces and self._attempt(exercise, session, keep_ties):
                self._findings.followed.add(exercise.id)

    def _run_again(self, step: Step, session: Session, wanted: set[str]) -> None:
        pointless = [statement for statement in self._stuck if not statement.binds & wanted]
        for piece in step.pieces:
            session.run(piece.source, skipping=pointless)

    def _put_model_in(self, exercise: Exercise, session: Session, loaded: set[str]) -> None:
        # Results are slow to compute, and only other results can depend on them.
        answers = [e for e in self._coursework.exercises if not e.by_person]
        needed = [e.answer for e in answers if e.is_function or not exercise.is_function]
        for cell in self._coursework.cells:
            if cell.id not in loaded and (cell.role is Role.GIVEN or cell in needed):
                session.run_model(cell.source)
                loaded.add(cell.id)
            if cell is exercise.answer:
                break
        # Results are not pinned: a later answer may reuse a name such as `step_size`.
        session.use_model(exercise.names, pin=exercise.is_function)

    def _attempt(self, exercise: Exercise, session: Session, keep_ties: bool = False) -> bool:
        """Test the exercise if it lacks marks, and say whether this attempt is the one kept.

        Attempts are kept whole, or two half-right answers could add up to full marks.
        """
        kept = self._findings.verdicts
        before = {test.name: kept[test.name] for test in exercise.tests if test.name in kept}
        if not exercise.tests or (before and all(v.passed for v in before.values())):
            return False
        now = self._tester.test(exercise, session)
        old, new = (
            sum(test.points for test in exercise.tests if test.name in v and v[test.name].passed)
            for v in (before, now)
        )
        if before and not (new > old or (keep_ties and new == old and now != before)):
            return False
        kept.update(now)
        return True

    def _new_session(self) -> Session:
        session = Session(self._connection)
        session.define(p.source for step in self._steps for p in step.pieces if not p.is_given)
        return session

    def _has_failed(self, step: Step) -> bool:
        tests = step.exercise.tests if step.exercise else ()
        return not all(self._findings.verdicts[test.name].passed for test in tests)

    def _own_pictures(self, step: Step) -> list[str]:
        return [p for piece in step.pieces for p in self._findings.outputs[piece].pictures]

    def _lacks_picture(self, step: Step) -> bool:
        if not step.exercise or not _is_plot(step) or step.exercise.id in self._findings.redrawn:
            return False
        return any(self._findings.outputs[piece].errors for piece in step.pieces)


def _is_plot(step: Step) -> bool:
    return bool(step.exercise and step.exercise.by_person)


def _steps(coursework: Coursework, pieces: list[Piece]) -> list[Step]:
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

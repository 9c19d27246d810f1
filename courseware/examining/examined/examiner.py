"""Decide which code to run and when to test it, including follow-through.

The first run has only the student's code. The second replaces the earlier answers that failed, and
the third every earlier function, since one that passes its tests may be too slow for the real
data. The first two cut costly statements short, and are made again in full only if a mark may
still depend on one. So the best attempt is the same on a machine of any speed.
"""

from dataclasses import replace
from itertools import accumulate
from operator import or_

from courseware.examining.examined import remarks, slips
from courseware.examining.examined.runs import Cut, Run
from courseware.examining.examined.steps import Flow, Step, steps_of
from courseware.examining.examined.tester import Tester
from courseware.examining.findings import Attempt, Findings
from courseware.model.coursework import Coursework, Exercise
from courseware.model.pieces import Piece, is_blank
from courseware.model.statements import Statement, binds, free_names, statements
from courseware.sandbox.codec import Opaque
from courseware.sandbox.connection import Connection


class Examination:
    def __init__(self, coursework: Coursework, pieces: list[Piece], connection: Connection) -> None:
        self._coursework, self._connection = coursework, connection
        self._steps = steps_of(coursework, pieces)
        self._flow, self._tester = Flow(self._steps), Tester(coursework)
        self._findings = Findings(connection.limits.slip_share)
        self._known = {name for step in self._steps for s in step.statements for name in s.binds}
        self._put_off: dict[Step, bool] = {}  # and whether that was in the student's own run
        self._costly: set[Statement] = set()
        self._searched: set[str] = set()
        self._cuts: dict[Piece, Cut] = {}
        self._model_seconds: dict[Step, float] = {}

    def run(self) -> Findings:
        self._own_run(patient=False)
        self._replace_failed(patient=False)
        self._follow_through([step for step in self._answered() if self._may_be_slow(step)], True)
        if still := [in_own for step, in_own in self._put_off.items() if self._lacks(step)]:
            self._put_off = {step: True for step in self._put_off if not self._lacks(step)}
            if any(still):
                self._own_run(patient=True)
            self._replace_failed(patient=True)
        for step in self._answered():
            self._remark_on(step)
        return self._findings

    def _own_run(self, patient: bool) -> None:
        """Every cell runs before any test, so nothing that a cell shows can hold a hidden case."""
        run = Run(self._coursework, self._steps, self._flow, self._connection, patient)
        due: list[tuple[Step, Attempt]] = []
        for step in self._steps:
            for piece in step.pieces:
                self._findings.outputs[piece] = run.cell(piece)
                if step.exercise and piece in (step.pieces[0], step.pieces[-1]):
                    due += self._plan(step, piece, run, "as written")
            if step.exercise and step.exercise.id in self._tester.hung:
                run.session.tell("disable", step.exercise.id)
        # An answer may be completed or corrected further down.
        for step in [step for step in self._steps if self._is_touched_later(step)]:
            due += self._plan(step, self._steps[-1].pieces[-1], run, "at the notebook's end")
        self._costly, self._cuts = run.session.costly, self._cuts | run.cuts
        for step, attempt in due:
            self._attempt(step, attempt, run)
        for step in self._answered():
            if step.exercise and not any(map(self._has_failed, self._flow.needs(step))):
                if kept := self._findings.kept.get(step.exercise.id):
                    self._search(kept, run)

    def _plan(self, step: Step, after: Piece, run: Run, how: str) -> list[tuple[Step, Attempt]]:
        assert step.exercise
        if run.was_cut(step) and not is_blank(step.pieces[0]):
            self._put_off[step] = True
            return []
        if not self._has_failed(step.exercise):
            return []
        pieces = [piece for one in self._steps for piece in one.pieces]
        code = _defining(step, pieces[pieces.index(step.pieces[0]) : pieces.index(after) + 1])
        return [(step, Attempt(step.exercise, code, how=how, bookmark=self._connection.bookmark()))]

    def _replace_failed(self, patient: bool) -> None:
        pending = []
        for step in self._answered():
            failed = [e for e in self._flow.needs(step) if self._has_failed(e)]
            if step.is_plot and not self._lacks(step):  # a special case does not spoil a picture
                kept = [self._findings.kept.get(exercise.id) for exercise in failed]
                is_due = not all(attempt and attempt.passed_main for attempt in kept)
            else:
                is_due = bool(failed) and self._lacks(step)
            pending += [step] if is_due and step not in self._put_off else []
        self._follow_through(pending, False, patient)

    def _may_be_slow(self, step: Step) -> bool:
        passed = [e for e in self._flow.needs(step) if e.is_function and not self._has_failed(e)]
        return self._lacks(step) and bool(passed or step in self._put_off)

    def _follow_through(self, pending: list[Step], replace_all: bool, patient: bool = True) -> None:
        if not pending:
            return
        run = Run(self._coursework, self._steps, self._flow, self._connection, patient, calm=True)
        steps = self._steps[: self._steps.index(pending[-1]) + 1]
        read_by = [free_names(step.statements) for step in reversed(steps[1:])]
        read_later = reversed(list(accumulate(read_by, or_, initial=set[str]())))
        for step, wanted in zip(steps, read_later):
            exercise = step.exercise
            if step in pending:
                is_drawing = any(later.is_plot for later in pending[pending.index(step) :])
                if is_drawing and exercise and not exercise.is_function:
                    run.session.wipe_traces()
                started = self._connection.seconds
                self._retry(step, run, keep_ties=not replace_all)
                self._model_seconds[step] = self._connection.seconds - started
                self._cuts = run.cuts | self._cuts
            if step is steps[-1]:
                break
            if exercise and exercise.is_function and (replace_all or self._has_failed(exercise)):
                # Its own attempts in this kernel are over, so its model can now come in.
                run.put_model_in(exercise)
                self._run_again(step, run, wanted)
            elif step not in pending:
                self._run_again(step, run, wanted)
            if exercise and not exercise.is_function and self._has_failed(exercise):
                if exercise.names & wanted:
                    run.put_model_in(exercise)

    def _retry(self, step: Step, run: Run, keep_ties: bool) -> None:
        exercise = step.exercise
        assert exercise
        replaced = tuple(e.id for e in self._flow.needs(step) if e.id in run.replaced)
        if step.is_plot:
            pictures = [picture for piece in step.pieces for picture in run.cell(piece).pictures]
            own = [p for piece in step.pieces for p in self._findings.outputs[piece].pictures]
            if run.was_cut(step):
                self._put_off.setdefault(step, False)
            elif pictures and pictures != own:
                self._findings.redrawn[exercise.id] = pictures
            return
        below = [p for s in self._steps[self._steps.index(step) + 1 :] for p in s.pieces]
        redone = [p for p in below if not p.cell and exercise.id in binds(p.source)][-1:]
        how = f"with the model's {', '.join(replaced) or 'earlier answers'} in place"
        done: list[Piece] = []
        for pieces in filter(None, (step.pieces[:1], step.pieces[1:], redone)):
            for piece in pieces:
                run.cell(piece)
            done += pieces
            if run.was_cut(step):
                self._put_off.setdefault(step, False)
                return
            attempt = Attempt(exercise, _defining(step, done), how=how, replaced=replaced)
            self._attempt(step, attempt, run, keep_ties)
        if keep_ties:
            self._search(replace(self._findings.kept[exercise.id], bookmark=None), run)

    def _run_again(self, step: Step, run: Run, wanted: set[str]) -> None:
        """Rebuild what later cells need, without repeating a training or a plot for nothing."""
        if step.exercise and not step.exercise.is_function:
            needed = {name for statement in step.statements for name in statement.binds} & wanted
            kept = self._findings.kept.get(step.exercise.id)
            values = kept.values if kept and kept.passed else {}
            if self._has_failed(step.exercise):
                needed -= step.exercise.names  # the model's take their place
            if all(not isinstance(values.get(name, Opaque("")), Opaque) for name in needed):
                run.session.tell("assign", {name: values[name] for name in needed})
                return
        useful = self._flow.behind(wanted)
        pointless = [s for s in self._costly if not self._flow.touched_by(s) & useful]
        for piece in step.pieces:
            run.cell(piece, skipping=pointless)

    def _attempt(self, step: Step, plan: Attempt, run: Run, keep_ties: bool = False) -> None:
        exercise = plan.exercise
        earlier = self._findings.attempts.get(exercise.id, [])
        would_hang = not plan.replaced and any(a.hung and a.code == plan.code for a in earlier)
        if self._has_failed(exercise) and not (would_hang and exercise.is_function):
            attempt = self._tester.test(plan, run.session, self._flow.behind_step(step))
            self._findings.add(attempt, keep_ties)
            if exercise.is_function and not run.session.has_model:
                (self._tester.hung.add if attempt.hung else self._tester.hung.discard)(exercise.id)

    def _search(self, attempt: Attempt, run: Run) -> None:
        name = attempt.exercise.id
        if self._findings.slip_share and name not in self._searched:
            if slips.is_worth_searching(attempt):
                self._searched.add(name)
                if mend := slips.search(attempt, self._known, self._tester, run.session):
                    self._findings.mends[name] = mend

    def _remark_on(self, step: Step) -> None:
        assert step.exercise
        attempt = self._findings.kept.get(step.exercise.id)
        if (attempt and attempt.replaced) or step.exercise.id in self._findings.redrawn:
            notes = remarks.earlier_faults(
                [e for e in self._flow.needs(step) if self._has_failed(e)]
            )
            cut = next(filter(None, map(self._cuts.get, step.pieces)), None)
            if step in self._put_off and (cut or not notes):
                notes += remarks.slowness(cut, self._model_seconds[step])
            self._findings.notes[step.exercise.id] = notes

    def _answered(self) -> list[Step]:
        return [step for step in self._steps if step.exercise and not is_blank(step.pieces[0])]

    def _has_failed(self, exercise: Exercise) -> bool:
        kept = self._findings.kept.get(exercise.id)
        return bool(exercise.tests) and not (kept and kept.passed)

    def _lacks(self, step: Step) -> bool:
        """Marks or, for a plot, a sound picture."""
        assert step.exercise
        if not step.is_plot:
            return self._has_failed(step.exercise)
        has_errors = any(self._findings.outputs[piece].errors for piece in step.pieces)
        return step.exercise.id not in self._findings.redrawn and (
            has_errors or step in self._put_off
        )

    def _is_touched_later(self, step: Step) -> bool:
        if not (step.exercise and step.exercise.tests):
            return False
        names, later = self._flow.behind_step(step), self._steps[self._steps.index(step) + 1 :]
        return any(self._flow.touched_by(s) & names for one in later for s in one.statements)


def _defining(step: Step, pieces: list[Piece]) -> str:
    """The last of these cells to define the exercise's name, or else its own cell."""
    assert step.exercise
    name = step.exercise.id
    defining = [p for p in pieces if any(name in s.binds for s in statements(p.source))]
    return (defining or step.pieces[:1])[-1].source

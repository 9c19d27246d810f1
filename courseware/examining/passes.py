"""Make a pass through the notebook: run its cells in a new kernel, and test or search answers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from courseware.errors import MachineFault, describe_fault
from courseware.examining.findings import Attempt, Findings
from courseware.examining.mending import Cells, Mender
from courseware.examining.plan import Knowledge, Pass, Plan, Stage
from courseware.examining.runs import Run
from courseware.examining.steps import Flow, Step, steps_of
from courseware.examining.tester import Tester
from courseware.examining.verdicts import Error
from courseware.model.coursework import Coursework, Way
from courseware.model.pieces import Piece, is_blank
from courseware.model.statements import Statement, binds, free_names
from courseware.sandbox.codec import Opaque
from courseware.sandbox.connection import Connection
from courseware.sandbox.running_tests import Ending
from courseware.sandbox.session import Output
from courseware.submissions.repair import Repaired


class Passes:
    def __init__(
        self,
        coursework: Coursework,
        repaired: Repaired,
        connection: Connection,
        tester: Tester,
        found: Findings,
    ) -> None:
        self._coursework, self._connection, self._findings = coursework, connection, found
        self._steps = steps_of(coursework, repaired.pieces, repaired.unrun)
        self._flow, self._tester = Flow(self._steps), tester
        self._is_ordinary = coursework.way is Way.ORDINARY
        tester.hung.clear()
        self._costly: set[Statement] = set()
        self.plan = self._plan()

    def make(self, one: Pass) -> None:
        if one.stage is Stage.OWN:
            self._own_run(one)
            self.plan = self._plan()  # the kernel has shown what each statement binds
        elif one.stage is Stage.SEARCH:
            self._search(one)
        else:
            self._follow_through(one)

    def _plan(self) -> Plan:
        steps = {step.exercise: step for step in self._steps if step.exercise}
        return Plan(
            {
                e: [] if self._is_ordinary and e.by_person else self._flow.needs(s)
                for e, s in steps.items()
            },
            frozenset(exercise for exercise, step in steps.items() if is_blank(step.pieces[0])),
            searches=bool(self._connection.limits.slip_share),
        )

    @property
    def _known(self) -> Knowledge:
        return Knowledge(self.plan, self._findings.attempts)

    def _start(self, one: Pass) -> Run:
        is_calm = one.stage is not Stage.OWN
        return Run(
            self._coursework, self._steps, self._flow, self._connection, one.is_patient, is_calm
        )

    def _own_run(self, one: Pass) -> None:
        """Run all the student's cells and only then any test, so no output holds a hidden case."""
        run, outputs, above = self._start(one), self._findings.outputs, list[Piece]()
        run.refusal = self._findings.refusal
        due = {step.exercise: step for step in self._steps if step.exercise in one.exercises}
        owners = {test: step for e, step in due.items() if e for test in e.tests}
        plans: dict[Step, list[Attempt | None]] = {step: [] for step in due.values()}
        places, rehearsed = dict[str, int](), dict[str, Ending]()
        for step in self._steps:
            for piece in step.pieces:
                outputs[piece] = run.cell(piece)
                above.append(piece)
                if step in plans and piece is step.pieces[0] and self._is_tried_alone(step):
                    plans[step].append(self._planned(step, above, run))
            if step in plans and step.is_plot:
                self._drawn(step, [outputs[piece] for piece in step.pieces], (), run)
            if step.exercise and step.exercise.subject in self._tester.hung:
                run.session.tell("disable", step.exercise.subject)
            if test := step.test:
                if test in owners:
                    places[test.name] = self._connection.bookmark()
                if ending := run.rehearse(test):
                    rehearsed[test.name] = ending
                    if self._is_ordinary or ending.stopped:
                        self._tester.testing.note_end(test, ending)
                owner = owners.get(test)
                if owner and all(t.name in places for t in owners if owners[t] is owner):
                    plan = self._planned(owner, above, run, places)
                    plans[owner].append(plan and replace(plan, rehearsed=rehearsed))
        self._after_the_cells(run)
        for step in plans:
            if not (step.is_plot or self._is_ordinary) and self._flow.is_touched_later(step):
                plan = self._planned(step, above, run, {})
                plans[step].append(plan and replace(plan, at_end=True))
        for step in plans:
            if not step.is_plot:
                self._attempt(step, iter(plans[step]), run)
        self._tester.second_opinions.give(run.session)

    def _is_tried_alone(self, step: Step) -> bool:
        """Whether to test an answer before the student's cells below it, which may undo it."""
        assert step.exercise
        if not step.exercise.tests:
            return not step.is_plot
        last, following = step.exercise.tests[-1], self._steps[self._steps.index(step) :]
        between = takewhile(lambda later: later.test is not last, following)
        return not self._is_ordinary and any(not p.cell for s in between for p in s.pieces)

    def _after_the_cells(self, run: Run) -> None:
        self._costly, self._findings.refusal = run.costly, run.refusal
        self._flow.learn(run.session.rebound)
        if not self._coursework.is_conventional:
            self._findings.made = run.session.made()
            self._tester.cells_have_run(self._findings.made, run.session)

    def _planned(
        self, step: Step, above: list[Piece], run: Run, places: dict[str, int] | None = None
    ) -> Attempt | None:
        """An attempt, or None if that has to be put off.

        Without `places`, the kernel has only just run the answer. A test with no place of its own
        gets the kernel as it now stands.
        """
        assert step.exercise
        if run.was_cut(step):
            return None
        answer, tests = step.pieces[0], [test.name for test in step.exercise.tests]
        since = above[above.index(answer) :] if answer in above else []
        plan = run.attempt(step.exercise, self._defining(step, since))
        plan.bookmarks = {
            name: places[name] if places else self._connection.bookmark() for name in tests
        }
        plan.has_reached_tests = places is not None
        if self._is_ordinary and since and (errors := self._findings.outputs[answer].errors):
            plan.cell_error = Error.of(errors[0])
        return plan

    def _follow_through(self, one: Pass) -> None:
        run = self._start(one)
        for step, wanted in self._steps_to(one):
            exercise, known = step.exercise, self._known
            is_due = exercise in one.exercises and exercise and known.is_ready(exercise, one.stage)
            if exercise and is_due:
                later = one.exercises[one.exercises.index(exercise) :]
                if not exercise.is_function and any(other.by_person for other in later):
                    run.session.wipe_traces()
                self._retry(step, known.stand_ins(exercise, one.stage) or (), run, wanted)
            if exercise is not one.exercises[-1]:
                self._go_past(step, one.stage, run, wanted, has_run=bool(is_due))
        self._tester.second_opinions.give(run.session)

    def _retry(self, step: Step, stand_ins: tuple[str, ...], run: Run, wanted: set[str]) -> None:
        exercise, started = step.exercise, self._connection.seconds
        assert exercise
        skipping = self._pointless(wanted | exercise.names) if exercise.is_function else []
        done: list[Piece] = []

        def plans() -> Iterator[Attempt | None]:
            stretches = [step.pieces[:1], step.pieces[1:], self._flow.sequel(step)]
            for pieces in [step.pieces] if self._is_ordinary else filter(None, stretches):
                for piece in pieces:
                    run.cell(piece, skipping)
                done.extend(pieces)
                plan = replace(
                    run.attempt(exercise, self._defining(step, done)), replaced=stand_ins
                )
                yield None if run.was_cut(step) else plan

        if step.is_plot:
            self._drawn(step, [run.cell(piece) for piece in step.pieces], stand_ins, run)
        else:
            self._attempt(step, plans(), run)
            for piece in step.pieces[len(done) :]:  # it passed before these, but others need them
                run.cell(piece, self._pointless(wanted))
        self._findings.model_seconds[exercise.id] = self._connection.seconds - started

    def _search(self, one: Pass) -> None:
        """Search for mends. It comes last, so that nothing which it runs can reach an attempt."""
        run, kept = self._start(one), self._findings.kept
        mender = Mender(self._coursework, self._tester, self._findings)
        for step, wanted in self._steps_to(one):
            exercise = step.exercise
            if exercise and exercise in one.exercises:
                try:
                    mender.mend(
                        kept[exercise.id], self._cells(step, kept[exercise.id]), run.session
                    )
                except MachineFault:
                    raise
                except Exception as error:
                    self._findings.faults[exercise.id] = describe_fault(error)
            if exercise is not one.exercises[-1]:
                self._go_past(step, one.stage, run, wanted, has_run=False)
        self._findings.attempts += mender.attempts

    def _cells(self, step: Step, kept: Attempt) -> Cells:
        pieces = [piece for one in self._steps for piece in one.pieces if not piece.is_given]
        own = [*step.pieces, *(self._flow.sequel(step) if kept.at_end else ())]
        start = pieces.index(own[0])
        above, below = pieces[:start], [piece for piece in pieces[start:] if piece not in own]
        return Cells(*([piece.source for piece in some] for some in (own, above, below)))

    def _steps_to(self, one: Pass) -> Iterator[tuple[Step, set[str]]]:
        """The steps up to its last exercise, each with the names that are read below it."""
        end = next(n for n, step in enumerate(self._steps) if step.exercise is one.exercises[-1])
        steps = self._steps[: end + 1]
        reads: list[set[str]] = []
        for step in steps:
            is_due = step.exercise in one.exercises
            if one.stage is Stage.SEARCH or self._is_ordinary:
                reads.append(self._flow.behind_step(step) if is_due else set())
            else:
                sequel = Step(self._flow.sequel(step) if is_due else [])
                reads.append(
                    free_names([*step.statements, *sequel.statements])
                    | (step.tested if is_due else set())
                )
        for number, step in enumerate(steps):
            yield step, set[str]().union(*reads[number + 1 :])

    def _go_past(self, step: Step, stage: Stage, run: Run, wanted: set[str], has_run: bool) -> None:
        """Leave the kernel as later exercises need it. This step's own attempts here are over."""
        exercise = step.exercise
        if step.test:
            run.rehearse(step.test)
        is_replaced = self._known.is_replaced(exercise, stage) if exercise else False
        if not exercise or exercise.is_function:
            if exercise and is_replaced is not False:
                run.put_model_in(exercise)
            if not has_run or is_replaced is not False:
                self._run_again(step, run, wanted)
        elif is_replaced is not None:  # or else all that draws on it is put off
            if not has_run:
                self._restore_result(step, run, wanted, is_replaced)
            if is_replaced and exercise.names & wanted:
                run.put_model_in(exercise)

    def _restore_result(self, step: Step, run: Run, wanted: set[str], is_replaced: bool) -> None:
        """Put an earlier result back in the kernel, without repeating a training for nothing."""
        assert step.exercise
        bound = step.exercise.names.union(*map(self._flow.bound_by, step.statements))
        bound = bound.union(*map(self._flow.altered_by, step.statements))
        needed = bound & wanted - (step.exercise.names if is_replaced else set())
        kept = self._findings.kept.get(step.exercise.id)
        values = kept.values if kept and not is_replaced else {}
        has_effects = not (self._coursework.is_conventional or is_replaced)  # such as on files
        if has_effects or any(isinstance(values.get(name, Opaque()), Opaque) for name in needed):
            self._run_again(step, run, wanted)
        elif needed:
            run.session.tell("assign", {name: values[name] for name in needed})

    def _run_again(self, step: Step, run: Run, wanted: set[str]) -> None:
        for piece in step.pieces:
            run.cell(piece, skipping=self._pointless(wanted))

    def _pointless(self, wanted: set[str]) -> list[Statement]:
        useful = self._flow.behind(wanted)
        return [s for s in self._costly if not self._flow.touched_by(s) & useful]

    def _attempt(self, step: Step, plans: Iterator[Attempt | None], run: Run) -> None:
        """Test each state of an answer until one passes. Record all, or put them all off."""
        exercise, made = step.exercise, list[Attempt]()
        assert exercise
        for plan in plans:
            if not plan:
                return self._put_off(step, run)
            would_hang = not plan.replaced and any(a.hung and a.code == plan.code for a in made)
            if not (would_hang and exercise.is_function):
                made.append(self._tester.test(plan, run.session, self._flow.behind_step(step)))
            if made[-1].passed:
                break
        if exercise.is_function and not (run.session.has_model or self._is_ordinary):
            self._tester.hung.discard(exercise.subject)
            if made[-1].hung:
                self._tester.hung.add(exercise.subject)
        # The text cannot show all that a statement would have set, had it not been cut short.
        may_gain = run.cuts and not (exercise.is_function or exercise in self.plan.blank)
        if may_gain and not made[-1].passed:
            return self._put_off(step, run)
        self._findings.attempts += made

    def _drawn(
        self, step: Step, outputs: list[Output], stand_ins: tuple[str, ...], run: Run
    ) -> None:
        assert step.exercise
        if run.was_cut(step):
            return self._put_off(step, run)
        pictures = [picture for output in outputs for picture in output.pictures]
        is_spoilt = any(output.errors for output in outputs) and not (stand_ins and pictures)
        self._findings.attempts.append(
            Attempt(step.exercise, "", replaced=stand_ins, pictures=pictures, is_spoilt=is_spoilt)
        )

    def _put_off(self, step: Step, run: Run) -> None:
        assert step.exercise
        cut = next(filter(None, map(run.cuts.get, step.pieces)), None)
        self._findings.cuts[step.exercise.id] = self._findings.cuts.get(step.exercise.id) or cut

    def _defining(self, step: Step, pieces: list[Piece]) -> str:
        """The last of the student's cells among these to make the answer, or else its own."""
        assert step.exercise
        subject, own = step.exercise.subject, step.pieces[0]
        made = [p for p in pieces if not p.is_given and subject in binds(p.source)]
        if is_blank(own) and not self._coursework.is_conventional:
            made += [piece for piece in pieces if piece in step.pieces[1:]]
        return (made or [own])[-1].source

"""Find the mend that each failing answer is paid for, and carry a helper's mend forward."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from checks.edits.code import Code
from courseware.examining.findings import Attempt, Carried, Findings, Mend
from courseware.examining.tester import Tester
from courseware.mends import program
from courseware.mends.excerpts import as_shown
from courseware.mends.finding import FoundMend, SearchTask, find
from courseware.mends.program import Asked, Start
from courseware.model.coursework import Cell, Coursework, Exercise, Role
from courseware.model.record import NEAR, SEVERAL
from courseware.model.statements import Statement, binds, mentions, statements
from courseware.sandbox.session import Session

MAX_RIGHTS, MAX_MARKED = 10, 5


@dataclass(frozen=True)
class Cells:
    """The student's code: an answer, and the rest of what they wrote."""

    own: list[str]
    above: list[str] = field(default_factory=list)
    below: list[str] = field(default_factory=list)


class Mender:
    """Give it the exercises in order, each with the kernel as it stands above the answer."""

    def __init__(self, coursework: Coursework, tester: Tester, findings: Findings) -> None:
        self._coursework, self._tester, self._findings = coursework, tester, findings
        self._mended: dict[Statement, str] = {}  # helpers
        self._charged: dict[Statement, list[Carried]] = {}
        self.attempts: list[Attempt] = []  # that did better with earlier mends in place

    def mend(self, kept: Attempt, cells: Cells, session: Session) -> None:
        exercise = kept.exercise
        found = program.gathered(cells.own, cells.below + cells.above, self._settled(exercise))
        written, mended = program.joined(found), program.joined(found, self._mended)
        carried = [one for statement in found for one in self._charged.get(statement, ())]
        if carried and (attempt := self._marked(kept, mended, session)).marks > kept.marks:
            # A mend may be borrowed, so what it gives is guarded as a stand-in's would be.
            kept = replace(attempt, code=kept.code, has_mends=True, had_model_code=True)
            self.attempts.append(kept)
            self._findings.carried[exercise.id] = carried
        if not kept.may_be_mended or not (task := self._task(kept, cells, session)):
            return
        shares = session.connection.limits.slip_share
        worked_out = _worked_out(task, kept)
        starts = {text: program.starts(text, task.asked, worked_out) for text in (mended, written)}
        if not (every_start := [start for some in starts.values() for start in some]):
            return
        mends, was_cut = find(replace(task, starts=every_start), session, len(shares))
        if mends or self._mended:
            # A new kernel has nothing of the right answers, even in a file.
            session.connection.stop()
        shown, edits = self._pay(kept, mends[:MAX_MARKED], task.asked, session)
        if was_cut and edits != 1:
            self._findings.cut_searches.add(exercise.id)
        if shown:
            if carried and shown.version.start in starts[mended]:
                self._findings.carried[exercise.id] = carried
            self._carry_forward(exercise, found, shown.version.start, shown.version.source)

    def _pay(
        self, kept: Attempt, mends: Sequence[FoundMend], asked: Asked, session: Session
    ) -> tuple[FoundMend | None, int]:
        """Pay for the mend that earns most. Return the likeliest true one, and the edits paid."""
        shares, target = session.connection.limits.slip_share, kept.test_to_mend
        assert target
        marked = {one: self._marked(kept, one.version.source, session) for one in mends}
        if not (mends := [one for one in mends if target.name not in marked[one].failures]):
            return None, 0
        paid = max(mends, key=lambda one: shares[one.edits - 1] * (marked[one].marks - kept.marks))
        shown = next((one for one in mends if one.is_true), paid)
        version = shown.version
        kind = version.kinds[0] if shown.edits == 1 else SEVERAL
        before, after = as_shown(version.start.written, version.source, asked.names)
        self._findings.mends[kept.exercise.id] = Mend(
            kind if shown.is_true else NEAR,
            before,
            after,
            marked[paid],
            shares[paid.edits - 1],
        )
        return shown, paid.edits

    def _carry_forward(
        self, exercise: Exercise, found: list[Statement], start: Start, source: str
    ) -> None:
        for statement, text in program.mended_helpers(found, start, source).items():
            self._mended[statement] = text
            charged = self._charged.setdefault(statement, [])
            charged.append(Carried(min(statement.binds), exercise.subject or exercise.id))

    def _marked(
        self, kept: Attempt, source: str, session: Session, only: Cell | None = None
    ) -> Attempt:
        """Test a program in a copy of the kernel, with the real tests or `only` one of them."""
        exercise = replace(kept.exercise, tests=(only,)) if only else kept.exercise
        inputs, errors = list(session.inputs), dict(session.errors)
        try:
            with session.connection.copy():
                session.run(source)
                return self._tester.test(Attempt(exercise, source, replaced=kept.replaced), session)
        finally:
            session.inputs, session.errors = inputs, errors

    def _task(self, kept: Attempt, cells: Cells, session: Session) -> SearchTask | None:
        """All that a search needs but its starts, unless the model answer cannot serve."""
        exercise, target = kept.exercise, kept.test_to_mend
        assert target
        course = self._above(exercise)
        answers = [cell.source for cell in course if cell.role is Role.ANSWER]
        above = [*(cell.source for cell in course), *cells.above]
        rights = [exercise.answer.source, *self._coursework.right_answers.get(exercise.id, [])]
        asked = _asked(exercise, target, above, [*rights, *cells.own])
        programs = []
        for right in rights[:MAX_RIGHTS]:
            text = program.joined(program.gathered([right], answers, self._settled(exercise)))
            programs += [s.source for s in program.starts(text, asked, ()) if not s.repairs]
            if not (programs and asked.names):
                return None

        def passes(test: Cell, source: str) -> bool:
            return self._marked(kept, source, session, only=test).passed

        given = [cell.source for cell in course if cell.role is Role.GIVEN]
        known = set(self._settled(exercise)).union(
            *map(binds, [*given, *cells.above, *cells.own, *cells.below])
        )
        others = [partial(passes, test) for test in exercise.tests if test is not target]
        return SearchTask(
            asked, [], programs, sorted(known), partial(passes, target), others, kept.hung
        )

    def _above(self, exercise: Exercise) -> list[Cell]:
        cells = self._coursework.cells_of(self._coursework.notebook_of(exercise.answer))
        above = cells[: cells.index(exercise.answer)]
        return [c for c in above if c.cell_type == "code" and c.role in (Role.GIVEN, Role.ANSWER)]

    def _settled(self, exercise: Exercise) -> set[str]:
        """The earlier exercises' names. Those that failed have stand-ins."""
        above = self._above(exercise)
        earlier = (other for other in self._coursework.exercises if other.answer in above)
        return {name for other in earlier for name in other.names} - exercise.names


def _asked(exercise: Exercise, test: Cell, above: list[str], answers: list[str]) -> Asked:
    model = statements(exercise.answer.source)
    declared = {name for s in model if s.only_declares or program.is_lambda(s) for name in s.binds}
    variables = _read_by(test, exercise) - declared
    steps = (s for cell in above for s in statements(cell) if not program.is_helper(s))
    data = {name for step in steps for name in step.binds} if variables else set()
    inputs = data.intersection(re.findall(r"\w+", "\n".join(answers)))
    return Asked(exercise.names & declared, variables, frozenset(inputs))


def _read_by(test: Cell, exercise: Exercise) -> frozenset[str]:
    """The exercise's names that a test reads, or all of them if it goes by a given cell."""
    return exercise.names & mentions(test.source) or exercise.names


def _worked_out(task: SearchTask, kept: Attempt) -> set[str]:
    """The names that the test reads, and for which the model answer has a method."""
    assert kept.test_to_mend
    model = Code(task.rights[0], (), task.asked.inputs)
    return set(filter(model.shows_method, _read_by(kept.test_to_mend, kept.exercise)))
